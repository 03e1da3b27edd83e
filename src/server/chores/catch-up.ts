/** Catching up after the App itself was at fault or changed: a restore, an upgrade, or a worker that stalled. */

import type { ThreadJob, Work } from "../../core/jobs.ts";
import { BUILT_IN_DIGEST } from "../../core/policy/built-in-risk.ts";
import type { Command } from "../../core/thread/command.ts";
import { readDeliveries, readDeliveryPayload, readInstallations, readInstalledRepositories } from "../../github/app.ts";
import type { Connection } from "../../github/connection.ts";
import { noteCheckRun, UNKNOWN_RUN } from "../../store/checks.ts";
import { saveStatusComment } from "../../store/comments.ts";
import { advanceMark, loadMark, type Mark } from "../../store/marks.ts";
import { openThreads } from "../../store/proposals.ts";
import { enqueue, enqueueAll } from "../../store/queue/queue.ts";
import { saveRepository } from "../../store/repositories.ts";
import { findStandings, livePlaces } from "../../store/standings.ts";
import type { Store } from "../../store/store.ts";
import type { Db } from "../../store/tables.ts";
import type { Incoming } from "../webhooks/addressed.ts";
import { type EventName, readNotices } from "../webhooks/read-notices.ts";
import type { ChoreContext } from "./chores.ts";

type Restored = Extract<Work, { kind: "restored" }>;

/** Hands the search for forgotten greens on to each installation, or to each repository of one, known to the backup or not. */
export async function spreadRestore(db: Db, github: Connection, job: Restored, now: number): Promise<void> {
  if (job.number === undefined) {
    return enqueueAll(
      db,
      (await readInstallations(github)).map((number) => ({ ...job, number })),
      now,
    );
  }
  const repositories = await readInstalledRepositories(github, job.number);
  for (const repository of repositories) await saveRepository(db, repository);
  await enqueueAll(
    db,
    repositories.map(({ id }) => ({ kind: "restored", repository: id, since: job.since })),
    now,
  );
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
      await enqueueAll(
        db,
        threads.filter(({ number }) => greens.has(number)),
        now,
      );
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
