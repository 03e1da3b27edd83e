import type { Logger } from "pino";
import type { Probot, ProbotOctokit } from "probot";
import type { Gate } from "../gate/gate.ts";
import { runJob } from "../gate/run-job.ts";
import { Connection, RepositoryConnection } from "../github/connection.ts";
import { GitHubError } from "../github/github-error.ts";
import { readAppLogin } from "../github/read-people.ts";
import { newTreeCache, Trees } from "../github/trees.ts";
import type { KeyFile } from "../store/key-file.ts";
import { type Claim, complete, dueJobs, pauseInstallation, postpone } from "../store/queue.ts";
import { loadRepository } from "../store/repositories.ts";
import type { Db } from "../store/tables.ts";

const CONCURRENCY = 8;
const POLL = 250;
const MAX_BACKOFF = 15 * 60_000;

export interface WorkerOptions {
  db: Db;
  key: KeyFile;
  probot: Probot;
  appId: number;
  log: Logger;
  now(): number;
}

/** Runs the queue's jobs, one at a time for each key. A job stays in the queue until it has succeeded. */
export class Workers {
  readonly #options: WorkerOptions;
  readonly #running = new Map<string, Promise<void>>();
  readonly #clients = new Map<number, Promise<ProbotOctokit>>();
  readonly #treeCache = newTreeCache();
  readonly #poll = setInterval(() => this.wake(), POLL);
  #filling: Promise<void> = Promise.resolve();
  #login: string | undefined;
  #woken = false;
  #stopped = false;

  constructor(options: WorkerOptions) {
    this.#options = options;
  }

  wake(): void {
    if (this.#woken) return;
    this.#woken = true;
    this.#filling = this.#filling
      .then(() => this.#fill())
      .catch((err: unknown) => this.#options.log.error({ err }, "Cannot read the queue"));
  }

  /** Resolves once nothing is running or due. */
  async idle(): Promise<void> {
    do {
      await Promise.all(this.#running.values());
      this.wake();
      await this.#filling;
    } while (this.#running.size > 0 || this.#woken);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearInterval(this.#poll);
    await this.idle();
  }

  async #fill(): Promise<void> {
    this.#woken = false;
    const { db, now, log } = this.#options;
    const room = CONCURRENCY - this.#running.size;
    if (this.#stopped || room === 0) return;
    for (const claim of await dueJobs(db, now(), [...this.#running.keys()], room)) {
      const run = this.#run(claim)
        .finally(() => this.#running.delete(claim.key))
        .then(
          () => this.wake(),
          // The database failed, so the job is still due. The next poll finds it.
          (err: unknown) => log.error({ err, job: claim.key }, "Cannot update the queue"),
        );
      this.#running.set(claim.key, run);
    }
  }

  async #run(claim: Claim): Promise<void> {
    const { db, now, log, appId } = this.#options;
    let finished = false;
    const finish: Gate["finish"] = async (write) => {
      await db.transaction().execute(async (transaction) => {
        await write(transaction);
        await complete(transaction, claim);
      });
      finished = true;
    };
    try {
      const repository = await loadRepository(db, claim.job.repository);
      const github = new RepositoryConnection(await this.#client(repository.installation), repository);
      await runJob(
        {
          db,
          github,
          trees: new Trees(github, this.#treeCache),
          repository: repository.id,
          appId,
          key: this.#options.key,
          appLogin: () => this.#appLogin(),
          now,
          finish,
        },
        claim.job,
      );
      if (!finished) await complete(db, claim);
    } catch (err) {
      log.warn({ err, job: claim.key, attempt: claim.attempts + 1 }, "A job failed and will be tried again");
      const pause = err instanceof GitHubError ? err.pause : null;
      if (pause !== null) await pauseInstallation(db, claim.installation, now() + pause);
      await postpone(db, claim, now() + (pause ?? Math.min(1000 * 2 ** claim.attempts, MAX_BACKOFF)), String(err));
    }
  }

  async #appLogin(): Promise<string> {
    this.#login ??= await readAppLogin(new Connection(await this.#options.probot.auth()));
    return this.#login;
  }

  /** One client for each installation, never a webhook's `context.octokit`. */
  #client(installation: number): Promise<ProbotOctokit> {
    const client = this.#clients.get(installation) ?? this.#options.probot.auth(installation);
    this.#clients.set(installation, client);
    return client;
  }
}
