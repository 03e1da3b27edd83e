import { existingPaths, filesIn, pathsEndingIn } from "../../changes/find-paths.ts";
import { inTurns } from "../../changes/turns.ts";
import { jobsOnPullRequests } from "../../core/action/check-names.ts";
import { WORKFLOWS } from "../../core/action/workflow.ts";
import type { DefaultBranch } from "../../core/draft/mention.ts";
import { GitHubError, unless } from "../../core/errors.ts";
import type { Oid } from "../../core/ids.ts";
import { lookup } from "../lookups.ts";
import type { Ports } from "../ports.ts";

const MAX_WORKFLOWS = 100;

/** Answers a draft's questions about the default branch, which an empty repository lacks. Nothing is read until it asks. */
export function defaultBranchLookups(
  { github, objects }: Pick<Ports, "github" | "objects">,
  tip: Oid | undefined,
): DefaultBranch {
  if (!tip) return { existing: () => [], endingIn: () => new Map(), jobs: () => [] };
  const { trees } = objects;
  const root = lookup(async () => {
    const [tree] = await github.readObjectIds([`${tip}:`]);
    if (!tree) throw new GitHubError(`GitHub did not give the tree of ${tip}`);
    return tree;
  }).load;
  return {
    existing: lookup(
      async (paths) =>
        (paths.length > 0 && (await unless(["too-large"], existingPaths(trees, await root(), paths)))) || [],
    ),
    endingIn: lookup(async (names) => unless(["too-large"], pathsEndingIn(trees, await root(), names))),
    jobs: lookup(async () => {
      const files = (await unless(["too-large"], filesIn(trees, await root(), WORKFLOWS))) ?? [];
      const paths = files.filter((path) => /\.ya?ml$/.test(path)).slice(0, MAX_WORKFLOWS);
      const texts = await github.readWorkflowTexts(tip, paths);
      return inTurns(jobsOnPullRequests(paths.map((path, index) => [path, texts[index] ?? ""])));
    }),
  };
}
