/**
 * Chores are the work that no event asks for: fetching lost deliveries, starting sweeps, and catching up after
 * a restore, an upgrade or a stall.
 */

import type { Logger } from "pino";
import type { ProbotOctokit } from "probot";
import { breathe } from "../changes/turns.ts";
import type { ThreadJob, Work } from "../core/jobs.ts";
import { BUILT_IN_DIGEST } from "../core/policy/built-in-risk.ts";
import type { Command } from "../core/thread/command.ts";
import { readDeliveries, readDeliveryPayload, readInstallations, readInstalledRepositories } from "../github/app.ts";
import { Connection } from "../github/connection.ts";
import { noteCheckRun, UNKNOWN_RUN } from "../store/checks.ts";
import { saveStatusComment } from "../store/comments.ts";
import { advanceMark, loadMark, type Mark } from "../store/marks.ts";
import { openThreads } from "../store/proposals.ts";
import {
  addToBacklog,
  greenRepositories,
  PARKED,
  parkRepository,
  repositoriesInArrears,
  unparkRepository,
} from "../store/queue/backlog.ts";
import { enqueue, enqueueAll } from "../store/queue/queue.ts";
import { saveRepository } from "../store/repositories.ts";
import { findStandings, livePlaces } from "../store/standings.ts";
import type { Store } from "../store/store.ts";
import type { Db } from "../store/tables.ts";
import type { Metrics } from "./monitoring.ts";
import type { Incoming } from "./webhooks/addressed.ts";
import type { Intake } from "./webhooks/intake.ts";
import { type EventName, readNotices } from "./webhooks/read-notices.ts";

/** What one run of a chore works with. */
export interface ChoreContext {
  db: Db;
  /** Speaks as the App itself, and so spends no installation's rate limit. */
  app: ProbotOctokit;
  intake: Intake;
  metrics: Metrics;
  log: Logger;
  now(): number;
  /** Aborted when the server is asked to stop. */
  stopping: AbortSignal;
}

export const UPKEEP = ["feed", "prune"] as const;
export const CHORES = ["recover", "survey", ...UPKEEP] as const;

type RecurringChore = (typeof CHORES)[number];

/** Chores are jobs like any other, so one replica at a time does each, and a dead replica's is taken over. */
export async function enqueueChores(db: Db, kinds: readonly RecurringChore[], now: number): Promise<void> {
  for (const kind of kinds) await enqueue(db, { kind, repository: 0 }, now);
}

/** Begins a round of sweeps. The repositories that have a green are known here, and wait for no listing. */
export async function surveyInstallations(context: ChoreContext): Promise<void> {
  const { db, app, now } = context;
  const installations = new Set(await readInstallations(new Connection(app)));
  await parkUnreachable(context, ({ installation }) => !installations.has(installation));
  for (const number of installations) {
    await addToBacklog(db, number, [{ job: { kind: "installation", repository: 0, number }, turn: now() }]);
  }
  for (const { id, installation } of await greenRepositories(db)) {
    if (installations.has(installation)) await addToBacklog(db, installation, [{ ...sweepOf(id, now()), green: true }]);
  }
  await enqueueChores(db, ["feed"], now());
}

function sweepOf(repository: number, turn: number): { job: Work; turn: number } {
  return { job: { kind: "sweep", repository }, turn };
}

/** Has each of an installation's repositories swept, those that no webhook ever named too. */
export async function surveyRepositories(
  context: ChoreContext,
  github: Connection,
  installation: number,
): Promise<void> {
  const { now } = context;
  const repositories = await readInstalledRepositories(github, installation);
  const greens = (await greenRepositories(context.db)).filter((one) => one.installation === installation);
  const swept = new Set(greens.map(({ id }) => id));
  for (const repository of repositories) {
    await context.db.transaction().execute(async (db) => {
      await saveRepository(db, repository);
      await unparkRepository(db, repository.id, installation);
      if (!swept.has(repository.id)) await addToBacklog(db, installation, [sweepOf(repository.id, now())]);
    });
    await breathe();
  }
  const listed = new Set(repositories.map(({ id }) => id));
  await parkUnreachable(context, (one) => one.installation === installation && !listed.has(one.id));
  const gone = greens.filter(({ id }) => !listed.has(id)).map(({ id }) => sweepOf(id, now()));
  await addToBacklog(context.db, PARKED, gone);
}

/** Stops the retries for repositories that were deleted, archived or taken from the App. */
async function parkUnreachable(
  { db, log, now }: ChoreContext,
  isGone: (repository: { id: number; installation: number }) => boolean,
): Promise<void> {
  for (const { id } of (await repositoriesInArrears(db)).filter(isGone)) {
    const jobs = await db.transaction().execute((transaction) => parkRepository(transaction, id, now()));
    if (jobs > 0)
      log.warn({ repository: id, jobs }, "Parked the jobs of a repository that the App can no longer reach");
  }
}

type Restored = Extract<Work, { kind: "restored" }>;

/** Hands the search for forgotten greens on to each installation, or to each repository of one, known to the backup or not. */
export async function spreadRestore(db: Db, github: Connection, job: Restored, now: number): Promise<void> {
  if (job.number === undefined) {
    const installations = (await readInstallations(github)).map((number) => ({ ...job, number }));
    return enqueueAll(db, installations, now);
  }
  const repositories = await readInstalledRepositories(github, job.number);
  for (const repository of repositories) await saveRepository(db, repository);
  const searches = repositories.map(({ id }): Restored => ({ kind: "restored", repository: id, since: job.since }));
  await enqueueAll(db, searches, now);
}

const EVENTS: string[] = ["issue_comment", "pull_request_review"] satisfies EventName[];

/**
 * A restored database has lost the commands whose comments were deleted or edited after `since`. Those that said no are
 * stored again from GitHub's record of the deliveries. What else such a comment said stays lost.
 */
export async function recoverRefusals({ app, intake }: ChoreContext, since: number): Promise<void> {
  const refusals: { key: string; store(): Promise<void> }[] = [];
  const tampered = new Set<string>();
  const { deliveries } = await readDeliveries(app, since, "all");
  for (const { id, guid, event, sentAt } of deliveries.filter((one) => EVENTS.includes(one.event))) {
    const payload = await readDeliveryPayload(app, id);
    for (const one of payload ? readNotices(event as EventName, payload) : []) {
      const { notice } = one;
      if (notice.kind === "tampered") tampered.add(notice.comment);
      if (notice.kind !== "commented") continue;
      const comment = { ...notice.comment, commands: notice.comment.commands.filter(saysNo) };
      const refusal = { ...one, notice: { ...notice, comment } } as Incoming;
      if (comment.commands.length > 0)
        refusals.push({ key: comment.key, store: () => intake.store(guid, [refusal], sentAt) });
    }
  }
  for (const { key, store } of refusals) if (tampered.has(key)) await store();
}

function saysNo({ name }: Command): boolean {
  return name === "deny" || name === "revoke";
}

/** Count this up in a release whose rules may fail what passed before. A change to the built-in lists counts by itself. */
const RULES = 1;
const STARTED: Mark = `started/${RULES}/${BUILT_IN_DIGEST}`;

/** A new version may govern what the last one passed, so its first start has every green thread read again. */
export async function rereadAfterUpgrade(store: Store, now: number): Promise<void> {
  if ((await loadMark(store.db, STARTED)) > 0) return;
  for (const { id } of await store.db.selectFrom("repositories").select("id").execute()) {
    await store.db.transaction().execute(async (db) => {
      await store.lock(db, [id]);
      const places = await livePlaces(db, id);
      const greens = new Set(places.filter(({ green }) => green).map(({ number }) => number));
      const threads = (await openThreads(db, id)) as ThreadJob[];
      const passing = threads.filter(({ number }) => greens.has(number));
      await enqueueAll(db, passing, now);
    });
  }
  await advanceMark(store.db, STARTED, now);
}

/** What a worker sent to GitHub after it lost its lease may cover what its successor sent, so that is sent again. */
export function undoLateWrites(store: Store, job: Work, now: number): Promise<void> {
  return store.db.transaction().execute(async (db) => {
    await store.lock(db, [job.repository]);
    if (job.kind === "check") await noteCheckRun(db, job.repository, job, UNKNOWN_RUN, now);
    if (job.kind === "thread") {
      for (const { proposal } of await findStandings(db, job))
        await saveStatusComment(db, proposal, { fingerprint: null });
      await enqueue(db, job, now);
    }
  });
}
