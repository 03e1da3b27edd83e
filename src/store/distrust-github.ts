import type { Execution } from "../core/execution.ts";
import { openThreads } from "./proposals.ts";
import { enqueueAll } from "./queue.ts";
import type { Db } from "./tables.ts";

/** GitHub has moved on since a backup was made, so every open proposal is read, and published, again. */
export async function distrustGitHub(db: Db, now: number): Promise<void> {
  await db
    .updateTable("checks")
    .set({ fingerprint: null, passing: 1 })
    .where(({ exists, selectFrom }) =>
      exists(
        selectFrom("standings")
          .select("live")
          .whereRef("standings.repository_id", "=", "checks.repository_id")
          .whereRef("standings.commit_id", "=", "checks.commit_id")
          .where("live", "=", 1),
      ),
    )
    .execute();
  await db.updateTable("status_comments").set({ fingerprint: null, uncertain: 1 }).execute();
  await reviseExecutions(db);
  for (const { id } of await db.selectFrom("repositories").select("id").execute()) {
    await enqueueAll(db, await openThreads(db, id), now);
  }
}

/**
 * An approval to run something may have been used since the backup, and its comment is still in the thread. With no
 * contract on record, the next pass starts a new revision, which no earlier line names.
 */
async function reviseExecutions(db: Db): Promise<void> {
  for (const { id, state } of await db
    .selectFrom("proposals")
    .select(["id", "state"])
    .where("base", "is", null)
    .execute()) {
    const execution: Execution = JSON.parse(state);
    if (execution.session === null) continue;
    await db
      .updateTable("proposals")
      .set({ state: JSON.stringify({ ...execution, contract: null }) })
      .where("id", "=", id)
      .execute();
  }
}
