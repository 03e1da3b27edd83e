import type { DispatchAction } from "../core/action/action.ts";
import type { Gating } from "../core/action/gate-steps.ts";
import type { Digest } from "../core/ids.ts";
import type { RunAnswer } from "../core/run/run-answer.ts";
import type { DispatchHint } from "../core/thread/notice.ts";
import { isRedacted } from "./redactions.ts";
import type { Db } from "./tables.ts";

const HINT_LIFETIME = 3_600_000;

/** What the App remembers of a workflow run. All but `action` and `noted` is about its latest attempt. */
export interface RunState {
  attempt: number;
  /** What each gate step sent, by a digest of it: the action's digest, or the answer that it gets at once. */
  asks: Record<string, Digest | RunAnswer>;
  /** Environments whose protection rule has had no answer yet. */
  environments: string[];
  /** When it was first seen under way. */
  startedAt: number | null;
  /** When its gate step was first seen to have been refused. */
  refusedAt?: number;
  /** When the App found it unapproved, whether it could still cancel it, and whether it has had to insist. */
  stopped: { at: number; cancelled: boolean; forced?: boolean } | null;
  reported: boolean;
  action: DispatchAction | null;
  /** The digest under which another bot's run was recorded. Its inputs are not kept. */
  noted?: Digest | null;
  /** Why the inputs that its gate step sent make no action. */
  problem?: string;
  gating?: Gating;
  /** GitHub's, at the last pass. */
  status?: string | null;
}

export async function loadRun(db: Db, repository: number, run: number): Promise<RunState | null> {
  const row = await db
    .selectFrom("runs")
    .select("state")
    .where("repository_id", "=", repository)
    .where("run_id", "=", run)
    .executeTakeFirst();
  return row ? JSON.parse(row.state) : null;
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

/** Removes and returns the matching hint that came nearest to `at`. */
export async function takeHint(
  db: Db,
  repository: number,
  at: number,
  matches: (hint: DispatchHint) => boolean,
): Promise<DispatchHint | null> {
  const rows = await db.selectFrom("dispatch_hints").selectAll().where("repository_id", "=", repository).execute();
  const [nearest] = rows
    .map((row) => ({
      id: row.id,
      hint: JSON.parse(row.hint) as DispatchHint,
      distance: Math.abs(row.received_at - at),
    }))
    .filter(({ hint }) => matches(hint))
    .sort((a, b) => a.distance - b.distance);
  if (nearest) await db.deleteFrom("dispatch_hints").where("id", "=", nearest.id).execute();
  return nearest?.hint ?? null;
}
