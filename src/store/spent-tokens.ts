import type { Db } from "./tables.ts";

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
