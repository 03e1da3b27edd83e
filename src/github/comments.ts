import { z } from "zod";
import { TooLarge, unless } from "../core/errors.ts";
import type { Account } from "../core/ids.ts";
import type { Reply, RepositoryConnection } from "./connection.ts";
import { ACTOR, graphqlAccount, nodes, restAccount, text, timestamp } from "./shapes.ts";

export const MAX_POSTS = 10_000;

/** A comment or a review, as it stands now. */
export interface Post {
  key: string;
  id: number;
  nodeId: string;
  by: Account | null;
  body: string;
  at: number;
  edited: boolean;
  /** It is GitHub's own Approve review. */
  approves: boolean;
  /** It is a review that takes its author's approval back, and when it did. */
  withdraws?: { how: "changes-requested" | "dismissed"; at: number };
}

/** A thread's newest posts, with the cursors for the comments and for the reviews before them, if there are any. */
export interface Posts {
  posts: Post[];
  older: string | null;
  olderReviews: string | null;
}

type Kind = "comment" | "review";

const FIELDS = `id fullDatabaseId body createdAt lastEditedAt author { ${ACTOR} }`;

/** The newest page, or the one before a cursor. */
export function postsField(kind: Kind, before = ""): string {
  return `${kind}s(last: 100${before}) {
    totalCount pageInfo { hasPreviousPage startCursor } nodes { ${FIELDS} ${kind === "review" ? "state submittedAt" : ""} }
  }`;
}

const postNode = z.object({
  id: z.string(),
  fullDatabaseId: z.coerce.number().positive(),
  body: text,
  createdAt: timestamp,
  lastEditedAt: timestamp.nullable(),
  author: graphqlAccount,
  state: z.string().optional(),
  submittedAt: timestamp.nullish(),
});

type PostsPage = Pick<Posts, "posts" | "older"> & { total: number };

export const postsPage = (kind: Kind): z.ZodType<PostsPage> =>
  z
    .object({
      totalCount: z.number(),
      pageInfo: z.object({ hasPreviousPage: z.boolean(), startCursor: z.string().nullable() }),
      nodes: z.array(postNode),
    })
    .transform(({ totalCount: total, pageInfo, nodes }) => ({
      total,
      older: pageInfo.hasPreviousPage ? pageInfo.startCursor : null,
      posts: nodes.filter(({ state }) => state !== "PENDING").map((node) => toPost(kind, node)),
    }));

function toPost(kind: Kind, node: z.output<typeof postNode>): Post {
  const { fullDatabaseId: id, id: nodeId, author: by, body, state } = node;
  const at = node.submittedAt ?? node.createdAt;
  const post = { key: `${kind}/${id}`, id, nodeId, by, body, at, edited: node.lastEditedAt !== null };
  return { ...post, approves: state === "APPROVED", withdraws: withdrawalBy(state, at) };
}

function withdrawalBy(state: string | undefined, at: number): Post["withdraws"] {
  if (state === "CHANGES_REQUESTED") return { how: "changes-requested", at };
  return state === "DISMISSED" ? { how: "dismissed", at } : undefined;
}

/** For a `PullRequest`. A review itself says neither when it was dismissed nor what it was before. */
export const DISMISSALS = `dismissals: timelineItems(last: 100, itemTypes: [REVIEW_DISMISSED_EVENT]) {
  nodes { ... on ReviewDismissedEvent { createdAt previousReviewState review { fullDatabaseId } } }
}`;

export const dismissals = nodes(
  z.object({
    createdAt: timestamp,
    previousReviewState: z.string(),
    review: z.object({ fullDatabaseId: z.coerce.number() }).nullable(),
  }),
);

/** Dismissing a request for changes takes back nothing that the request had not. With no record of when, it is `now`. */
export function withDismissals(reviews: Post[], events: z.output<typeof dismissals>, now: number): Post[] {
  return reviews.map((post) => {
    if (post.withdraws?.how !== "dismissed") return post;
    const event = events.find(({ review }) => review?.fullDatabaseId === post.id);
    const before = withdrawalBy(event?.previousReviewState, post.at);
    return { ...post, withdraws: before ?? { how: "dismissed", at: event?.createdAt ?? now } };
  });
}

export function withinLimit(page: PostsPage, kind: Kind): PostsPage {
  if (page.total > MAX_POSTS) throw new TooLarge(MAX_POSTS, `${kind}s`);
  return page;
}

/** The page before a cursor. */
export async function readOlderPosts(
  github: RepositoryConnection,
  parent: "issue" | "pullRequest",
  number: number,
  kind: Kind,
  cursor: string,
): Promise<PostsPage> {
  const fields = `posts: ${postsField(kind, ", before: $before")} ${kind === "review" ? DISMISSALS : ""}`;
  const { thread } = await github.query(
    `thread: ${parent}(number: $number) { ${fields} }`,
    { "number: Int!": number, "before: String!": cursor },
    z.object({ thread: z.object({ posts: postsPage(kind), dismissals: dismissals.optional() }) }),
  );
  const page = withinLimit(thread.posts, kind);
  return { ...page, posts: withDismissals(page.posts, thread.dismissals ?? [], Date.now()) };
}

/** One comment or review by GraphQL, which alone shows an edit from its own second. Null if it was deleted. */
export async function readPostState(
  github: RepositoryConnection,
  nodeId: string,
): Promise<Pick<Post, "by" | "edited"> | null> {
  const fields = `{ lastEditedAt hintAuthor: author { ${ACTOR} } }`;
  const query = `query($id: ID!) { node(id: $id) { ... on IssueComment ${fields} ... on PullRequestReview ${fields} } }`;
  const schema = z.object({ node: z.object({ lastEditedAt: timestamp.nullable(), hintAuthor: graphqlAccount }) });
  const node = (await unless([404], github.graphql(query, { id: nodeId }, schema)))?.node;
  return node ? { by: node.hintAuthor, edited: node.lastEditedAt !== null } : null;
}

export const restComment = z
  .object({
    id: z.number(),
    node_id: z.string(),
    user: restAccount.nullable(),
    body: text,
    created_at: timestamp,
    updated_at: timestamp,
    performed_via_github_app: z.object({ id: z.number().optional() }).nullish(),
  })
  .transform((comment) => ({
    key: `comment/${comment.id}`,
    id: comment.id,
    nodeId: comment.node_id,
    by: comment.user,
    body: comment.body,
    at: comment.created_at,
    edited: comment.updated_at !== comment.created_at,
    /** Undefined if the field was left out. */
    app: comment.performed_via_github_app,
  }));
type RestComment = z.output<typeof restComment>;

/** One comment by REST, which alone says whether an app wrote it for a user. Null if it was deleted. */
export function readComment(github: RepositoryConnection, id: number): Promise<RestComment | null> {
  return github.find("GET /repos/{owner}/{repo}/issues/comments/{comment_id}", { comment_id: id }, restComment);
}

/** The comments that this App wrote in a thread. */
export async function readOwnComments(
  github: RepositoryConnection,
  number: number,
  appId: number,
): Promise<RestComment[]> {
  const route = "GET /repos/{owner}/{repo}/issues/{issue_number}/comments";
  const comments = await github.list(route, { issue_number: number }, z.array(restComment), MAX_POSTS / 100);
  return comments.filter(({ app, by }) => app?.id === appId && by?.bot);
}

const written = z.object({ id: z.number(), node_id: z.string() });
export type Written = Reply<z.output<typeof written>>;

export function createComment(github: RepositoryConnection, number: number, body: string): Promise<Written> {
  const route = "POST /repos/{owner}/{repo}/issues/{issue_number}/comments";
  return github.send(route, { issue_number: number, body }, written);
}

/** Null if the comment was deleted. */
export function updateComment(github: RepositoryConnection, id: number, body: string): Promise<Written | null> {
  const route = "PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}";
  return unless([404], github.send(route, { comment_id: id, body }, written));
}

const EDIT = "edit: updateIssueComment(input: $edit) { issueComment { updatedAt } }";
const REACT = "addReaction(input: { subjectId: $id, content: THUMBS_UP }) { clientMutationId }";

type Edit = { id: string; body: string };

const edited = z.object({ edit: z.object({ issueComment: z.object({ updatedAt: timestamp }) }) });

/** Edits a comment and then adds others, in one request. Gives the time of the edit, or null if its comment was deleted. */
export async function updateAndAdd(
  github: RepositoryConnection,
  edit: Edit,
  additions: { subjectId: string; body: string }[],
): Promise<number | null> {
  const mutation = `mutation($edit: UpdateIssueCommentInput! ${additions.map((_, at) => `$a${at}: AddCommentInput!`).join(" ")}) {
    ${EDIT}
    ${additions.map((_, at) => `a${at}: addComment(input: $a${at}) { clientMutationId }`).join("\n")}
  }`;
  const variables = { edit, ...Object.fromEntries(additions.map((input, at) => [`a${at}`, input])) };
  return (await unless([404], github.graphql(mutation, variables, edited)))?.edit.issueComment.updatedAt ?? null;
}

/** Edits a comment and reacts to `id`, in one request. Null if GitHub refused it: each can safely be sent again alone. */
export async function updateAndReact(
  github: RepositoryConnection,
  edit: Edit,
  id: string,
): Promise<{ at: number; reacted: boolean } | null> {
  const mutation = `mutation($edit: UpdateIssueCommentInput!, $id: ID!) { ${EDIT} hintReaction: ${REACT} }`;
  const schema = edited.extend({ hintReaction: z.object({}).nullable() });
  const reply = await unless([0, 403, 404, 410, 422, 500], github.graphql(mutation, { edit, id }, schema));
  return reply && { at: reply.edit.issueComment.updatedAt, reacted: reply.hintReaction !== null };
}

/** By GraphQL, because REST cannot react to a review. Reacting twice, or to something deleted, does nothing. */
export async function react(github: RepositoryConnection, nodeId: string): Promise<void> {
  const mutation = `mutation($id: ID!) { ${REACT} }`;
  await unless([404], github.graphql(mutation, { id: nodeId }, z.object({})));
}
