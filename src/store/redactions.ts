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

/** Changes with every redaction. Work that reads arguments, and later stores them, takes it before it reads. */
export async function redactionMark(db: Db): Promise<number> {
  const counting = db.selectFrom("redactions").select(({ fn }) => fn.countAll().as("rows"));
  return Number((await counting.executeTakeFirstOrThrow()).rows);
}

/** Call it in the transaction that stores the arguments. It throws, so that the work is done again. */
export async function requireUnredacted(db: Db, mark: number): Promise<void> {
  if ((await redactionMark(db)) !== mark) throw new Error("Arguments were redacted during this pass");
}
