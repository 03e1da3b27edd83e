import { readDifference, type TreeDifference } from "../changes/diff-trees.ts";
import { type PullRequestAction, pullRequestAction } from "../core/action/pull-request-action.ts";
import { UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { requireRepository } from "./clone.ts";
import { type CloneObjects, withObjects } from "./clone-objects.ts";
import { runGit } from "./run-git.ts";

/** A pull request that is not on GitHub: from the commit `head` into the branch `target`, whose tip is `base`. */
export interface LocalPullRequest {
  base: Oid;
  head: Oid;
  target: string;
}

export class AmbiguousMergeBase extends UserError {}

/** The action of a pull request from `head` into `base`, read offline from the clone around `cwd`. */
export async function readAction(cwd: string, base: string, head: string, target?: string): Promise<PullRequestAction> {
  const pull = await resolvePullRequest(cwd, base, head, target);
  const { changes } = await withObjects(cwd, (objects) => readProposed(objects, pull));
  return pullRequestAction(pull.target, changes);
}

export async function resolvePullRequest(
  cwd: string,
  base: string,
  head: string,
  target?: string,
): Promise<LocalPullRequest> {
  await requireRepository(cwd);
  return {
    base: await resolveCommit(cwd, base),
    head: await resolveCommit(cwd, head),
    target: await targetBranch(cwd, base, target),
  };
}

/** The difference that the digest covers. This needs none of the commits in between. */
export async function readProposed(objects: CloneObjects, { base, head }: LocalPullRequest): Promise<TreeDifference> {
  const bases = await objects.history.mergeBases(base, head);
  if (bases.length > 1) {
    throw new AmbiguousMergeBase(
      `ambiguous-merge-base: BASE and HEAD have ${bases.length} merge bases (${bases.join(", ")}), ` +
        "and the difference from any one of them can hide a change. Merge BASE into HEAD, or rebase onto it.",
    );
  }
  const { reader } = objects;
  return readDifference(objects, { mergeBase: await reader.commit(bases[0]), head: await reader.commit(head) });
}

export async function resolveCommit(cwd: string, revision: string): Promise<Oid> {
  const name = JSON.stringify(revision);
  if (revision.startsWith("-")) throw new UserError(`${name} looks like an option. Name a branch, a tag or a commit.`);
  const { status, lines, stderr } = await runGit(cwd, ["rev-parse", "--verify", `${revision}^{commit}`], [1, 128]);
  // Git would prefer the tag, so whoever can push a tag called "main" could choose the base.
  if (/^warning: refname .* is ambiguous/m.test(stderr)) {
    throw new UserError(`${name} names more than one ref. Write it in full, starting with refs/heads/ or the like.`);
  }
  const [oid = ""] = lines;
  if (status !== 0 || !/^[0-9a-f]{40}$/.test(oid)) {
    throw new UserError(`${name} does not name one commit in this clone. Check the spelling, or fetch it first.`);
  }
  return oid as Oid;
}

/** The branch that a pull request would target: `given`, or else the one that `base` names, less any remote. */
async function targetBranch(cwd: string, base: string, given?: string): Promise<string> {
  if (given !== undefined) {
    const branch = given.replace(/^refs\/heads\//, "");
    const { status } = await runGit(cwd, ["check-ref-format", `refs/heads/${branch}`], [1]);
    if (status !== 0) throw new UserError(`${JSON.stringify(given)} is not a valid branch name. Check --target.`);
    return branch;
  }

  const [ref = ""] = (await runGit(cwd, ["rev-parse", "--verify", "--symbolic-full-name", base])).lines;
  if (ref.startsWith("refs/heads/")) return ref.slice("refs/heads/".length);

  const tracking = /^refs\/remotes\/([^/]+)\/.+/.exec(ref);
  if (tracking) {
    // A remote's name may hold slashes, so only the list of remotes says where the branch's name starts.
    const [remote = tracking[1]] = (await runGit(cwd, ["remote"])).lines
      .filter((name) => ref.startsWith(`refs/remotes/${name}/`))
      .sort((a, b) => b.length - a.length);
    const branch = ref.slice(`refs/remotes/${remote}/`.length);
    if (branch !== "HEAD") return branch;
  }
  throw new UserError(
    `${JSON.stringify(base)} is not a branch, and the digest covers the branch that a pull request targets. ` +
      "Name that branch with --target, as in --target main.",
  );
}
