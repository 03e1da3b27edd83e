import { UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { runGit } from "./run-git.ts";

/** The one merge base of two commits, as a full clone would have it. */
export async function mergeBase(cwd: string, base: Oid, head: Oid): Promise<Oid> {
  const bases = (await runGit(cwd, ["merge-base", "--all", base, head], [1])).lines as Oid[];
  const only = bases.length === 1 ? bases[0] : undefined;
  if (only === base || only === head) return only;

  // History that is cut off below a sole merge base cannot hold a better one. A cut anywhere else can.
  if (await isCutOff(cwd, only ? [`${base}...${head}`] : [base, head])) {
    throw new UserError(
      "This clone is shallow, and the history that it lacks could hold the merge base. Run `git fetch --unshallow`.",
    );
  }
  if (only) return only;
  if (bases.length === 0) {
    throw new UserError("BASE and HEAD share no history, so they have no merge base. Rebase HEAD onto BASE.");
  }
  throw new UserError(
    `ambiguous-merge-base: BASE and HEAD have ${bases.length} merge bases (${bases.join(", ")}), ` +
      "and the difference from any one of them can hide a change. Merge BASE into HEAD, or rebase onto it.",
  );
}

async function isCutOff(cwd: string, range: string[]): Promise<boolean> {
  const [shallow] = (await runGit(cwd, ["rev-parse", "--is-shallow-repository"])).lines;
  if (shallow !== "true") return false;
  for (const root of (await runGit(cwd, ["rev-list", "--max-parents=0", ...range, "--"])).lines) {
    const [, afterTree] = (await runGit(cwd, ["cat-file", "commit", root])).lines;
    if (afterTree?.startsWith("parent ")) return true;
  }
  return false;
}
