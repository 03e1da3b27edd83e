import { z } from "zod";
import { Oid } from "../core/ids.ts";
import type { Commit, Comparison } from "./read-comparison.ts";
import { nodes, text } from "./shapes.ts";

const BRIEF = "oid tree { oid }";
const PERSON = "{ name email user { login databaseId } }";

/** For the base `Ref`, with the variable `$head`. It saves a request where the head is the one that was expected. */
export const COMPARISON_HINT = `
  hintComparison: compare(headRef: $head) {
    aheadBy baseTarget { ... on Commit { ${BRIEF} } }
    commits(first: 100) { nodes {
      ${BRIEF} message author ${PERSON} committer ${PERSON} parents(first: 3) { nodes { ${BRIEF} } }
    } }
  }`;

const brief = z.object({ oid: Oid, tree: z.object({ oid: Oid }) });
const person = z
  .object({ name: text, email: text, user: z.object({ login: z.string(), databaseId: z.number() }).nullable() })
  .transform(({ user, ...signed }) => ({
    ...signed,
    account: user && { id: user.databaseId, login: user.login, bot: false },
  }));

const bare = ({ oid, tree }: z.output<typeof brief>): Commit => ({
  id: oid,
  tree: tree.oid,
  parents: [],
  message: "",
  signatures: [],
});

/** GraphQL names no merge base. */
export type ListedCommits = Required<Omit<Comparison, "mergeBase">>;

/** Null unless the list is whole. */
export const comparisonHint = z
  .object({
    aheadBy: z.number(),
    baseTarget: brief,
    commits: nodes(
      brief.extend({
        message: text,
        author: person,
        committer: person,
        parents: nodes(brief).refine((list) => list.length < 3),
      }),
    ),
  })
  .transform(({ aheadBy, baseTarget, commits: listed }): ListedCommits | null => {
    const own = new Set(listed.map(({ oid }) => oid));
    const parents = listed.flatMap((commit) => commit.parents);
    const outside = new Map(parents.filter(({ oid }) => !own.has(oid)).map((one) => [one.oid, bare(one)]));
    const commits = listed.map(
      (one): Commit => ({
        ...bare(one),
        parents: one.parents.map(({ oid }) => oid),
        message: one.message,
        signatures: [one.author, one.committer],
      }),
    );
    const head = commits.find(({ id }) => !parents.some(({ oid }) => oid === id));
    if (own.size !== aheadBy || !head) return null;
    return { base: bare(baseTarget), head, commits, forkPoints: [...outside.values()] };
  })
  .nullable()
  .catch(null);
