import type { RunAnswer } from "../core/run/run.ts";
import type { Attempt } from "../core/thread/execution.ts";
import { anyRedacted } from "./redactions.ts";
import type { Db } from "./tables.ts";

export async function loadRunAnswer(db: Db, repository: number, { run, attempt }: Attempt): Promise<RunAnswer | null> {
  const row = await db
    .selectFrom("petitions")
    .select("petition")
    .where("repository_id", "=", repository)
    .where("run_id", "=", run)
    .where("attempt", "=", attempt)
    .executeTakeFirst();
  return row ? JSON.parse(row.petition) : null;
}

/** Returns whether anything changed. */
export async function saveRunAnswer(db: Db, repository: number, at: Attempt, value: RunAnswer): Promise<boolean> {
  const redacted = value.action && value.digest && (await anyRedacted(db, repository, [value.digest]));
  const petition = JSON.stringify(redacted ? { ...value, action: undefined } : value);
  if (JSON.stringify(await loadRunAnswer(db, repository, at)) === petition) return false;
  await db
    .insertInto("petitions")
    .values({ repository_id: repository, run_id: at.run, attempt: at.attempt, petition })
    .onConflict((conflict) => conflict.columns(["repository_id", "run_id", "attempt"]).doUpdateSet({ petition }))
    .execute();
  return true;
}

export type Petition = RunAnswer;
export const loadPetition = loadRunAnswer;
export const savePetition = saveRunAnswer;
