import type { Db } from "./tables.ts";

export async function useHolders(db: Db, repository: number, agent: string): Promise<string[]> {
  const rows = await db
    .selectFrom("uses")
    .select("proposal_id")
    .where("repository_id", "=", repository)
    .where("agent", "=", agent)
    .execute();
  return rows.map((row) => row.proposal_id);
}

/** Throws if others have taken all `limit` uses since they were counted. */
export async function takeUse(
  db: Db,
  repository: number,
  agent: string,
  proposal: string,
  limit: number,
): Promise<void> {
  const others = (await useHolders(db, repository, agent)).filter((other) => other !== proposal);
  if (others.length >= limit) throw new Error("Another proposal took the last use");
  await db
    .insertInto("uses")
    .values({ repository_id: repository, agent, proposal_id: proposal })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Whether the proposal held any. */
export async function releaseUses(db: Db, repository: number, proposal: string): Promise<boolean> {
  const { numDeletedRows } = await db
    .deleteFrom("uses")
    .where("repository_id", "=", repository)
    .where("proposal_id", "=", proposal)
    .executeTakeFirst();
  return numDeletedRows > 0;
}
