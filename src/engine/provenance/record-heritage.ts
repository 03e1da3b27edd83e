import type { Landed } from "../../core/action/landed.ts";
import type { Account } from "../../core/ids.ts";
import { heritage } from "../../core/provenance/governance.ts";
import { readComparison } from "../../github/read-comparison.ts";
import { savePushedCommits } from "../../store/pushed-commits.ts";
import type { Passage } from "../threads/advance.ts";
import { unlessUnreadable } from "./heads.ts";
import { wakeHolders } from "./unclaimed-commits.ts";

/** A merge puts an agent's bytes in new commits, which can go on into another pull request. */
export async function recordHeritage(
  { pass, live, hearing }: Passage,
  merge: Landed & { by: Account | null; at: number },
): Promise<void> {
  const { github, repository } = pass.gate;
  const { method, onto, commit, at } = merge;
  const inherits = heritage(hearing.proposal.provenance?.traces ?? [], pass.inForce.policy, merge);
  if (inherits.length === 0 || method === "fast-forward") return;
  const several = method === "rebase" && live.base !== live.defaultBranch.name;
  const copies = several ? await unlessUnreadable(readComparison(github, onto, commit)) : null;
  const commits = copies?.commits.map(({ id }) => id) ?? [commit];
  pass.write(async (db, now) => {
    await savePushedCommits(db, repository, { before: onto, after: commit, by: null, at, inherits }, commits);
    await wakeHolders(db, repository, commits, now);
  });
}
