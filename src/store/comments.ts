import { inBatches } from "../core/lists.ts";
import { isExecutionId } from "../core/thread/state.ts";
import { prepared } from "./prepared.ts";
import { findRow, saveRow, updateRows } from "./rows.ts";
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

const KEYS = 300;

function answersIn(db: Db, repository: number, number: number) {
  return db
    .selectFrom("answers")
    .select(["comment_key as comment", "node_id as nodeId", "account_id as account"])
    .select(["reply", "state", "created_at as createdAt"])
    .where("repository_id", "=", repository)
    .where("number", "=", number);
}

const selectAnswersTo = prepared((db, repository: number, number: number, comments: string[]) =>
  answersIn(db, repository, number).where("comment_key", "in", comments),
);

/** The answers to any of these comments. */
export async function answersTo(db: Db, repository: number, number: number, comments: string[]): Promise<Answer[]> {
  const found: Answer[] = [];
  for (const keys of inBatches(comments, KEYS))
    found.push(...(await selectAnswersTo(db, repository, number, keys)).rows);
  return found;
}

const selectUnsent = prepared((db, repository: number, number: number) =>
  answersIn(db, repository, number)
    .where("state", "in", ["due", "sending"])
    .orderBy("created_at")
    .orderBy("comment_key"),
);

/** Those that GitHub may not have yet, oldest first. */
export async function unsentAnswers(db: Db, repository: number, number: number): Promise<Answer[]> {
  return (await selectUnsent(db, repository, number)).rows;
}

/** The answers in words. With `to`, only the first `most` that one account has had `since` a time. */
export function loadReplies(
  db: Db,
  repository: number,
  number: number,
  to?: { account: number; since: number; most: number },
): Promise<Answer[]> {
  const all = answersIn(db, repository, number).where("reply", "is not", null);
  return (
    to ? all.where("account_id", "=", to.account).where("created_at", ">", to.since).limit(to.most) : all
  ).execute();
}

export async function saveAnswer(db: Db, repository: number, number: number, answer: Answer): Promise<void> {
  const { comment, nodeId, account, state, createdAt } = answer;
  // PostgreSQL's text cannot hold this character.
  const reply = answer.reply?.replaceAll("\0", "\uFFFD") ?? null;
  const first = { node_id: nodeId, account_id: account, reply, created_at: createdAt };
  await saveRow(db, "answers", { repository_id: repository, number, comment_key: comment }, { state }, first);
}

/** The id of the comment up to which a long thread has been heard, or 0. */
export async function loadBookmark(db: Db, repository: number, number: number): Promise<number> {
  return (await findRow(db, "bookmarks", { repository_id: repository, number }))?.comment_id ?? 0;
}

export async function saveBookmark(db: Db, repository: number, number: number, comment: number): Promise<void> {
  await saveRow(db, "bookmarks", { repository_id: repository, number }, { comment_id: comment });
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

/** The proposals of a thread whose status comments these are. */
export async function ownersOf(db: Db, repository: number, number: number, comments: number[]): Promise<string[]> {
  const inThread = db.selectFrom("proposals").where("repository_id", "=", repository).where("number", "=", number);
  const shown = db
    .selectFrom("status_comments")
    .select("proposal_id")
    .where("proposal_id", "in", inThread.select("id"));
  const owners: string[] = [];
  for (const ids of inBatches(comments, KEYS))
    owners.push(...(await shown.where("comment_id", "in", ids).execute()).map((row) => row.proposal_id));
  return owners;
}

/** Changes only the fields that are given. */
export async function saveStatusComment(db: Db, proposal: string, fields: Partial<StatusComment>): Promise<void> {
  const { comment, fingerprint } = fields;
  const uncertain = fields.uncertain === undefined ? undefined : Number(fields.uncertain);
  const ids =
    comment === null ? { comment_id: null, node_id: null } : { comment_id: comment?.id, node_id: comment?.nodeId };
  const given = { ...ids, fingerprint, uncertain };
  await saveRow(db, "status_comments", { proposal_id: proposal }, given, { uncertain: uncertain ?? 0 });
  if (fingerprint === null && isExecutionId(proposal))
    await updateRows(db, "standings", { proposal_id: proposal }, { settled: 0 });
}

/** Takes note that an execution is over, and that GitHub shows so, unless its status comment has been doubted since. */
export async function settleStandings(db: Db, proposal: string): Promise<void> {
  if ((await loadStatusComment(db, proposal)).fingerprint !== null)
    await updateRows(db, "standings", { proposal_id: proposal }, { settled: 1 });
}
