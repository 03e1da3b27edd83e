import type { Job } from "../core/jobs.ts";
import { Dispatch, withoutInputs } from "../core/run/dispatch.ts";
import { RunAnswer, RunState } from "../core/run/run.ts";
import { DispatchHint } from "../core/thread/notice.ts";
import type { Attempt } from "../core/thread/state.ts";
import { anyRedacted, isRedacted } from "./redactions.ts";
import { addRows, deleteRows, findRow, findRows, parseColumn, parseOrNull, saveRow, updateRows } from "./rows.ts";
import type { Db } from "./tables.ts";

const HINT_LIFETIME = 3_600_000;
const ANSWER_KEY = ["repository_id", "run_id", "attempt"] as const;

type HeldHint = { id: string; hint: DispatchHint; receivedAt: number };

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

export async function runsAwaitingInputs(db: Db, repository: number): Promise<Job[]> {
  const rows = await findRows(db, "runs", { repository_id: repository, awaits_inputs: 1 });
  return rows.map((row) => ({ kind: "run", repository, run: row.run_id }));
}

export async function pruneHints(db: Db, now: number): Promise<void> {
  const oldest = now - HINT_LIFETIME;
  await db.deleteFrom("dispatch_hints").where("received_at", "<", oldest).execute();
}

export async function saveHint(db: Db, repository: number, id: string, hint: DispatchHint, at: number): Promise<void> {
  await pruneHints(db, at);
  await addRows(db, "dispatch_hints", [{ id, repository_id: repository, hint: JSON.stringify(hint), received_at: at }]);
  // A delivery is kept for days, and nobody has offered these inputs for keeping.
  await updateRows(db, "deliveries", { id }, { notice: JSON.stringify({ ...hint, inputs: [] }) });
}

/** One that is damaged is passed over, as if its delivery had been lost. */
export async function loadHints(db: Db, repository: number): Promise<HeldHint[]> {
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
    .onConflict((on) => on.columns(ANSWER_KEY).doUpdateSet({ answer }).where("run_answers.answer", "!=", answer))
    .returning("run_id")
    .execute();
  return changed.length > 0;
}

/** False if the token was used before. */
export async function spendToken(db: Db, id: string, expiresAt: number, now: number): Promise<boolean> {
  await db.deleteFrom("spent_tokens").where("expires_at", "<", now).execute();
  return (await addRows(db, "spent_tokens", [{ id, expires_at: expiresAt }])) > 0;
}

export async function addDispatch(db: Db, dispatch: Dispatch): Promise<void> {
  const { session, thread, action, state, claimedAt } = dispatch;
  const place = { session, repository_id: thread.repository, workflow: action.workflow };
  const row = { ...place, state, claimed_at: claimedAt, dispatch: JSON.stringify(dispatch) };
  await db.insertInto("dispatches").values(row).execute();
}

/** Oldest first. */
export async function unfinishedDispatches(db: Db, repository: number, workflow: string): Promise<Dispatch[]> {
  const rows = await db
    .selectFrom("dispatches")
    .select(["session", "dispatch"])
    .where("repository_id", "=", repository)
    .where("state", "in", ["claimed", "sending", "started"])
    .where("workflow", "=", workflow)
    .orderBy("claimed_at")
    .orderBy("session")
    .execute();
  return rows.map(({ session, dispatch }) => parseColumn(Dispatch, dispatch, "dispatches", session));
}

/** One atomic step from the state that was read. Throws if another worker took it first. Null gives the claim back. */
export async function advanceDispatch(db: Db, from: Dispatch, to: Dispatch | null): Promise<void> {
  // It has been sent by now, or a redaction would have taken the claim away, so nothing needs its inputs.
  const redacted = to && (await anyRedacted(db, from.thread.repository, [from.digest]));
  const key = { session: from.session, state: from.state };
  const next = to && { state: to.state, dispatch: JSON.stringify(redacted ? withoutInputs(to) : to) };
  const changed = await (next ? updateRows(db, "dispatches", key, next) : deleteRows(db, "dispatches", key));
  if (changed === 0) throw new Error(`The dispatch of ${from.session} is no longer ${from.state}`);
}
