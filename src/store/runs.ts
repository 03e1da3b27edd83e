import { RunAnswer, RunState } from "../core/run/run.ts";
import { DispatchHint } from "../core/thread/notice.ts";
import type { Attempt } from "../core/thread/state.ts";
import { parseColumn, parseOrNull } from "./columns.ts";
import { anyRedacted, isRedacted } from "./redactions.ts";
import { addRows, deleteRows, findRow, findRows, saveRow, updateRows } from "./rows.ts";
import type { Db } from "./tables.ts";

const HINT_LIFETIME = 3_600_000;

export async function loadRun(db: Db, repository: number, run: number): Promise<RunState | null> {
  const row = await findRow(db, "runs", { repository_id: repository, run_id: run });
  return row ? parseColumn(RunState, row.state, "runs", repository, run) : null;
}

export async function saveRun(db: Db, repository: number, run: number, state: RunState, now: number): Promise<void> {
  const redacted = state.action !== null && (await isRedacted(db, repository, state.action));
  const current = {
    awaits_inputs: Number(state.stopped !== null && !state.reported),
    state: JSON.stringify(redacted ? { ...state, action: null } : state),
    updated_at: now,
  };
  await saveRow(db, "runs", { repository_id: repository, run_id: run }, current);
}

export async function runsAwaitingInputs(db: Db, repository: number): Promise<number[]> {
  const rows = await findRows(db, "runs", { repository_id: repository, awaits_inputs: 1 });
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
  await addRows(db, "dispatch_hints", [
    { id, repository_id: repository, hint: JSON.stringify(hint), received_at: receivedAt },
  ]);
  // A delivery is kept for days, and nobody has offered these inputs for keeping.
  await updateRows(db, "deliveries", { id }, { notice: JSON.stringify({ ...hint, inputs: [] }) });
}

/** One that is damaged is passed over, as if its delivery had been lost. */
export async function loadHints(
  db: Db,
  repository: number,
): Promise<{ id: string; hint: DispatchHint; receivedAt: number }[]> {
  const rows = await findRows(db, "dispatch_hints", { repository_id: repository });
  return rows.flatMap(({ id, hint: json, received_at: receivedAt }) => {
    const hint = parseOrNull(DispatchHint, json);
    return hint ? [{ id, hint, receivedAt }] : [];
  });
}

export async function dropHint(db: Db, id: string): Promise<void> {
  await deleteRows(db, "dispatch_hints", { id });
}

export async function loadRunAnswer(db: Db, repository: number, { run, attempt }: Attempt): Promise<RunAnswer | null> {
  const row = await findRow(db, "run_answers", { repository_id: repository, run_id: run, attempt });
  return row ? parseColumn(RunAnswer, row.answer, "run_answers", repository, run, attempt) : null;
}

/** Returns whether anything changed. */
export async function saveRunAnswer(db: Db, repository: number, at: Attempt, value: RunAnswer): Promise<boolean> {
  const redacted = value.action && value.digest && (await anyRedacted(db, repository, [value.digest]));
  const answer = JSON.stringify(redacted ? { ...value, action: undefined } : value);
  const changed = await db
    .insertInto("run_answers")
    .values({ repository_id: repository, run_id: at.run, attempt: at.attempt, answer })
    .onConflict((conflict) =>
      conflict
        .columns(["repository_id", "run_id", "attempt"])
        .doUpdateSet({ answer })
        .where("run_answers.answer", "!=", answer),
    )
    .returning("run_id")
    .execute();
  return changed.length > 0;
}

/** False if the token was used before. */
export async function spendToken(db: Db, id: string, expiresAt: number, now: number): Promise<boolean> {
  await db.deleteFrom("spent_tokens").where("expires_at", "<", now).execute();
  return (await addRows(db, "spent_tokens", [{ id, expires_at: expiresAt }])) > 0;
}
