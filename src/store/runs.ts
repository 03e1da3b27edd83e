import { RunState } from "../core/run/run.ts";
import { DispatchHint } from "../core/thread/notice.ts";
import { parseColumn, parseOrNull } from "./columns.ts";
import { isRedacted } from "./redactions.ts";
import type { Db } from "./tables.ts";

const HINT_LIFETIME = 3_600_000;

export async function loadRun(db: Db, repository: number, run: number): Promise<RunState | null> {
  const row = await db
    .selectFrom("runs")
    .select("state")
    .where("repository_id", "=", repository)
    .where("run_id", "=", run)
    .executeTakeFirst();
  return row ? parseColumn(RunState, row.state, "runs", repository, run) : null;
}

export async function saveRun(db: Db, repository: number, run: number, state: RunState, now: number): Promise<void> {
  const redacted = state.action !== null && (await isRedacted(db, repository, state.action));
  const current = {
    awaits_inputs: Number(state.stopped !== null && !state.reported),
    state: JSON.stringify(redacted ? { ...state, action: null } : state),
    updated_at: now,
  };
  await db
    .insertInto("runs")
    .values({ repository_id: repository, run_id: run, ...current })
    .onConflict((conflict) => conflict.columns(["repository_id", "run_id"]).doUpdateSet(current))
    .execute();
}

export async function runsAwaitingInputs(db: Db, repository: number): Promise<number[]> {
  const rows = await db
    .selectFrom("runs")
    .select("run_id")
    .where("repository_id", "=", repository)
    .where("awaits_inputs", "=", 1)
    .execute();
  return rows.map((row) => row.run_id);
}

export async function pruneHints(db: Db, now: number): Promise<void> {
  await db
    .deleteFrom("dispatch_hints")
    .where("received_at", "<", now - HINT_LIFETIME)
    .execute();
}

export async function saveHint(
  db: Db,
  repository: number,
  id: string,
  hint: DispatchHint,
  receivedAt: number,
): Promise<void> {
  await pruneHints(db, receivedAt);
  await db
    .insertInto("dispatch_hints")
    .values({ id, repository_id: repository, hint: JSON.stringify(hint), received_at: receivedAt })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  // A delivery is kept for days, and nobody has offered these inputs for keeping.
  await db
    .updateTable("deliveries")
    .set({ notice: JSON.stringify({ ...hint, inputs: [] }) })
    .where("id", "=", id)
    .execute();
}

/** One that is damaged is passed over, as if its delivery had been lost. */
export async function loadHints(
  db: Db,
  repository: number,
): Promise<{ id: string; hint: DispatchHint; receivedAt: number }[]> {
  const rows = await db.selectFrom("dispatch_hints").selectAll().where("repository_id", "=", repository).execute();
  return rows.flatMap(({ id, hint: json, received_at: receivedAt }) => {
    const hint = parseOrNull(DispatchHint, json);
    return hint ? [{ id, hint, receivedAt }] : [];
  });
}

export async function dropHint(db: Db, id: string): Promise<void> {
  await db.deleteFrom("dispatch_hints").where("id", "=", id).execute();
}
