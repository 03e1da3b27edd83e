import type { Db } from "./tables.ts";

/** REST takes the first, and GraphQL the second. */
export interface CommentIds {
  id: number;
  nodeId: string;
}

export interface StatusComment {
  comment: CommentIds | null;
  fingerprint: string | null;
  /** One may exist whose id is not known, so look before creating another. */
  uncertain: boolean;
}

export async function loadStatusComment(db: Db, proposal: string): Promise<StatusComment> {
  const row = await db.selectFrom("status_comments").selectAll().where("proposal_id", "=", proposal).executeTakeFirst();
  const comment = row?.comment_id && row.node_id ? { id: row.comment_id, nodeId: row.node_id } : null;
  return { comment, fingerprint: row?.fingerprint ?? null, uncertain: row?.uncertain === 1 };
}

/** Changes only the fields that are given. */
export async function saveStatusComment(db: Db, proposal: string, fields: Partial<StatusComment>): Promise<void> {
  const uncertain = fields.uncertain === undefined ? undefined : Number(fields.uncertain);
  const given = {
    comment_id: fields.comment?.id,
    node_id: fields.comment?.nodeId,
    fingerprint: fields.fingerprint,
    uncertain,
  };
  await db
    .insertInto("status_comments")
    .values({ ...given, proposal_id: proposal, uncertain: uncertain ?? 0 })
    .onConflict((conflict) => conflict.column("proposal_id").doUpdateSet(given))
    .execute();
}
