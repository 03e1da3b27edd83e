import { z } from "zod";
import { WORKFLOWS } from "../core/action/workflow.ts";
import { SHARED_REPOSITORY } from "../core/github-site.ts";
import { Oid } from "../core/ids.ts";
import type { Branch, PolicySource } from "../core/policy/in-force.ts";
import { POLICY_PATH } from "../core/policy/policy.ts";
import type { Repository } from "../core/repository.ts";
import type { Connection, RepositoryConnection } from "./connection.ts";
import { FORBIDDEN } from "./errors.ts";
import { guard, REF_RULES } from "./protection.ts";
import { lastEventId, maybeOid, PAGE_INFO, page, REOPENED, timestamp } from "./shapes.ts";

export const BRANCH = "name target { oid }";

export const branch = z
  .object({ name: z.string(), target: z.object({ oid: Oid }) })
  .transform(({ name, target }): Branch => ({ name, tip: target.oid }));

const FILE = `policyFile: object(expression: "HEAD:${POLICY_PATH}") { oid }`;

/** Pass `fields` and `roots` to a query, and `shape` to its schema. */
export const POLICY_SOURCE = {
  fields: `defaultBranchRef { ${BRANCH} } ${FILE}`,
  roots: `maybeShared: repository(owner: $owner, name: "${SHARED_REPOSITORY}") {
    databaseId ${FILE} defaultBranchRef { ${REF_RULES} }
  }`,
  shape: {
    defaultBranchRef: branch.nullable(),
    policyFile: maybeOid,
    maybeShared: z
      .object({ databaseId: z.number(), policyFile: maybeOid, defaultBranchRef: guard.nullable() })
      .or(z.literal(FORBIDDEN))
      .nullable(),
  },
};

/** Null for a repository with no commits. */
export function policySource(reply: z.output<z.ZodObject<typeof POLICY_SOURCE.shape>>): PolicySource | null {
  const { defaultBranchRef, policyFile, maybeShared: shared } = reply;
  if (!defaultBranchRef) return null;
  const own = { defaultBranch: defaultBranchRef, file: policyFile };
  if (shared === FORBIDDEN) return { ...own, shared: null, sharedForbidden: true };
  return {
    ...own,
    shared: shared && { id: shared.databaseId, file: shared.policyFile, guard: shared.defaultBranchRef },
  };
}

export async function readPolicySource(github: RepositoryConnection): Promise<PolicySource | null> {
  return policySource(await github.query(POLICY_SOURCE.fields, {}, z.object(POLICY_SOURCE.shape), POLICY_SOURCE.roots));
}

export interface RepositoryName {
  owner: string;
  repo: string;
}

const namedRepository = z.object({
  id: z.number(),
  name: z.string(),
  owner: z.object({ login: z.string() }),
  default_branch: z.string(),
});

export async function readRepositoryByName(
  github: Connection,
  named: RepositoryName,
): Promise<Omit<Repository, "installation"> & { defaultBranch: string }> {
  const { id, name, owner, default_branch } = await github.rest("GET /repos/{owner}/{repo}", named, namedRepository);
  return { id, name, owner: owner.login, defaultBranch: default_branch };
}

export interface Overview {
  /** Each open pull request's head, by its number. */
  heads: Map<number, Oid>;
  /** Those that merged lately, each with the id of its last reopening. */
  merged: { number: number; reopened: string | null }[];
  /** Null in a repository with no commits. */
  defaultBranch: string | null;
  /** The last push to any branch. */
  pushedAt: number | null;
  /** GitHub dispatches only a workflow that the default branch has. */
  hasWorkflows: boolean;
}

const MERGED = `merged: pullRequests(states: [MERGED], orderBy: { field: UPDATED_AT, direction: DESC }, first: 50, after: $later) {
  ${PAGE_INFO} nodes { number mergedAt updatedAt ${REOPENED} }
}`;

const OVERVIEW = `pushedAt defaultBranchRef { name } workflows: object(expression: "HEAD:${WORKFLOWS.slice(0, -1)}") { oid }
  pullRequests(states: [OPEN], first: 100, after: $after) { ${PAGE_INFO} nodes { number headRefOid } } ${MERGED}`;

const mergedPull = z.object({ number: z.number(), mergedAt: timestamp, updatedAt: timestamp, reopened: lastEventId });
const mergedPage = z.object({ merged: page(mergedPull) });

const overview = mergedPage.extend({
  pushedAt: timestamp.nullable(),
  defaultBranchRef: z.object({ name: z.string() }).nullable(),
  workflows: z.object({}).nullable(),
  pullRequests: page(z.object({ number: z.number(), headRefOid: Oid })),
});

/** What tells a sweep where to look, in one request for each hundred open pull requests or fifty merged `since`. */
export async function readOverview(github: RepositoryConnection, since = Number.POSITIVE_INFINITY): Promise<Overview> {
  const [pulls, last] = await github.queryPages(
    OVERVIEW,
    { "later: String": null },
    overview,
    (one) => one.pullRequests,
  );
  const { pushedAt, defaultBranchRef, workflows } = last;
  const merged = last.merged.nodes;
  for (let later = last.merged.next; later !== null && merged.every(({ updatedAt }) => updatedAt >= since); ) {
    const more = (await github.query(MERGED, { "later: String": later }, mergedPage)).merged;
    merged.push(...more.nodes);
    later = more.next;
  }
  return {
    heads: new Map(pulls.map(({ number, headRefOid }) => [number, headRefOid])),
    merged: merged.filter(({ mergedAt }) => mergedAt >= since),
    defaultBranch: defaultBranchRef?.name ?? null,
    pushedAt,
    hasWorkflows: workflows !== null,
  };
}
