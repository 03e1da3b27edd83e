import { z } from "zod";
import { unless } from "../core/errors.ts";
import type { Account } from "../core/ids.ts";
import type { PolicySource } from "../core/policy/in-force.ts";
import type { IssueText } from "../core/thread/input.ts";
import { MAX_POSTS, type Posts, postsField, postsPage } from "./comments.ts";
import type { RepositoryConnection } from "./connection.ts";
import { POLICY_SOURCE, policySource } from "./repository.ts";
import { ACTOR, graphqlAccount, lastEventId, nodes, REOPENED, restAccount, text, timestamp } from "./shapes.ts";

export interface LiveIssue extends Posts {
  /** Null if the issue was deleted or moved. */
  issue: IssueText | null;
  author: Account | null;
  /** The id of its last reopening. */
  reopened: string | null;
  repositoryUrl: string;
  source: PolicySource | null;
  /** The number of comments that it has more than, if they are too many to read. `posts` is then empty. */
  crowdedPast: number | null;
}

const TEXT = `number title body lastEditedAt state closedAt
  timelineItems(last: 1, itemTypes: [REOPENED_EVENT, RENAMED_TITLE_EVENT]) {
    nodes { ... on ReopenedEvent { id createdAt } ... on RenamedTitleEvent { id createdAt } }
  }`;

const fields = z.object({
  number: z.number(),
  title: text,
  body: text,
  lastEditedAt: timestamp.nullable(),
  state: z.string(),
  closedAt: timestamp.nullable(),
  timelineItems: nodes(z.object({ id: z.string(), createdAt: timestamp })),
});

function issueText(issue: z.output<typeof fields>): IssueText {
  const { number, title, body, lastEditedAt: editedAt, closedAt, state, timelineItems } = issue;
  const { id: lastEvent = null, createdAt: lastEventAt = null } = timelineItems[0] ?? {};
  return { number, title, body, editedAt, lastEvent, lastEventAt, open: state === "OPEN", closedAt };
}

export async function readIssueText(github: RepositoryConnection, number: number): Promise<IssueText | null> {
  const schema = z.object({ maybeIssue: fields.nullable() });
  const selected = `maybeIssue: issue(number: $number) { ${TEXT} }`;
  const { maybeIssue } = await github.query(selected, { "number: Int!": number }, schema);
  return maybeIssue && issueText(maybeIssue);
}

const history = z.object({
  totalCount: z.number(),
  nodes: z.array(z.object({ editedAt: timestamp, diff: z.string().nullable() }).nullable()),
});

/**
 * The last 100 texts of an issue's body, newest first, each with the `editedAt` that the issue then had. GitHub lists the
 * first text too, once there is an edit. A text is null if someone has deleted it from the history.
 */
export async function readIssueBodies(
  github: RepositoryConnection,
  number: number,
): Promise<{ body: string | null; editedAt: number | null }[]> {
  const { maybeIssue } = await github.query(
    "maybeIssue: issue(number: $number) { userContentEdits(first: 100) { totalCount nodes { editedAt diff } } }",
    { "number: Int!": number },
    z.object({ maybeIssue: z.object({ userContentEdits: history.nullable() }).nullable() }),
  );
  const { totalCount = 0, nodes = [] } = maybeIssue?.userContentEdits ?? {};
  return nodes.map((node, index) => ({
    body: node?.diff ?? null,
    editedAt: index === totalCount - 1 ? null : (node?.editedAt ?? null),
  }));
}

const thread = fields.extend({ reopened: lastEventId, author: graphqlAccount, comments: postsPage("comment") });

export async function readIssue(github: RepositoryConnection, number: number): Promise<LiveIssue> {
  const { maybeIssue, url, ...source } = await github.query(
    `url ${POLICY_SOURCE.fields} maybeIssue: issue(number: $number) { ${TEXT} ${REOPENED} author { ${ACTOR} } ${postsField("comment")} }`,
    { "number: Int!": number },
    z.object({ ...POLICY_SOURCE.shape, url: z.url(), maybeIssue: thread.nullable() }),
    POLICY_SOURCE.roots,
  );
  const crowded = (maybeIssue?.comments.total ?? 0) > MAX_POSTS;
  const { posts, older } = maybeIssue && !crowded ? maybeIssue.comments : { posts: [], older: null };
  return {
    issue: maybeIssue && issueText(maybeIssue),
    author: maybeIssue?.author ?? null,
    reopened: maybeIssue?.reopened ?? null,
    repositoryUrl: url,
    source: policySource(source),
    posts,
    older,
    olderReviews: null,
    crowdedPast: crowded ? MAX_POSTS : null,
  };
}

const MAX_PAGES = 10;

const issue = z.object({ number: z.number(), body: text, comments: z.number(), user: restAccount.nullable() });

type OpenIssue = z.output<typeof issue>;

/** Oldest first. */
export async function readOpenIssuesBy(github: RepositoryConnection, login: string): Promise<OpenIssue[]> {
  const parameters = { creator: login, state: "open", direction: "asc" };
  const listing = github.list("GET /repos/{owner}/{repo}/issues", parameters, z.array(issue), MAX_PAGES);
  return ((await unless([410], listing)) ?? []).filter(({ user }) => user?.login === login);
}

/** Null where the repository has issues turned off. */
export async function createIssue(github: RepositoryConnection, title: string, body: string): Promise<number | null> {
  const created = await unless([410], github.rest("POST /repos/{owner}/{repo}/issues", { title, body }, issue));
  return created?.number ?? null;
}
