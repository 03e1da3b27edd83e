import { z } from "zod";
import type { Oid } from "../../core/ids.ts";
import type { Job } from "../../core/jobs.ts";
import type { Repository } from "../../core/repository.ts";
import type { Notice, RepositoryNotice } from "../../core/thread/notice.ts";
import type { Place } from "../../core/verdict/standing.ts";

export interface Addressed {
  repository: Repository;
  job: Job;
  notice: Notice | PostedRun;
  /** Whose act it tells of. */
  account?: number;
  /** The paths that a push says each of its commits changes. They are a hint, and are not stored. */
  touched?: [commit: Oid, paths: string[]][];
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

type Unplaced<J> = J extends Job ? Omit<J, "repository"> : never;

/** Addresses a notice, if there is one, to a job of the event's repository. */
export function toJob(source: Source, job: Unplaced<Job>, notice: Addressed["notice"] | null): Addressed[] {
  const [owner, name] = source.repository.full_name.split("/") as [string, string];
  const repository = { id: source.repository.id, installation: source.installation.id, owner, name };
  return notice ? [{ repository, job: { ...job, repository: repository.id }, notice }] : [];
}

export function toRepository(source: Source, notice: RepositoryNotice | null): Addressed[] {
  return toJob(source, { kind: "repository" }, notice);
}
