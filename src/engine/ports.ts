/**
 * The engine has one reconciler for each kind of job. A reconciler reads through these ports, asks the core what
 * follows, and returns what is to be written. This is the only file here that knows the adapters, and only their types.
 */

import type { Paced } from "../core/pacing.ts";
import type { GitHubObjects } from "../github/object-source.ts";
import type { GitHubPort } from "../github/port.ts";
import type { Inputs, Seal } from "../secrets/seal.ts";
import type { Write } from "../store/commit.ts";
import type { StatePort } from "../store/port.ts";

export type { Move } from "../github/activity.ts";
export type { Green } from "../github/checks.ts";
export type { Post, Posts } from "../github/comments.ts";
export type { Ancestry, Comparison, ListedCommits } from "../github/comparison.ts";
export type { LiveIssue } from "../github/issues.ts";
export type { QueuedMember } from "../github/merge-queue.ts";
export type { GitHubPort } from "../github/port.ts";
export type { Hints, ListedPull, LivePullRequest } from "../github/pull-request.ts";
export type { Answer, CommentIds } from "../store/comments.ts";
export type { Write } from "../store/commit.ts";
export type { Delivery } from "../store/deliveries.ts";
export type { Moved } from "../store/moved.ts";
export type { StatePort } from "../store/port.ts";

/** Writes as plain data. One transaction carries them out, in order, or none of them. */
export type Commit = Write[];

/** What one run of a job works with. Everything is bound to the job's repository. */
export interface Ports {
  repository: number;
  github: GitHubPort;
  objects: GitHubObjects;
  /** The database, for reading. */
  state: StatePort;
  /** Stores at once what cannot wait for the job's end: the record of a request about to be sent, or of a failure. */
  commit(writes: Commit): Promise<void>;
  /** Names what to store if this job fails, be it in its own commit. The last call counts. */
  onFailure(shut: (error: unknown) => Promise<Commit>): void;
  /** Has a part of the job spend another part of the rate limits. Any request throws `PutOff` if it has to wait. */
  paced<T>(purpose: Paced, work: () => Promise<T>): Promise<T>;
  now(): number;
  appId: number;
  /** The login of the App's own bot. */
  appLogin(): Promise<string>;
  seal: Seal;
  /** Null if the App's key has been rotated since the inputs were stored. */
  decrypt(inputs: Inputs): Inputs | null;
}

/** Its commit is written in the transaction that takes the job off the queue. */
export type Reconciler<J> = (ports: Ports, job: J) => Promise<Commit>;
