import { diffTrees } from "../../dist/changes/diff-trees.js";
import { pullRequestAction } from "../../dist/core/action/pull-request-action.js";
import { listMergedBranches } from "../../dist/demo/replay-branches.js";
import { withObjects } from "../../dist/git/clone-objects.js";
import { runGit } from "../../dist/git/run-git.js";

/**
 * For each merge whose base had moved and that git makes without a conflict, the branch's action before and after
 * Update branch. Git writes the merged trees into `clone`.
 */
export async function* cleanUpdates(clone) {
  const { lines: commits } = await runGit(clone, ["rev-list", "--no-commit-header", "--format=%H %T", "HEAD"]);
  const trees = new Map(commits.map((line) => line.split(" ")));
  for (const { merge, base, heads } of await listMergedBranches(clone)) {
    if (heads.length > 1) continue;
    const [head] = heads;
    const { lines: forks } = await runGit(clone, ["merge-base", "--all", base, head], [1]);
    if (forks.length !== 1 || [base, head].includes(forks[0])) continue;
    const { status, lines } = await runGit(clone, ["merge-tree", "--write-tree", head, base], [1]);
    if (status !== 0) continue;
    const [earlier, later] = await withObjects(clone, async (objects) => {
      const differences = await diffTrees(objects, [
        [trees.get(forks[0]), trees.get(head)],
        [trees.get(base), lines[0]],
      ]);
      return differences.map(({ changes }) => pullRequestAction("main", changes));
    });
    const onto = { id: base, tree: trees.get(base) };
    yield { merge, onto, earlier, later };
  }
}
