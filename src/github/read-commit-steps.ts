import { z } from "zod";
import { GitHubError } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";
import { queryObjects } from "./read-objects.ts";
import { nodes } from "./shapes.ts";

const A_REQUEST = 100;
const FIELDS = "{ ... on Commit { tree { oid } parents(first: 2) { nodes { tree { oid } } } } }";

const withTree = z.object({ tree: z.object({ oid: Oid }) });
const commit = withTree.extend({ parents: nodes(withTree) });

/** For each of these commits but the merges, its parent's tree and its own. */
export async function readCommitSteps(github: RepositoryConnection, ids: Oid[]): Promise<Map<Oid, [Oid | null, Oid]>> {
  const steps = new Map<Oid, [Oid | null, Oid]>();
  for (let start = 0; start < ids.length; start += A_REQUEST) {
    const some = ids.slice(start, start + A_REQUEST);
    const found = await queryObjects(github, some, FIELDS, commit);
    for (const [index, id] of some.entries()) {
      const one = found[index];
      if (!one) throw new GitHubError(`GitHub did not give the commit ${id}`);
      if (one.parents.length < 2) steps.set(id, [one.parents[0]?.tree.oid ?? null, one.tree.oid]);
    }
  }
  return steps;
}
