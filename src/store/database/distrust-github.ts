import { sql } from "kysely";
import { z } from "zod";
import { applyAlone } from "../../core/thread/apply.ts";
import { Execution } from "../../core/thread/state.ts";
import { advanceMark } from "../marks.ts";
import { openThreads } from "../proposals.ts";
import { enqueue, enqueueAll } from "../queue/queue.ts";
import { parseOrNull, updateRows } from "../rows.ts";
import type { Db } from "../tables.ts";

/** Covers a difference between GitHub's clock and the server's. */
const MARGIN = 3_600_000;
const SEARCHES = ["restored", "refusals"] as const;
const Search = z.object({ since: z.number() });

/**
 * GitHub has moved on since a backup was made, so every open proposal is read, and published, again, and the greens
 * and the refusals that came since are looked for.
 */
export async function distrustGitHub(db: Db, now: number): Promise<void> {
  const since = Math.min(await lastKnownTime(db), now) - MARGIN;
  await db.deleteFrom("jobs").where("kind", "in", SEARCHES).execute();
  for (const kind of SEARCHES) await enqueue(db, { kind, repository: 0, since }, now);
  // The approvals of the runs since the backup are gone, so the sweep would take those runs for bypasses.
  await db.deleteFrom("marks").where("name", "like", "watched/%").execute();
  const live = sql<boolean>`exists (select 1 from standings
    where standings.repository_id = checks.repository_id and standings.commit_id = checks.commit_id and live = 1)`;
  await db.updateTable("checks").set({ fingerprint: null, passing: 1 }).where(live).execute();
  await db.updateTable("status_comments").set({ fingerprint: null, uncertain: 1 }).execute();
  await db.updateTable("standings").set({ settled: 0 }).execute();
  await advanceMark(db, "last-restore", now);
  await reviseExecutions(db);
  await rereadOpenThreads(db, now);
}

export async function rereadOpenThreads(db: Db, now: number): Promise<void> {
  for (const { id } of await db.selectFrom("repositories").select("id").execute()) {
    await enqueueAll(db, await openThreads(db, id), now);
  }
}

/**
 * Up to when the backup knows what was published. A running server feeds its sweeps every minute. A backup that was
 * taken before the searches after an earlier restore had ended knows no more than that earlier one.
 */
async function lastKnownTime(db: Db): Promise<number> {
  const jobs = db.selectFrom("jobs").select(["kind", "job", "since"]);
  const chores = await jobs.where("kind", "in", ["feed", ...SEARCHES]).execute();
  const times = chores.map((row) => (row.kind === "feed" ? row.since : (parseOrNull(Search, row.job)?.since ?? 0)));
  return times.length > 0 ? Math.min(...times) : 0;
}

async function reviseExecutions(db: Db): Promise<void> {
  const rows = await db.selectFrom("proposals").select(["id", "state"]).where("base", "is", null).execute();
  for (const { id, state } of rows) {
    // Nothing runs on one that is damaged.
    const execution = parseOrNull(Execution, state);
    if (!execution?.session) continue;
    const [restored] = applyAlone(execution, "restore").state.executions;
    await updateRows(db, "proposals", { id }, { state: JSON.stringify(restored) });
  }
}
