import { copyFileSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Logger, pino } from "pino";
import { Probot } from "probot";
import { SET_ASIDE } from "../../../src/core/crashes.ts";
import type { Work } from "../../../src/core/jobs.ts";
import { GateOctokit } from "../../../src/github/gate-octokit.ts";
import { APP } from "../../../src/sandbox/accounts.ts";
import type { Delivery } from "../../../src/sandbox/webhook-queue.ts";
import { readSettings } from "../../../src/server/settings.ts";
import { type RunningServer, shareEventClient, startServer } from "../../../src/server/start-server.ts";
import { openStoreToEdit } from "../../../src/store/database/open-for-commands.ts";
import { openStore } from "../../../src/store/database/open-store.ts";
import { retryFailed } from "../../../src/store/queue/crashes.ts";
import type { Db } from "../../../src/store/tables.ts";
import { entriesIn, exportOf, publicKeyOf, verifyText } from "../../support/ledger.ts";
import type { Entry } from "../model/owed-entries.ts";
import { credentials } from "./credentials.ts";

const SCRATCH = existsSync("/dev/shm") ? "/dev/shm" : tmpdir();
const FILE = "countersign.db";

const SETTINGS = readSettings({
  APP_ID: String(APP.id),
  PRIVATE_KEY: credentials.privateKey,
  WEBHOOK_SECRET: credentials.webhookSecret,
  GHE_HOST: "127.0.0.1",
  GHE_PROTOCOL: "http",
  HOST: "127.0.0.1",
  PORT: "0",
});

const Octokit = GateOctokit.plugin(shareEventClient).defaults((options: { auth?: object }) => ({
  ...options,
  auth: { ...options.auth, privateKey: undefined, createJwt: credentials.createJwt },
}));

let migrated: Buffer | undefined;

export interface Surroundings {
  fetch(url: string, init: { method: string; headers: Record<string, string>; body?: string }): Promise<unknown>;
  now(): number;
  pacing: boolean;
  /** Gets each job's failure. */
  onError(error: Error): void;
}

/** One life of the real server, on a SQLite file of its own. */
export class AppProcess {
  private constructor(
    private readonly dir: string,
    private readonly probot: Probot,
    private readonly server: RunningServer,
    private readonly intervals: (() => void)[],
  ) {}

  /** `dir` is what an earlier life's `snapshot` gave. */
  static async start({ fetch, now, pacing, onError }: Surroundings, dir?: string): Promise<AppProcess> {
    dir ??= await emptyDatabase();
    const { appId, privateKey, webhookSecret: secret, baseUrl } = SETTINGS;
    const log = errorLog(onError);
    const probot = await new Probot({ appId, privateKey, secret, baseUrl, Octokit, log, request: { fetch } }).ready();
    // The queue is polled on a real interval. Here it is polled when the history says, so that a seed replays.
    const intervals: (() => void)[] = [];
    const { setInterval } = globalThis;
    globalThis.setInterval = ((poll: () => void) => void intervals.push(poll)) as unknown as typeof setInterval;
    try {
      const server = await startServer(
        { ...SETTINGS, pacing, databaseUrl: `sqlite:${join(dir, FILE)}` },
        { probot, now },
      );
      return new AppProcess(dir, probot, server, intervals);
    } catch (error) {
      rmSync(dir, { recursive: true });
      throw error;
    } finally {
      globalThis.setInterval = setInterval;
    }
  }

  poll(): void {
    for (const poll of this.intervals) poll();
  }

  receive({ guid, event, payload }: Delivery): Promise<void> {
    return this.probot.receive({ id: guid, name: event, payload } as Parameters<Probot["receive"]>[0]);
  }

  /** Exports the ledger and verifies it, as an auditor would. */
  async audit(): Promise<Entry[]> {
    const env = { DATABASE_URL: `sqlite:${join(this.dir, FILE)}`, LEDGER_KEY_PATH: join(this.dir, "ledger.key") };
    const text = await exportOf({ env, repo: "acme/app" });
    await verifyText(text, { key: publicKeyOf({ env }) });
    return entriesIn(text) as Entry[];
  }

  async setAside(): Promise<Work[]> {
    const rows = await this.#edit((db) =>
      db.selectFrom("jobs").select("job").where("crashes", ">=", SET_ASIDE).orderBy("key").execute(),
    );
    return rows.map(({ job }) => JSON.parse(job));
  }

  /** As `countersign jobs --retry` does. */
  async retryJobs(now: number): Promise<void> {
    await this.#edit((db) => retryFailed(db, now));
  }

  async #edit<T>(work: (db: Db) => Promise<T>): Promise<T> {
    const { db, close } = await openStoreToEdit(`sqlite:${join(this.dir, FILE)}`);
    return work(db).finally(close);
  }

  /** What would be on disk if the process were killed now. */
  snapshot(): string {
    const copy = scratch();
    // Closing a copied lock file would drop this process's lock on it, and SQLite rebuilds its shared memory.
    const kept = readdirSync(this.dir).filter((name) => !/(\.lock|-shm)$/.test(name));
    for (const name of kept) copyFileSync(join(this.dir, name), join(copy, name));
    return copy;
  }

  async discard(): Promise<void> {
    await this.server.stop();
    rmSync(this.dir, { recursive: true });
  }
}

function scratch(): string {
  return mkdtempSync(join(SCRATCH, "countersign-simulation-"));
}

async function emptyDatabase(): Promise<string> {
  const dir = scratch();
  const path = join(dir, FILE);
  if (migrated) writeFileSync(path, migrated);
  else await (await openStore(`sqlite:${path}`)).close();
  migrated ??= readFileSync(path);
  return dir;
}

function errorLog(onError: Surroundings["onError"]): Logger {
  const logMethod = ([fields]: unknown[]): void => {
    const { err } = fields as { err?: unknown };
    if (err instanceof Error) onError(err);
  };
  return pino({ level: "warn", hooks: { logMethod } }, { write() {} });
}
