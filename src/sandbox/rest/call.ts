import type { z } from "zod";
import type { Account } from "../accounts.ts";
import { getRun, type Run } from "../actions/runs.ts";
import type { Caller } from "../caller.ts";
import { found, HttpError } from "../http-error.ts";
import { findRepository } from "../model/repositories.ts";
import { findIssue, findPull } from "../model/threads.ts";
import type { IssueRecord, PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";

export interface Reply {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
  /** Sent in place of `body`, for what JSON.stringify cannot write. */
  raw?: Buffer | string;
}

export type Routes = Record<string, (call: Call) => Reply | Promise<Reply>>;

export interface ApiRequest {
  method: string;
  /** Relative to the REST base URL, without the query. */
  path: string;
  query: URLSearchParams;
  accept: string;
  apiVersion?: string;
  body: unknown;
  caller: Caller | undefined;
}

/** A request matched to a route. Each getter answers with GitHub's error if what it names is missing. */
export class Call {
  readonly world: World;
  readonly request: ApiRequest;
  readonly #params: Record<string, string>;

  constructor(world: World, request: ApiRequest, params: Record<string, string>) {
    this.world = world;
    this.request = request;
    this.#params = params;
  }

  param(name: string): string {
    return this.#params[name] ?? "";
  }

  query(name: string): string | undefined {
    return this.request.query.get(name) ?? undefined;
  }

  body<T>(schema: z.ZodType<T>): T {
    const result = schema.safeParse(this.request.body ?? {});
    if (result.success) return result.data;
    const problems = result.error.issues.map((issue) => `${issue.path.join(".") || "body"}: ${issue.message}`);
    throw new HttpError(422, `Invalid request.\n\n${problems.join("\n")}`);
  }

  get caller(): Caller {
    if (!this.request.caller) throw new HttpError(401, "Requires authentication");
    return this.request.caller;
  }

  get actor(): Account {
    return this.caller.account;
  }

  get repo(): Repository {
    return found(findRepository(this.world, this.param("owner"), this.param("repo")));
  }

  get issue(): IssueRecord {
    return found(findIssue(this.world, this.repo, Number(this.param("number"))));
  }

  get run(): Run {
    const run = getRun(this.world, Number(this.param("run")), Number(this.param("attempt")));
    return found(run.repo === this.repo ? run : undefined);
  }

  get pull(): PullRecord {
    return found(findPull(this.world, this.repo, Number(this.param("number"))));
  }
}
