import { UserError } from "../core/errors.ts";
import { runGit } from "./run-git.ts";

/** The branch that a pull request would target: `given`, or else the one that `base` names, less any remote. */
export async function targetBranch(cwd: string, base: string, given?: string): Promise<string> {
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
