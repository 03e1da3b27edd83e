import { z } from "zod";
import { WORKFLOWS } from "../core/action/workflow.ts";
import { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";
import { PAGE_INFO, page, timestamp } from "./shapes.ts";

export interface Overview {
  /** Each open pull request's head, by its number. */
  heads: Map<number, Oid>;
  /** Null in a repository with no commits. */
  defaultBranch: string | null;
  /** The last push to any branch. */
  pushedAt: number | null;
  /** GitHub dispatches only a workflow that the default branch has. */
  hasWorkflows: boolean;
}

const FIELDS = `pushedAt defaultBranchRef { name } workflows: object(expression: "HEAD:${WORKFLOWS.slice(0, -1)}") { oid }
  pullRequests(states: [OPEN], first: 100, after: $after) { ${PAGE_INFO} nodes { number headRefOid } }`;

const schema = z.object({
  pushedAt: timestamp.nullable(),
  defaultBranchRef: z.object({ name: z.string() }).nullable(),
  workflows: z.object({}).nullable(),
  pullRequests: page(z.object({ number: z.number(), headRefOid: Oid })),
});

/** What tells a sweep where to look, in one request for each hundred open pull requests. */
export async function readOverview(github: RepositoryConnection): Promise<Overview> {
  const heads = new Map<number, Oid>();
  for (let after: string | null = null; ; ) {
    const found: z.output<typeof schema> = await github.query(FIELDS, { "after: String": after }, schema);
    const { pushedAt, defaultBranchRef, workflows, pullRequests } = found;
    for (const { number, headRefOid } of pullRequests.nodes) heads.set(number, headRefOid);
    after = pullRequests.next;
    if (after === null)
      return { heads, defaultBranch: defaultBranchRef?.name ?? null, pushedAt, hasWorkflows: workflows !== null };
  }
}
