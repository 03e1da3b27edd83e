import { z } from "zod";
import { type CommitNode, type CommitRange, MAX_COMMITS } from "../changes/object-source.ts";
import { GitHubError, TooLarge, unless } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import type { Signature } from "../core/policy/agents.ts";
import type { RepositoryConnection } from "./connection.ts";
import { nodes, restAccount, text } from "./shapes.ts";

const PAGE = 100;
const MAX_MESSAGES = 32 * 1024 * 1024;

export interface Commit extends CommitNode {
  message: string;
  signatures: Signature[];
}

/** GitHub names only one merge base, even where there are several. */
export type Comparison = CommitRange<Commit>;

const ref = z.object({ sha: Oid }).transform(({ sha }) => sha);
const person = z.object({ name: text, email: text }).nullable();
const gitFields = z.object({ tree: ref, message: text, author: person, committer: person });
// GitHub gives `{}` as well as null for an address that it cannot match to an account.
const unmatched = z.object({}).nullable();
const account = restAccount.or(unmatched.transform(() => null));

const commit = z
  .object({ sha: Oid, parents: z.array(ref), commit: gitFields, author: account, committer: account })
  .transform(
    ({ sha, parents, commit: { tree, message, ...people }, ...accounts }): Commit => ({
      id: sha,
      tree,
      parents,
      message,
      signatures: (["author", "committer"] as const).map((role) => ({
        name: people[role]?.name ?? "",
        email: people[role]?.email ?? "",
        account: accounts[role],
      })),
    }),
  );

const comparison = z.object({
  base_commit: commit,
  merge_base_commit: commit,
  total_commits: z.number(),
  commits: z.array(commit),
});

type ComparisonPage = z.output<typeof comparison>;

function readPage(
  github: RepositoryConnection,
  base: Oid,
  head: Oid,
  size: number,
  page: number,
): Promise<ComparisonPage> {
  const parameters = { basehead: `${base}...${head}`, per_page: size, page };
  return github.rest("GET /repos/{owner}/{repo}/compare/{basehead}", parameters, comparison);
}

export async function readComparison(
  github: RepositoryConnection,
  base: Oid,
  head: Oid,
  limit = MAX_COMMITS,
): Promise<Comparison> {
  const first =
    (await unless([422, 500, 502, 504], readPage(github, base, head, PAGE, 1))) ??
    (await readAroundFirstPage(github, base, head));
  const { total_commits: total, merge_base_commit: mergeBase } = first;
  if (total > limit) throw new TooLarge(limit, "commits");
  const commits = new Map(first.commits.map((one) => [one.id, one]));
  for (let page = 2; (page - 1) * PAGE < total; page++) {
    for (const one of (await readPage(github, base, head, PAGE, page)).commits) commits.set(one.id, one);
    if ([...commits.values()].reduce((sum, { message }) => sum + message.length, 0) > MAX_MESSAGES)
      throw new TooLarge(MAX_MESSAGES, "characters in commit messages");
  }
  if (commits.size === total - 1) {
    const oldest = await findOldest(github, base, head, commits);
    if (oldest) commits.set(oldest.id, oldest);
  }
  const headCommit = commits.get(head) ?? mergeBase;
  if (commits.size !== total || headCommit.id !== head) throw new GitHubError("GitHub's comparison left commits out");
  return { base: first.base_commit, mergeBase, head: headCommit, commits: [...commits.values()] };
}

/**
 * Only a first page carries the diff, and a big diff fails every time. Second pages of 1, 2, 4… commits reach all but
 * the oldest commit without one.
 */
async function readAroundFirstPage(github: RepositoryConnection, base: Oid, head: Oid): Promise<ComparisonPage> {
  const found = await readPage(github, base, head, 1, 2);
  for (let size = 2; size < Math.min(found.total_commits, PAGE); size *= 2) {
    found.commits.push(...(await readPage(github, base, head, size, 2)).commits);
  }
  return found;
}

async function findOldest(
  github: RepositoryConnection,
  base: Oid,
  head: Oid,
  listed: Map<Oid, Commit>,
): Promise<Commit | null> {
  for (const id of new Set([head, ...[...listed.values()].flatMap(({ parents }) => parents)])) {
    if (listed.has(id)) continue;
    // With the commit as its base, a comparison describes it and tells whether the branch already has it.
    const { base_commit, merge_base_commit } = await readPage(github, id, base, 1, 2);
    if (merge_base_commit.id !== id) return base_commit;
  }
  return null;
}

/** The commit `ancestor`, if it is an ancestor of `descendant`. */
export async function readAncestor(
  github: RepositoryConnection,
  ancestor: Oid,
  descendant: Oid,
): Promise<Commit | null> {
  const page = await unless([404], readPage(github, ancestor, descendant, 1, 2));
  return page?.merge_base_commit.id === ancestor ? page.merge_base_commit : null;
}

/** A merge base of the two, or null if they share no history. A second page comes without the diff. */
export async function readForkPoint(github: RepositoryConnection, base: Oid, head: Oid): Promise<Oid | null> {
  return (await unless([404], readPage(github, base, head, 1, 2)))?.merge_base_commit.id ?? null;
}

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
const hintedPerson = z
  .object({ name: text, email: text, user: z.object({ login: z.string(), databaseId: z.number() }).nullable() })
  .transform(({ user, ...signed }) => ({
    ...signed,
    account: user && { id: user.databaseId, login: user.login, bot: false },
  }));
const fewParents = nodes(brief).refine((list) => list.length < 3);
const hintedCommit = brief.extend({
  message: text,
  author: hintedPerson,
  committer: hintedPerson,
  parents: fewParents,
});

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
  .object({ aheadBy: z.number(), baseTarget: brief, commits: nodes(hintedCommit) })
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

/** An earlier merge base, and fork points that were shown to be its ancestors. That stays true for good. */
export interface Ancestry {
  mergeBase: Oid | null;
  forkPoints?: Oid[];
}

/**
 * The merge base is the fork point that descends from all the others. This finds it with one request at most, or gives
 * null.
 */
export async function findMergeBase(
  github: RepositoryConnection,
  listed: ListedCommits,
  known: Ancestry | null,
): Promise<Comparison | null> {
  const { base, forkPoints } = listed;
  const earlier = forkPoints.find(({ id }) => id === known?.mergeBase);
  const behind = new Set(earlier && known?.forkPoints);
  const [later, ...others] = forkPoints.filter((point) => point !== earlier && !behind.has(point.id));
  let mergeBase: Commit | undefined = forkPoints.find(({ id }) => id === base.id);
  if (!mergeBase && others.length === 0) {
    if (!earlier || !later) mergeBase = earlier ?? later;
    else if (await readAncestor(github, earlier.id, later.id)) mergeBase = later;
  }
  return mergeBase ? { ...listed, mergeBase } : null;
}
