import { type Change, pathBytes } from "../core/action/pull-request-action.ts";
import { digest } from "../core/digest.ts";
import type { Oid } from "../core/ids.ts";
import type { ReasonCode } from "../core/verdict/verdict.ts";
import { readAction } from "../git/read-action.ts";
import type { Clone } from "../sandbox/script/clone.ts";
import type { Cast } from "../sandbox/script/create-cast.ts";
import type { Files } from "../sandbox/script/fast-import-commit.ts";
import type { Check } from "../sandbox/script/read-check.ts";
import type { MergedBranch } from "./list-merged-branches.ts";

export const REPLAY_BASES = "replay/*";

export type Replay =
  | { result: "right"; digest: string; files: number }
  | { result: "skipped"; why: string }
  | { result: "wrong"; why: string };

/** Proposes a merged branch as the agent, approves it, pushes one byte, and judges the check after each step. */
export async function replayBranch(cast: Cast, { merge, base, heads }: MergedBranch): Promise<Replay> {
  const { agent, reviewer, maintainer, clone } = cast;
  const [head] = heads;
  if (!head || heads.length > 1) return skipped("an octopus merge");
  const mergeBases = await clone.mergeBases(base, head);
  if (mergeBases.length === 0) return skipped("no history in common with its base");
  if (mergeBases.includes(head)) return skipped("no commits beyond its base");

  const [target, branch] = [REPLAY_BASES.replace("*", merge), `agent-${merge}`];
  await maintainer.setBranch(target, base);
  await agent.setBranch(branch, head);
  const pull = await agent.open(branch, { base: target });
  const digestByCli = async (commit: Oid): Promise<string> => digest(await readAction(clone.dir, base, commit, target));
  try {
    const opened = await pull.check();
    if (mergeBases.length > 1) {
      return misjudged("opened", opened, "failure", "ambiguous-merge-base") ?? refused("ambiguous-merge-base");
    }
    const action = await readAction(clone.dir, base, head, target);
    const proposed = digest(action);
    if (opened.reasons.includes("rebase-needed")) {
      return misjudged("opened", opened, "failure", "rebase-needed", proposed) ?? refused("rebase-needed");
    }
    // A branch that deletes a file or edits a workflow waits as a failure, until the same paste has allowed that too.
    const waiting = opened.reasons.includes("no-criterion") ? "failure" : "action_required";
    const notWaiting = misjudged("opened", opened, waiting, "approval-needed", proposed);
    if (notWaiting) return notWaiting;

    await reviewer.approve(pull);
    const notApproved = misjudged("approved", await pull.check(), "success", "authorized", proposed);
    if (notApproved) return notApproved;

    const pushed = await digestByCli(await agent.push(branch, await oneMoreByte(clone, action.changes)));
    const notRed = misjudged("after the push", await pull.check(), "failure", "digest-mismatch", pushed);
    return notRed ?? { result: "right", digest: proposed, files: action.changes.length };
  } finally {
    // One commit can have been merged twice, and open pull requests with one head share a verdict.
    await agent.close(pull);
  }
}

function misjudged(when: string, check: Check, conclusion: string, reason: ReasonCode, byCli?: string): Replay | null {
  if (check.conclusion !== conclusion || !check.reasons.includes(reason)) {
    const said = `${check.conclusion} (${check.reasons.join(", ")})`;
    return { result: "wrong", why: `${when}: the check says ${said}, not ${conclusion} (${reason})` };
  }
  if (byCli && check.digest !== byCli) {
    return { result: "wrong", why: `${when}: the App's digest is ${check.digest} and the CLI's is ${byCli}` };
  }
  return null;
}

function skipped(why: string): Replay {
  return { result: "skipped", why };
}

function refused(reason: ReasonCode): Replay {
  return skipped(`the App refuses it as ${reason}`);
}

/** Appends a byte to a file that the branch wrote, or adds a file of one byte if it wrote none. */
async function oneMoreByte(clone: Clone, changes: Change[]): Promise<Files> {
  const change = changes.find(({ after }) => after?.mode.startsWith("100"));
  if (!change?.after) return { "countersign-replay": "\n" };
  const content = Buffer.concat([await clone.blob(change.after.oid), Buffer.from("\n")]);
  return [[pathBytes(change), { mode: change.after.mode, content }]];
}
