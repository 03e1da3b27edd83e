import { findRow, saveRow } from "./rows.ts";
import type { Db } from "./tables.ts";

/** The App's answer to one comment. That it exists also says that the comment's commands have been obeyed. */
export interface Answer {
  comment: string;
  /** Of the comment that it answers. An announcement has its thread's, or none. */
  nodeId: string;
  /** 0 for an announcement, which answers nobody. */
  account: number;
  /** Null for a reaction. */
  reply: string | null;
  state: "due" | "sending" | "done";
  createdAt: number;
}

export async function loadAnswers(db: Db, repository: number, number: number): Promise<Answer[]> {
  return db
    .selectFrom("answers")
    .select(["comment_key as comment", "node_id as nodeId", "account_id as account"])
    .select(["reply", "state", "created_at as createdAt"])
    .where("repository_id", "=", repository)
    .where("number", "=", number)
    .orderBy("created_at")
    .orderBy("comment_key")
    .execute();
}

export async function saveAnswer(db: Db, repository: number, number: number, answer: Answer): Promise<void> {
  const { comment, nodeId, account, state, createdAt } = answer;
  // PostgreSQL's text cannot hold this character.
  const reply = answer.reply?.replaceAll("\0", "\uFFFD") ?? null;
  const first = { node_id: nodeId, account_id: account, reply, created_at: createdAt };
  await saveRow(db, "answers", { repository_id: repository, number, comment_key: comment }, { state }, first);
}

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
  const row = await findRow(db, "status_comments", { proposal_id: proposal });
  const comment = row?.comment_id && row.node_id ? { id: row.comment_id, nodeId: row.node_id } : null;
  return { comment, fingerprint: row?.fingerprint ?? null, uncertain: row?.uncertain === 1 };
}

/** Changes only the fields that are given. */
export async function saveStatusComment(db: Db, proposal: string, fields: Partial<StatusComment>): Promise<void> {
  const { comment, fingerprint } = fields;
  const uncertain = fields.uncertain === undefined ? undefined : Number(fields.uncertain);
  const given = { comment_id: comment?.id, node_id: comment?.nodeId, fingerprint, uncertain };
  await saveRow(db, "status_comments", { proposal_id: proposal }, given, { uncertain: uncertain ?? 0 });
}
