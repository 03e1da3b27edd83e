import type { Commit } from "./commit.ts";
import type { GitRepository } from "./git-repository.ts";
import { divergence, mergeBase } from "./history.ts";

export interface RebaseStep {
  commit: Commit;
  tree: string;
}

/** The tree that merging two commits gives, or nothing if they conflict. */
export async function mergedTree(git: GitRepository, ours: string, theirs: string): Promise<string | undefined> {
  const base = await mergeBase(git, ours, theirs);
  if (base === undefined) return undefined;
  if (base === ours || base === theirs) return (await git.commit(base === ours ? theirs : ours)).tree;
  return mergeWithGit(git, ours, theirs);
}

/** The tree that `base` has with the changes of `head` since it left `upstream`, or nothing if they conflict. */
export async function pickedTree(
  git: GitRepository,
  base: string,
  head: string,
  upstream: string,
): Promise<string | undefined> {
  const start = await git.commit((await mergeBase(git, upstream, head)) ?? upstream);
  return pick(git, await git.commit(head), start.tree, (await git.commit(base)).tree);
}

/** Replays `upstream..head` onto `base`, without merge commits and those that end up empty. Nothing on a conflict. */
export function rebaseSteps(
  git: GitRepository,
  base: string,
  head: string,
  upstream = base,
  dropsKnownPatches = false,
): Promise<RebaseStep[] | undefined> {
  return git.remember(`rebase ${base} ${head} ${upstream} ${dropsKnownPatches}`, async () => {
    const known = dropsKnownPatches ? await git.lines(["cherry", upstream, head]) : [];
    const steps: RebaseStep[] = [];
    let onto = (await git.commit(base)).tree;
    for (const oid of (await divergence(git, upstream, head)).ahead) {
      const commit = await git.commit(oid);
      const [parent, ...otherParents] = commit.parents;
      if (otherParents.length > 0 || known.includes(`- ${oid}`)) continue;
      const parentTree = parent ? (await git.commit(parent)).tree : git.emptyTree();
      const tree = await pick(git, commit, parentTree, onto);
      if (tree === undefined) return undefined;
      if (tree !== onto) steps.push({ commit, tree });
      onto = tree;
    }
    return steps;
  });
}

async function pick(git: GitRepository, commit: Commit, parentTree: string, onto: string): Promise<string | undefined> {
  if (parentTree === onto) return commit.tree;
  if (parentTree === commit.tree) return onto;
  // Before git 2.40, merge-tree cannot be told its base, so both sides get a throwaway parent that holds it.
  const parents = [git.writeCommit({ ...commit, tree: parentTree, parents: [] })];
  return mergeWithGit(
    git,
    git.writeCommit({ ...commit, tree: onto, parents }),
    git.writeCommit({ ...commit, parents }),
  );
}

function mergeWithGit(git: GitRepository, ours: string, theirs: string): Promise<string | undefined> {
  return git.remember(`merge ${ours} ${theirs}`, async () => {
    const { code, stdout } = await git.run(["merge-tree", "--write-tree", ours, theirs], { accept: [1, 128, 129] });
    if (code > 1) throw new Error("git merge-tree --write-tree failed. The sandbox needs git 2.38 or later to merge.");
    return code === 0 ? stdout.toString("latin1", 0, 40) : undefined;
  });
}
