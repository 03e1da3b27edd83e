import type { DispatchAction } from "../core/action/action.ts";
import type { Digest } from "../core/ids.ts";
import type { Attempt } from "../core/thread/execution.ts";
import { anyRedacted } from "./redactions.ts";
import type { Db } from "./tables.ts";

/** Where one attempt of a run stands with the gate. */
export interface Petition {
  status: "granted" | "waiting" | "refused";
  message: string;
  digest?: Digest;
  url?: string;
  lines?: string[];
  /** While it is waiting: when the step that asked gives up. An approval after that is not claimed for it. */
  until?: number;
  /** For a run that the App dispatched, so that a re-run of it can be described. */
  action?: DispatchAction;
}

export async function loadPetition(db: Db, repository: number, { run, attempt }: Attempt): Promise<Petition | null> {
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
export async function savePetition(db: Db, repository: number, at: Attempt, value: Petition): Promise<boolean> {
  const redacted = value.action && value.digest && (await anyRedacted(db, repository, [value.digest]));
  const petition = JSON.stringify(redacted ? { ...value, action: undefined } : value);
  if (JSON.stringify(await loadPetition(db, repository, at)) === petition) return false;
  await db
    .insertInto("petitions")
    .values({ repository_id: repository, run_id: at.run, attempt: at.attempt, petition })
    .onConflict((conflict) => conflict.columns(["repository_id", "run_id", "attempt"]).doUpdateSet({ petition }))
    .execute();
  return true;
}
