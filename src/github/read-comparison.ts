import { z } from "zod";
import { GitHubError, TooLarge, unless } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import type { Signature } from "../core/policy/agents.ts";
import type { RepositoryConnection } from "./connection.ts";
import { restAccount, text } from "./shapes.ts";

export const MAX_COMMITS = 10_000;
const PAGE = 100;

export interface Commit {
  id: Oid;
  tree: Oid;
  parents: Oid[];
  message: string;
  signatures: Signature[];
}

export interface Comparison {
  base: Commit;
  /** One merge base. GitHub names only one even where there are several. */
  mergeBase: Commit;
  head: Commit;
  /** The commits that the head has and the base lacks. */
  commits: Commit[];
  /** The base's commits that those build on. Given only where all are known to lead to the merge base. */
  forkPoints?: Commit[];
}

const ref = z.object({ sha: Oid }).transform(({ sha }) => sha);
const person = z.object({ name: text, email: text }).nullable();
const gitFields = z.object({ tree: ref, message: text, author: person, committer: person });
// GitHub gives `{}` as well as null for an address that it cannot match to an account.
const account = z.union([
  restAccount,
  z
    .object({})
    .nullable()
    .transform(() => null),
]);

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
  if (first.total_commits > limit) throw new TooLarge(limit, "commits");
  const commits = new Map(first.commits.map((one) => [one.id, one]));
  for (let page = 2; (page - 1) * PAGE < first.total_commits; page++) {
    for (const one of (await readPage(github, base, head, PAGE, page)).commits) commits.set(one.id, one);
  }
  if (commits.size === first.total_commits - 1) {
    const oldest = await findOldest(github, base, head, commits);
    if (oldest) commits.set(oldest.id, oldest);
  }
  const headCommit = commits.get(head) ?? first.merge_base_commit;
  if (commits.size !== first.total_commits || headCommit.id !== head) {
    throw new GitHubError("GitHub's comparison left commits out");
  }
  return {
    base: first.base_commit,
    mergeBase: first.merge_base_commit,
    head: headCommit,
    commits: [...commits.values()],
  };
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
