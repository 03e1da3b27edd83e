import { statSync } from "node:fs";
import { z } from "zod";
import { UserError } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import { runGit } from "../git/run-git.ts";

export interface MergedBranch {
  merge: Oid;
  subject: string;
  base: Oid;
  /** More than one for an octopus merge. */
  heads: Oid[];
}

/** The merges in the history of HEAD, newest first. Only reads the repository. */
export async function listMergedBranches(gitDir: string): Promise<MergedBranch[]> {
  const advice = "Give --from the path of a clone.";
  if (!statSync(gitDir, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`${gitDir} is not a folder. ${advice}`);
  }
  const { status, stderr, lines } = await runGit(gitDir, ["rev-parse", "--is-shallow-repository"], [128]);
  if (stderr.includes("not a git repository")) throw new UserError(`${gitDir} is not a git repository. ${advice}`);
  if (status !== 0) throw new UserError(`git cannot open ${gitDir}: ${stderr.trim()}`);
  if (lines[0] === "true") {
    throw new UserError(`${gitDir} is a shallow clone, which lacks merge bases. Run \`git fetch --unshallow\` in it.`);
  }

  const format = ["--no-commit-header", "--format=%H %P%x00%s"];
  const merges = await runGit(gitDir, ["rev-list", "--merges", "--ignore-missing", ...format, "HEAD", "--"]);
  if (merges.lines.length === 0) {
    throw new UserError(
      `${gitDir} has no merge commits in the history of HEAD, and a squashed or rebased branch leaves nothing ` +
        "to replay. Choose a repository that merges its branches.",
    );
  }
  return merges.lines.map((line) => {
    const [ids = "", subject = ""] = line.split("\0");
    const [merge, base, ...heads] = z.tuple([Oid, Oid], Oid).parse(ids.split(" "));
    return { merge, subject, base, heads };
  });
}
