import { enqueue } from "../../store/queue.ts";
import type { Db } from "../../store/tables.ts";

export const UPKEEP = ["feed", "prune"] as const;
export const CHORES = ["recover", "survey", ...UPKEEP] as const;

export type RecurringChore = (typeof CHORES)[number];

/** Chores are jobs like any other, so one replica at a time does each, and a dead replica's is taken over. */
export async function enqueueChores(db: Db, kinds: readonly RecurringChore[], now: number): Promise<void> {
  for (const kind of kinds) await enqueue(db, { kind, repository: 0 }, now);
}
