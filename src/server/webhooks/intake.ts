/**
 * A webhook is a hint. `receive-webhook.ts` checks its signature, `read-notices.ts` keeps of it only what GitHub's live
 * state will not show, and the intake stores that and makes a job due, in one transaction, before GitHub is answered.
 */

import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { noticeWithoutSecrets } from "../../engine/withhold-secrets.ts";
import { PushedPaths } from "../../github/read-ahead.ts";
import { type Seal, sealWith } from "../../secrets/seal.ts";
import { noteCheckRun } from "../../store/checks.ts";
import { type Arrival, storeDeliveries } from "../../store/deliveries.ts";
import type { KeyFile } from "../../store/ledger/key-file.ts";
import { busyRepositories, saveRepository } from "../../store/repositories.ts";
import type { Store } from "../../store/store.ts";
import type { Db } from "../../store/tables.ts";
import { takesWrites } from "../monitoring.ts";
import type { Addressed, Incoming } from "./addressed.ts";

/** GitHub waits 10 seconds for an answer. */
const DEADLINE = 8000;
/** So many deliveries in one transaction mean that senders are queueing. The rest are in milliseconds. */
const CROWD = 10;
const QUIET = 200;
const LONGEST_WAIT = 2000;

export interface IntakeOptions {
  store: Store;
  appId: number;
  key: KeyFile;
  now(): number;
  /** Tells the workers that there is work. */
  wake(): void;
}

interface Waiting {
  guid: string;
  notices: Incoming[];
  sentAt: number | undefined;
  resolve(): void;
  reject(error: unknown): void;
}

/** Stores deliveries. Those that come while one transaction is committed share the next, and its one write to disk. */
export class Intake {
  readonly pushedPaths = new PushedPaths();
  readonly #waiting = new Set<Waiting>();
  #draining = false;
  #crowdedUntil = 0;

  constructor(private readonly options: IntakeOptions) {}

  readonly seal: Seal = (value) => sealWith(this.options.key.read())(value);

  /** Resolves once the notices and their jobs are on disk. `sentAt` is given for a delivery that was fetched later. */
  async store(guid: string, all: Incoming[], sentAt?: number): Promise<void> {
    const notices: Incoming[] = [];
    for (const one of all) {
      const { notice } = one;
      if ("job" in one && one.touched) this.pushedPaths.note(one.repository.id, one.touched);
      if (!("job" in one)) notices.push(one);
      else if (notice.kind !== "run-posted")
        notices.push({ ...one, notice: await noticeWithoutSecrets(notice, this.options.key) });
      else if (notice.app === this.options.appId) notices.push(one);
    }
    if (notices.length === 0) return;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve, reject) => {
      const waiting = { guid, notices, sentAt, resolve, reject };
      this.#waiting.add(waiting);
      timer = setTimeout(() => {
        this.#waiting.delete(waiting);
        reject(new Error("The database did not answer in time"));
      }, DEADLINE);
      if (!this.#draining) void this.#drain();
    }).finally(() => clearTimeout(timer));
  }

  /** Resolves when senders are not queueing, or after a short while. GitHub never repeats a delivery, but a job can wait. */
  async lull(): Promise<void> {
    const latest = performance.now() + LONGEST_WAIT;
    while (performance.now() < Math.min(this.#crowdedUntil, latest)) await sleep(QUIET);
  }

  async #drain(): Promise<void> {
    this.#draining = true;
    for (await setImmediate(); this.#waiting.size > 0; await setImmediate()) {
      const batch = [...this.#waiting];
      this.#waiting.clear();
      try {
        await this.#commit(batch);
        if (batch.length >= CROWD) this.#crowdedUntil = performance.now() + QUIET;
        for (const { resolve } of batch) resolve();
        this.options.wake();
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.#draining = false;
  }

  async #commit(batch: Waiting[]): Promise<void> {
    const { store } = this.options;
    const now = this.options.now();
    const notices: (Addressed & Pick<Waiting, "guid" | "sentAt">)[] = [];
    for (const { guid, notices: incoming, sentAt } of batch)
      for (const one of await spreadNotices(store.db, incoming)) notices.push({ ...one, guid, sentAt });
    const repositories = new Map(notices.map(({ repository }) => [repository.id, repository]));
    return store.db.transaction().execute(async (db) => {
      await store.lock(db, [...repositories.keys()]);
      for (const repository of repositories.values()) await saveRepository(db, repository);
      const arrivals: Arrival[] = [];
      for (const { guid, job, notice, sentAt, account } of notices) {
        if (notice.kind === "run-posted") await noteCheckRun(db, job.repository, notice, notice.run, now);
        else arrivals.push({ guid, job, notice, sentAt, account });
      }
      await storeDeliveries(db, arrivals, now);
    });
  }
}

/** Addresses each notice that names no repository to those that it could concern. */
async function spreadNotices(db: Db, incoming: Incoming[]): Promise<Addressed[]> {
  const addressed: Addressed[] = [];
  for (const one of incoming) {
    if ("job" in one) {
      addressed.push(one);
      continue;
    }
    for (const repository of await busyRepositories(db, one.installation)) {
      if (repository.id === (one.only ?? repository.id))
        addressed.push({ repository, job: { kind: "repository", repository: repository.id }, notice: one.notice });
    }
  }
  return addressed;
}

const INTERVAL = 500;
const MAX_KEPT = 10_000;
/** A delivery that a working database refuses this often is left to recovery. */
const TRIES = 3;

interface Refused {
  store(): Promise<void>;
  tries: number;
}

export interface PatientIntake extends Pick<Intake, "store"> {
  stop(): Promise<void>;
}

/**
 * Keeps in memory the deliveries that could not be stored, and stores them as soon as the database takes writes again.
 * One may be a denial, which should not wait for the next round of recovery. The sender is still told that it failed.
 */
export function keepRefused(intake: Pick<Intake, "store">, db: Db, now: () => number): PatientIntake {
  const kept = new Set<Refused>();
  const stopping = new AbortController();
  const retry = async (refused: Refused): Promise<void> => {
    if (--refused.tries === 0) kept.delete(refused);
    await refused.store();
    kept.delete(refused);
  };
  const retrying = (async (): Promise<void> => {
    while (await sleep(INTERVAL, true, { signal: stopping.signal }).catch(() => false)) {
      if (kept.size > 0 && (await takesWrites(db))) await Promise.allSettled([...kept].map(retry));
    }
  })();
  return {
    store(guid, notices) {
      const receivedAt = now();
      return intake.store(guid, notices).catch((error: unknown) => {
        if (kept.size < MAX_KEPT) kept.add({ store: () => intake.store(guid, notices, receivedAt), tries: TRIES });
        throw error;
      });
    },
    stop() {
      stopping.abort();
      return retrying;
    },
  };
}
