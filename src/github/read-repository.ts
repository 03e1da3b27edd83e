import { z } from "zod";
import { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";
import { PAGE_INFO, type Page, page } from "./shapes.ts";

export interface Branch {
  name: string;
  tip: Oid;
}

export const BRANCH = "name target { oid }";

export const branch = z
  .object({ name: z.string(), target: z.object({ oid: Oid }) })
  .transform(({ name, target }): Branch => ({ name, tip: target.oid }));

/** Null for a repository with no commits. */
export async function readDefaultBranch(github: RepositoryConnection): Promise<Branch | null> {
  const schema = z.object({ defaultBranchRef: branch.nullable() });
  return (await github.query(`defaultBranchRef { ${BRANCH} }`, {}, schema)).defaultBranchRef;
}

export async function readOpenPullRequests(github: RepositoryConnection): Promise<number[]> {
  const numbers: number[] = [];
  let after: string | null = null;
  do {
    const { pullRequests }: { pullRequests: Page<{ number: number }> } = await github.query(
      `pullRequests(states: [OPEN], first: 100, after: $after) { ${PAGE_INFO} nodes { number } }`,
      { "after: String": after },
      z.object({ pullRequests: page(z.object({ number: z.number() })) }),
    );
    numbers.push(...pullRequests.nodes.map(({ number }) => number));
    after = pullRequests.next;
  } while (after !== null);
  return numbers;
}
