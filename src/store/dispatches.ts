import { Dispatch, withoutInputs } from "../core/run/dispatch.ts";
import { parseColumn } from "./columns.ts";
import { anyRedacted } from "./redactions.ts";
import { deleteRows, updateRows } from "./rows.ts";
import type { Db } from "./tables.ts";

export async function addDispatch(db: Db, dispatch: Dispatch): Promise<void> {
  const { session, thread, action, state, claimedAt } = dispatch;
  await db
    .insertInto("dispatches")
    .values({
      session,
      repository_id: thread.repository,
      workflow: action.workflow,
      state,
      claimed_at: claimedAt,
      dispatch: JSON.stringify(dispatch),
    })
    .execute();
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
  const changed = to
    ? await updateRows(db, "dispatches", key, {
        state: to.state,
        dispatch: JSON.stringify(redacted ? withoutInputs(to) : to),
      })
    : await deleteRows(db, "dispatches", key);
  if (changed === 0) throw new Error(`The dispatch of ${from.session} is no longer ${from.state}`);
}
