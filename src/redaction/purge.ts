import { sql } from "kysely";
import { REDACTED } from "../core/action/action.ts";
import { digest } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import { Dispatch, withoutInputs } from "../core/run/dispatch.ts";
import { RunAnswer, RunState } from "../core/run/run.ts";
import { DispatchHint, Notice } from "../core/thread/notice.ts";
import { decryptInputs } from "../secrets/seal.ts";
import type { DatabaseUrl } from "../store/database/database-url.ts";
import { FINISHED } from "../store/deliveries.ts";
import { enqueue } from "../store/queue/queue.ts";
import { withoutRedacted } from "../store/redactions.ts";
import { contains, findRows, parseColumn, updateRows } from "../store/rows.ts";
import { dropHint, saveRunAnswer } from "../store/runs.ts";
import type { Db, Tables } from "../store/tables.ts";
import { mask, type Scope } from "./find-traces.ts";

/** Takes the arguments out of what the App keeps of a repository's deliveries, runs and jobs. */
export async function purgeRepository(scope: Scope, digests: Digest[]): Promise<void> {
  await purgeDeliveries(scope);
  await purgeHints(scope);
  await purgeRuns(scope, digests);
  for (const one of digests) {
    await purgeDispatches(scope, one);
    await purgeRunAnswers(scope, one);
  }
  await purgeErrors(scope);
}

/** What is left of a stored notice. It is the same object if it holds none of the arguments. */
async function purged({ db, repository, key }: Scope, stored: Notice): Promise<Notice | null> {
  const notice =
    stored.kind === "dispatch-seen" || stored.kind === "gate-asked"
      ? { ...stored, inputs: decryptInputs(stored.inputs, key.read()) ?? stored.inputs }
      : stored;
  const kept = await withoutRedacted(db, repository, notice);
  return kept === notice ? stored : kept;
}

async function purgeDeliveries(scope: Scope): Promise<void> {
  const { db, repository } = scope;
  const pending = db.selectFrom("deliveries").select(["id", "notice"]).where("done", "=", 0);
  for (const { id, notice } of await pending.where("job_key", "like", `${repository}/%`).execute()) {
    const kept = await purged(scope, parseColumn(Notice, notice, "deliveries", id));
    await updateRows(db, "deliveries", { id }, kept ? { notice: JSON.stringify(kept) } : FINISHED);
  }
  // Version 0.1.0 kept what a finished delivery had said.
  const unemptied = db.updateTable("deliveries").where("done", "=", 1).where("notice", "!=", FINISHED.notice);
  await unemptied.set(FINISHED).execute();
}

async function purgeHints(scope: Scope): Promise<void> {
  const { db, repository } = scope;
  for (const row of await findRows(db, "dispatch_hints", { repository_id: repository })) {
    const hint = parseColumn(DispatchHint, row.hint, "dispatch_hints", row.id);
    if (!(await purged(scope, { ...hint, kind: "dispatch-seen" }))) await dropHint(db, row.id);
  }
}

async function purgeRuns({ db, repository }: Scope, digests: Digest[]): Promise<void> {
  const runs = db.selectFrom("runs").select(["run_id", "state"]).where("repository_id", "=", repository);
  for (const { run_id, state: json } of await runs.where(contains("state", '"action":{')).execute()) {
    const state = parseColumn(RunState, json, "runs", repository, run_id);
    if (!state.action || !digests.includes(digest(state.action))) continue;
    const without = JSON.stringify({ ...state, action: null });
    await updateRows(db, "runs", { repository_id: repository, run_id }, { state: without });
  }
}

async function purgeDispatches({ db, repository }: Scope, digest: Digest): Promise<void> {
  const all = db.selectFrom("dispatches").select(["session", "dispatch"]).where("repository_id", "=", repository);
  for (const row of await all.where(contains("dispatch", `"digest":"${digest}"`)).execute()) {
    const dispatch = withoutInputs(parseColumn(Dispatch, row.dispatch, "dispatches", row.session));
    await updateRows(db, "dispatches", { session: dispatch.session }, { dispatch: JSON.stringify(dispatch) });
  }
}

/** A run that is still waiting at its gate is refused. */
async function purgeRunAnswers({ db, repository, now }: Scope, digest: Digest): Promise<void> {
  const all = db.selectFrom("run_answers").selectAll().where("repository_id", "=", repository);
  for (const { run_id: run, attempt, answer } of await all
    .where(contains("answer", `"digest":"${digest}"`))
    .execute()) {
    const { action: _, ...kept } = parseColumn(RunAnswer, answer, "run_answers", repository, run, attempt);
    const refusal = { status: "refused", message: `Refused: ${REDACTED}.`, digest, url: kept.url } as const;
    await saveRunAnswer(db, repository, { run, attempt }, kept.status === "waiting" ? refusal : kept);
    if (kept.status === "waiting") await enqueue(db, { kind: "run", repository, run }, now);
  }
}

async function purgeErrors({ db, repository, words }: Scope): Promise<void> {
  for (const { key, last_error: error } of await findRows(db, "jobs", { repository_id: repository })) {
    if (error && mask(error, words) !== error)
      await updateRows(db, "jobs", { key }, { last_error: mask(error, words) });
  }
}

/** The tables that can hold an action's arguments. */
const HOLDERS: (keyof Tables)[] = [
  "answers",
  "deliveries",
  "dispatch_hints",
  "dispatches",
  "documents",
  "jobs",
  "proposals",
  "run_answers",
  "runs",
  "standings",
];

/** Both databases leave a changed row's old bytes where they were, until the file that holds them is written anew. */
export async function eraseRemnants(db: Db, engine: DatabaseUrl["engine"]): Promise<void> {
  if (engine !== "sqlite") {
    // The planner's statistics hold samples of each column too.
    await sql`vacuum (full, analyze) ${sql.join(HOLDERS.map((table) => sql.table(table)))}`.execute(db);
    return;
  }
  await sql`vacuum`.execute(db);
  const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(db);
  if (rows[0]?.busy) throw new UserError("another process, such as a backup, is reading the database");
}
