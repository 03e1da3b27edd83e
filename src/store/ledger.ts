import { canonicalJson, digest } from "../core/digest.ts";
import type { LedgerEvent } from "../core/events.ts";
import type { Db } from "./tables.ts";

export const FIRST_PREV = "0".repeat(64);

/** Adds entries to the repository's chain. Call it in the transaction that queues their effects. */
export async function appendToLedger(
  db: Db,
  repository: number,
  events: { subject: string; event: LedgerEvent }[],
  now: number,
): Promise<void> {
  if (events.length === 0) return;
  let { seq, hash } = (await db
    .selectFrom("ledger")
    .select(["seq", "hash"])
    .where("repository_id", "=", repository)
    .orderBy("seq", "desc")
    .limit(1)
    .executeTakeFirst()) ?? { seq: 0, hash: FIRST_PREV };
  for (const { subject: proposal, event } of events) {
    seq += 1;
    const entry = { v: 1, repository, seq, prev: hash, at: new Date(now).toISOString(), proposal, event };
    hash = digest(entry);
    await db
      .insertInto("ledger")
      .values({ repository_id: repository, seq, proposal_id: proposal, body: canonicalJson(entry), hash })
      .execute();
  }
}
