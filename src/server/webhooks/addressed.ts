import { z } from "zod";
import type { Job } from "../../core/jobs.ts";
import type { Repository } from "../../core/repository.ts";
import type { Notice, RepositoryNotice, RunNotice, ThreadNotice } from "../../core/thread/notice.ts";
import type { Place } from "../../core/verdict/standing.ts";

export interface Addressed {
  repository: Repository;
  job: Job;
  notice: Notice | PostedRun;
}

/** A notice for each of an installation's repositories that has anything open, or for `only` that one of them. */
export interface Broadcast {
  installation: number;
  only: number | null;
  notice: RepositoryNotice;
}

export type Incoming = Addressed | Broadcast;

/** A check run under one of the App's names. It is held against the last one that was published, and not stored. */
export interface PostedRun extends Place {
  kind: "run-posted";
  run: number;
  app: number;
}

export const installation = z.object({ id: z.int() });
export const named = z.object({ id: z.int(), full_name: z.string().regex(/^[^/]+\/[^/]+$/) });
export const common = { installation, repository: named };
export const action = z.string();

export type Source = z.output<z.ZodObject<typeof common>>;

export function repositoryOf({ installation, repository }: Source): Repository {
  const [owner, name] = repository.full_name.split("/") as [string, string];
  return { id: repository.id, installation: installation.id, owner, name };
}

export function toThread(
  source: Source,
  number: number,
  notice: ThreadNotice | null,
  kind: "pull-request" | "issue" = "pull-request",
): Addressed[] {
  const repository = repositoryOf(source);
  return notice ? [{ repository, job: { kind, repository: repository.id, number }, notice }] : [];
}

export function toRepository(source: Source, notice: RepositoryNotice | null): Addressed[] {
  const repository = repositoryOf(source);
  return notice ? [{ repository, job: { kind: "repository", repository: repository.id }, notice }] : [];
}

export function toRun(source: Source, run: number, notice: RunNotice): Addressed[] {
  const repository = repositoryOf(source);
  return [{ repository, job: { kind: "run", repository: repository.id, run }, notice }];
}
