import type { Credentials } from "./credentials.ts";
import type { GitRepository } from "./git/git-repository.ts";
import type { Limits } from "./limits.ts";
import type { Quirks } from "./quirks.ts";
import type { RateLimits } from "./rate-limits.ts";
import type { Store } from "./store/open-store.ts";
import type { RepositoryRecord } from "./store/records.ts";
import type { WebhookQueue } from "./webhook-queue.ts";

export interface World {
  api: string;
  web: string;
  dataDir: string;
  credentials: Credentials;
  limits: Limits;
  quirks: Quirks;
  /** Milliseconds added to each of the App's API calls. */
  latency: number;
  store: Store;
  /** By id, oldest first. */
  repositories: Map<number, Repository>;
  rateLimits: RateLimits;
  webhooks: WebhookQueue;
  /** App manifests waiting to be converted, by their one-time code. */
  manifests: Map<string, { name?: string }>;
  /** The results of asynchronous merges, by their UUID. */
  mergeResults: Map<string, { pull: number; result: object }>;
  /** The sandbox's clock as GitHub prints it: UTC, in whole seconds. */
  timestamp(): string;
}

export interface Repository {
  record: RepositoryRecord;
  readonly fullName: string;
  git: GitRepository;
}
