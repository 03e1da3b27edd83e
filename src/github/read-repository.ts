import { z } from "zod";
import { SHARED_REPOSITORY } from "../core/github-site.ts";
import { Oid } from "../core/ids.ts";
import type { Branch, PolicySource } from "../core/policy/in-force.ts";
import { POLICY_PATH } from "../core/policy/policy.ts";
import type { RepositoryConnection } from "./connection.ts";
import { FORBIDDEN } from "./graphql-errors.ts";
import { GUARD, guard } from "./read-guard.ts";
import { PAGE_INFO, type Page, page } from "./shapes.ts";

export const BRANCH = "name target { oid }";

export const branch = z
  .object({ name: z.string(), target: z.object({ oid: Oid }) })
  .transform(({ name, target }): Branch => ({ name, tip: target.oid }));

const FILE = `policyFile: object(expression: "HEAD:${POLICY_PATH}") { oid }`;
const file = z
  .object({ oid: Oid })
  .nullable()
  .transform((object) => object?.oid ?? null);

/** Pass `fields` and `roots` to a query, and `shape` to its schema. */
export const POLICY_SOURCE = {
  fields: `defaultBranchRef { ${BRANCH} } ${FILE}`,
  roots: `maybeShared: repository(owner: $owner, name: "${SHARED_REPOSITORY}") {
    databaseId ${FILE} defaultBranchRef { ${GUARD} }
  }`,
  shape: {
    defaultBranchRef: branch.nullable(),
    policyFile: file,
    maybeShared: z
      .object({ databaseId: z.number(), policyFile: file, defaultBranchRef: guard.nullable() })
      .or(z.literal(FORBIDDEN))
      .nullable(),
  },
};

/** Null for a repository with no commits. */
export function policySource({
  defaultBranchRef,
  policyFile,
  maybeShared,
}: z.output<z.ZodObject<typeof POLICY_SOURCE.shape>>): PolicySource | null {
  if (!defaultBranchRef) return null;
  const own = { defaultBranch: defaultBranchRef, file: policyFile };
  if (maybeShared === FORBIDDEN) return { ...own, shared: null, sharedForbidden: true };
  const shared = maybeShared && {
    id: maybeShared.databaseId,
    file: maybeShared.policyFile,
    guard: maybeShared.defaultBranchRef,
  };
  return { ...own, shared };
}

export async function readPolicySource(github: RepositoryConnection): Promise<PolicySource | null> {
  return policySource(await github.query(POLICY_SOURCE.fields, {}, z.object(POLICY_SOURCE.shape), POLICY_SOURCE.roots));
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
