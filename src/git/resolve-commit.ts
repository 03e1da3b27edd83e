import { UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { runGit } from "./run-git.ts";

export async function resolveCommit(cwd: string, revision: string): Promise<Oid> {
  const name = JSON.stringify(revision);
  if (revision.startsWith("-")) {
    throw new UserError(`${name} looks like an option. Name a branch, a tag or a commit.`);
  }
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
