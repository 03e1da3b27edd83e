import type { ExecutionAction } from "../core/action/action.ts";
import { fingerprintOf } from "../core/action/withheld.ts";
import { digest } from "../core/digest.ts";
import type { Digest } from "../core/ids.ts";
import type { Db } from "./tables.ts";

/** Stands for every repository, since all of them share one document for each digest. */
export const EVERYWHERE = 0;

/** Keeps the digests and fingerprints by which redacted arguments are known when they come again. */
export async function saveRedaction(db: Db, repository: number, hashes: Digest[]): Promise<void> {
  for (const hash of hashes) {
    await db
      .insertInto("redactions")
      .values({ repository_id: repository, hash })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}

export async function anyRedacted(db: Db, repository: number, hashes: Digest[]): Promise<boolean> {
  const row = await db
    .selectFrom("redactions")
    .select("hash")
    .where("repository_id", "in", [repository, EVERYWHERE])
    .where("hash", "in", hashes)
    .executeTakeFirst();
  return row !== undefined;
}

/** Whether this action was redacted, at this commit or another. */
export function isRedacted(db: Db, repository: number, action: ExecutionAction): Promise<boolean> {
  return anyRedacted(db, repository, [digest(action), fingerprintOf(action)]);
}

/**
 * For work that reads arguments and later stores them. Call the result in the transaction that stores them: it throws
 * if anything was redacted in between, and the work is then done again.
 */
export async function watchRedactions(db: Db): Promise<(transaction: Db) => Promise<void>> {
  const before = await countRedactions(db);
  return async (transaction) => {
    if ((await countRedactions(transaction)) !== before) throw new Error("Arguments were redacted during this pass");
  };
}

async function countRedactions(db: Db): Promise<number> {
  const counting = db.selectFrom("redactions").select(({ fn }) => fn.countAll().as("rows"));
  return Number((await counting.executeTakeFirstOrThrow()).rows);
}
