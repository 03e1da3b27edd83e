import type { Db } from "./tables.ts";

export interface StatusComment {
  id: number | null;
  fingerprint: string | null;
  /** One may exist whose id is not known, so look before creating another. */
  uncertain: boolean;
}

export async function loadStatusComment(db: Db, proposal: string): Promise<StatusComment> {
  const row = await db.selectFrom("status_comments").selectAll().where("proposal_id", "=", proposal).executeTakeFirst();
  return { id: row?.comment_id ?? null, fingerprint: row?.fingerprint ?? null, uncertain: row?.uncertain === 1 };
}

/** Changes only the fields that are given. */
export async function saveStatusComment(db: Db, proposal: string, comment: Partial<StatusComment>): Promise<void> {
  const uncertain = comment.uncertain === undefined ? undefined : Number(comment.uncertain);
  const given = { comment_id: comment.id, fingerprint: comment.fingerprint, uncertain };
  await db
    .insertInto("status_comments")
    .values({ ...given, proposal_id: proposal, uncertain: uncertain ?? 0 })
    .onConflict((conflict) => conflict.column("proposal_id").doUpdateSet(given))
    .execute();
}
