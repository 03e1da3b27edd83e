import type { Logger } from "pino";
import type { Probot, ProbotOctokit } from "probot";
import { Crashed, NOT_BY_ITSELF } from "../core/crashes.ts";
import { GitHubError, PutOff } from "../core/errors.ts";
import type { Commit, Ports } from "../engine/ports.ts";
import { type RepositoryWork, runJob } from "../engine/run-job.ts";
import { shutJob } from "../engine/shut-job.ts";
import { onlyBystandersSpoke } from "../engine/threads/bystanders.ts";
import { readAppLogin } from "../github/app.ts";
import { Connection, RepositoryConnection } from "../github/connection.ts";
import { gitHubObjects, newObjectCaches, type ObjectCaches } from "../github/object-source.ts";
import { githubPort } from "../github/port.ts";
import { decryptInputs } from "../secrets/seal.ts";
import { carryOutWrites } from "../store/commit.ts";
import { rereadOpenThreads } from "../store/database/distrust-github.ts";
import { pruneWarily } from "../store/database/prune.ts";
import type { KeyFile } from "../store/ledger/key-file.ts";
import { statePort } from "../store/port.ts";
import { chargeSweep, feedFromBacklog } from "../store/queue/backlog.ts";
import { dispelDoubt } from "../store/queue/causes.ts";
import {
  complete,
  type Lease,
  LeaseLost,
  MAX_ATTEMPTS,
  nextTry,
  PRESSING,
  pauseInstallation,
  postpone,
  type Retry,
} from "../store/queue/leases.ts";
import { endOutage, looksLikeOutage, scheduleScout } from "../store/queue/outages.ts";
import { BACKGROUND, inheritCause } from "../store/queue/queue.ts";
import { loadRepository } from "../store/repositories.ts";
import { saveSpan, spansUpTo } from "../store/spans.ts";
import type { Dispatcher, Store } from "../store/store.ts";
import type { Db } from "../store/tables.ts";
import {
  type ChoreContext,
  enqueueChores,
  recoverRefusals,
  spreadRestore,
  surveyInstallations,
  surveyRepositories,
  undoLateWrites,
} from "./chores.ts";
import { LargeJobs } from "./large-jobs.ts";
import type { Metrics } from "./monitoring.ts";
import { type JobMeter, Pacer } from "./pacer.ts";
import { RightOfWay } from "./right-of-way.ts";
import type { Settings } from "./settings.ts";
import { Trials } from "./trials.ts";
import { type ClockWatch, watchClock } from "./watch-clock.ts";
import type { Intake } from "./webhooks/intake.ts";
import { recoverDeliveries } from "./webhooks/recover-deliveries.ts";

const MINUTE = 60_000;
/** So many failures take about five minutes. */
const PATIENCE = 10;

export interface WorkerOptions {
  store: Store;
  key: KeyFile;
  probot: Probot;
  intake: Intake;
  metrics: Metrics;
  settings: Pick<Settings, "appId" | "sweepInterval" | "lease" | "pacing" | "webhookProxyUrl">;
  log: Logger;
  now(): number;
}

/** Runs the queue's jobs. A job stays in the queue until it has succeeded. */
export class Workers {
  readonly #dispatcher: Dispatcher;
  readonly #clients = new Map<number | undefined, Promise<ProbotOctokit>>();
  readonly #large = new LargeJobs();
  readonly #caches: ObjectCaches;
  readonly #pacer: Pacer;
  readonly #stopping = new AbortController();
  readonly #trials: Trials;
  readonly #way = new RightOfWay();
  readonly #clock: ClockWatch;
  #login: string | undefined;

  constructor(private readonly options: WorkerOptions) {
    const { store, now, log, settings, metrics } = options;
    this.#pacer = new Pacer({ db: store.db, metrics, pacing: settings.pacing, now });
    this.#caches = newObjectCaches(options.intake.pushedPaths);
    this.#trials = new Trials(now);
    this.#clock = watchClock(store.db, now, log);
    const run = (lease: Lease, db: Db): Promise<void> =>
      this.#way.track(lease, this.#run(lease, db)).finally(() => this.#clock.used(lease.startedAt));
    this.#dispatcher = store.dispatch({ run, now: this.#clock.now, log, lease: settings.lease });
  }

  wake(): void {
    this.#dispatcher.wake();
  }

  /** Resolves once nothing is running or due. */
  async idle(): Promise<void> {
    await this.#clock.idle();
    await this.#dispatcher.idle();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#dispatcher.stop();
    await this.#clock.stop();
  }

  async #run(lease: Lease, db: Db): Promise<void> {
    const { store, intake, metrics, log, now } = this.options;
    const { key, job, installation } = lease;
    const meter = await this.#pacer.meter(lease);
    meter.giveWay = () => this.#way.giveWay(lease);
    try {
      try {
        if (lease.priority > PRESSING) await intake.lull();
        await this.#way.giveWay(lease);
        await this.#trials.run(lease, db, () => this.#perform(lease, db, meter));
        if (lease.outage) await endOutage(store.db, lease.lane, now());
        metrics.runs.inc({ kind: job.kind, outcome: "done" });
        if (job.kind === "check" && meter.requests > 0)
          metrics.latency.observe(Math.max(now() - lease.since, 0) / 1000);
      } catch (error) {
        if (error instanceof LeaseLost) throw error;
        if (error instanceof Crashed) await this.#holdBack(lease, db, meter, error);
        else await this.#fail(lease, db, error, looksLikeOutage(error, meter.requests));
      }
    } catch (error) {
      if (!(error instanceof LeaseLost)) throw error;
      metrics.runs.inc({ kind: job.kind, outcome: "lease_lost" });
      log.warn({ job: key }, "This worker stalled and lost its job, so its results were dropped");
      if (meter.requests > 0) await undoLateWrites(store, job, now());
    }
    await meter.save();
    if (lease.priority === BACKGROUND && installation !== null) {
      await chargeSweep(store.db, installation, meter, now());
      await enqueueChores(store.db, ["feed"], now());
    }
  }

  async #perform(lease: Lease, db: Db, meter: JobMeter): Promise<void> {
    const { now, settings } = this.options;
    const { job } = lease;
    const recur = (interval: number): Promise<void> => complete(db, lease, interval > 0 ? now() + interval : undefined);
    switch (job.kind) {
      case "recover":
        await recoverDeliveries(await this.#context(db), settings.webhookProxyUrl !== undefined);
        return recur(settings.sweepInterval / 3);
      case "survey":
        await surveyInstallations(await this.#context(db));
        return recur(settings.sweepInterval);
      case "feed":
        await feedFromBacklog(db, now());
        return recur(MINUTE);
      case "prune":
        await pruneWarily(db, now());
        return recur(360 * MINUTE);
      case "installation": {
        const github = new Connection(await this.#client(job.number), {}, meter);
        await surveyRepositories(await this.#context(db), github, job.number);
        return complete(db, lease);
      }
      case "restored": {
        if (job.repository !== 0) return this.#reconcile(lease, job, db, meter);
        await spreadRestore(db, new Connection(await this.#client(job.number), {}, meter), job, now());
        return complete(db, lease);
      }
      case "refusals":
        await recoverRefusals(await this.#context(db), job.since).catch((err: unknown) => {
          // Every green waits for this job, so it does not go on for ever.
          if (lease.attempts < PATIENCE) throw err;
          this.options.log.error({ err }, "Gave up looking for refusals that were deleted since the backup");
        });
        return db.transaction().execute(async (transaction) => {
          await rereadOpenThreads(transaction, now());
          await complete(transaction, lease);
        });
      default:
        return this.#reconcile(lease, job as RepositoryWork, db, meter);
    }
  }

  /** Gives a reconciler its ports, and writes its commit in the transaction that takes the job off the queue. */
  async #reconcile(lease: Lease, job: RepositoryWork, db: Db, meter: JobMeter, crashed?: Crashed): Promise<void> {
    const { now, settings, key } = this.options;
    const { repository } = job;
    const named = await loadRepository(db, repository);
    const github = new RepositoryConnection(await this.#client(named.installation), named, meter);
    const write = (db: Db, writes: Commit): Promise<void> =>
      carryOutWrites({ db, repository, now: now(), key }, writes);
    let shut: ((error: unknown) => Promise<Commit>) | undefined;
    const { makeRoom, leave } = this.#large.placeFor(named.installation, lease.priority <= PRESSING);
    const ports: Ports = {
      repository,
      github: githubPort(github),
      objects: {
        makeRoom,
        ...gitHubObjects(github, this.#caches, {
          spansUpTo: (after) => spansUpTo(db, repository, after),
          keepSpan: (span) => saveSpan(db, repository, span, now()),
        }),
      },
      state: statePort(db, repository, makeRoom),
      commit: (writes) =>
        db.transaction().execute((transaction) => {
          inheritCause(transaction, { account: meter.account });
          return write(transaction, writes);
        }),
      paced: (purpose, work) => meter.paced(purpose, work),
      onFailure: (given) => {
        shut = given;
      },
      now,
      appId: settings.appId,
      appLogin: () => this.#appLogin(),
      seal: this.options.intake.seal,
      decrypt: (inputs) => decryptInputs(inputs, key.read()),
    };
    if (crashed) return ports.commit(await shutJob(ports, job, crashed));
    try {
      const writes = await runJob(ports, job);
      await db.transaction().execute(async (transaction) => {
        inheritCause(transaction, { since: lease.since, account: meter.account });
        await write(transaction, writes);
        await complete(transaction, lease);
      });
    } catch (error) {
      const harmless = error instanceof PutOff && (error.brief || !(await this.#inDoubt(lease, db, ports)));
      if (shut && !harmless && !(error instanceof LeaseLost)) await ports.commit(await shut(error));
      throw error;
    } finally {
      leave();
    }
  }

  /** Whether a green may have to go for a job that waits. What cannot be found out leaves the doubt standing. */
  async #inDoubt(lease: Lease, db: Db, ports: Ports): Promise<boolean> {
    const { job, causes } = lease;
    if (causes.doubt !== "said" || (job.kind !== "pull-request" && job.kind !== "issue"))
      return causes.doubt !== "none";
    if (!(await onlyBystandersSpoke(ports, job).catch(() => false))) return true;
    await dispelDoubt(db, lease);
    return false;
  }

  /** Shuts what a suspect would have judged, in place of running it. */
  async #holdBack(lease: Lease, db: Db, meter: JobMeter, crashed: Crashed): Promise<void> {
    const { metrics, log, now } = this.options;
    const { key, job, crashes } = lease;
    const warn = (err: unknown): void =>
      log.warn({ err, job: key }, "Cannot shut the checks of a job that is held back");
    if (job.repository !== 0) await this.#reconcile(lease, job as RepositoryWork, db, meter, crashed).catch(warn);
    metrics.runs.inc({ kind: job.kind, outcome: "crashed" });
    if (crashed.nextTrial === NOT_BY_ITSELF)
      log.error({ job: key, crashes }, "A job ends the process and is set aside. `countersign jobs` lists it");
    else log.warn({ job: key, crashes }, "Servers have died while a job ran, so it will be tried alone");
    await postpone(db, lease, nextTry(lease, crashed, now()));
  }

  async #fail(lease: Lease, db: Db, err: unknown, outage: boolean): Promise<void> {
    const { store, metrics, log, now } = this.options;
    const { key, job, installation } = lease;
    const next = nextTry(lease, err, now(), outage);
    const limited = err instanceof GitHubError && err.pause !== null;
    metrics.runs.inc({ kind: job.kind, outcome: limited ? "rate_limited" : "failed" });
    if (err instanceof PutOff) return this.#postpone(lease, db, { ...next, priority: lease.priority });
    if (limited && installation !== null) await pauseInstallation(store.db, installation, next.dueAt);
    if (job.kind === "sweep" || job.kind === "installation") {
      log.warn({ err, job: key }, "A sweep failed. The next round will repeat it");
      return complete(db, lease);
    }
    const fields = { err, job: key, attempts: next.attempts, retryAt: new Date(next.dueAt).toISOString() };
    if (next.attempts < MAX_ATTEMPTS) log.warn(fields, "A job failed and will be tried again");
    else log.error(fields, "A job keeps failing and is set aside. `countersign jobs` lists it");
    await this.#postpone(lease, db, next);
  }

  async #postpone(lease: Lease, db: Db, next: Retry): Promise<void> {
    const { store, now } = this.options;
    await postpone(db, lease, next);
    if (next.outageAt !== undefined) await scheduleScout(store.db, lease.lane, now());
    else if (lease.outage) await endOutage(store.db, lease.lane, now());
  }

  async #context(db: Db): Promise<ChoreContext> {
    const { intake, metrics, log, now } = this.options;
    return { db, app: await this.#client(), intake, metrics, log, now, stopping: this.#stopping.signal };
  }

  async #appLogin(): Promise<string> {
    this.#login ??= await readAppLogin(new Connection(await this.#client()));
    return this.#login;
  }

  /** One client for each installation and one for the App, never a webhook's `context.octokit`. */
  #client(installation?: number): Promise<ProbotOctokit> {
    const client = this.#clients.get(installation) ?? this.options.probot.auth(installation);
    this.#clients.set(installation, client);
    return client;
  }
}
