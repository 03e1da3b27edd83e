import { RunAnswer } from "../core/run/run.ts";
import type { Attempt } from "../core/thread/state.ts";
import { parseColumn } from "./columns.ts";
import { anyRedacted } from "./redactions.ts";
import type { Db } from "./tables.ts";

export async function loadRunAnswer(db: Db, repository: number, { run, attempt }: Attempt): Promise<RunAnswer | null> {
  const row = await db
    .selectFrom("run_answers")
    .select("answer")
    .where("repository_id", "=", repository)
    .where("run_id", "=", run)
    .where("attempt", "=", attempt)
    .executeTakeFirst();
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
  const added = await db
    .insertInto("spent_tokens")
    .values({ id, expires_at: expiresAt })
    .onConflict((conflict) => conflict.doNothing())
    .returning("id")
    .execute();
  return added.length > 0;
}
