import { statSync } from "node:fs";
import { z } from "zod";
import { type Change, pathBytes } from "../core/action/pull-request-action.ts";
import { digest } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import type { ReasonCode } from "../core/verdict/verdict.ts";
import { readAction } from "../git/read-action.ts";
import { runGit } from "../git/run-git.ts";
import type { Clone } from "../sandbox/script/clone.ts";
import type { Cast } from "../sandbox/script/create-cast.ts";
import type { Files } from "../sandbox/script/fast-import-commit.ts";
import type { Check } from "../sandbox/script/read-check.ts";
import { paint } from "./narrator.ts";

const SUBJECT_WIDTH = 44;

/** Replays branches until `count` of them have been judged right or wrong. One that is skipped does not count. */
export async function replayBranches(
  cast: Cast,
  branches: MergedBranch[],
  count: number,
  print: (line: string) => void,
): Promise<{ right: number; wrong: number }> {
  print("Each merged branch is proposed by an agent, approved by a reviewer, then changed by one byte.\n");
  await cast.maintainer.push("main", { ".github/countersign.yml": `branches: [main, "${REPLAY_BASES}"]\n` });
  // These branches landed as merge commits, so what a rebase merge would have made of them is beside the point.
  await cast.maintainer.send("PATCH", "", { allow_rebase_merge: false });

  const totals = { right: 0, wrong: 0, skipped: 0 };
  const skips = new Map<string, number>();
  for (const branch of branches) {
    if (totals.right + totals.wrong === count) break;
    const replay = await replayBranch(cast, branch).catch(
      (error: Error): Replay => ({ result: "wrong", why: error.message }),
    );
    totals[replay.result]++;
    if (replay.result === "skipped") skips.set(replay.why, (skips.get(replay.why) ?? 0) + 1);
    print(`${branch.merge.slice(0, 8)}  ${column(branch.subject)}  ${describe(replay)}`);
  }

  print(`\nLooked at ${totals.right + totals.wrong + totals.skipped} of ${branches.length} merges, newest first.`);
  print(`  ${totals.right} went from waiting to approved to red, with the App's digest equal to the CLI's`);
  print(`  ${totals.wrong} gave a wrong result`);
  for (const [why, times] of skips) print(`  ${times} skipped: ${why}`);
  return totals;
}

function describe(replay: Replay): string {
  if (replay.result !== "right")
    return replay.result === "wrong" ? paint("red", `WRONG ${replay.why}`) : paint("dim", `skipped: ${replay.why}`);
  const turns = [paint("yellow", "waiting"), paint("green", "approved"), paint("red", "red")].join(" → ");
  return `${turns}  ${replay.digest.slice(0, 16)}  ${replay.files} ${replay.files === 1 ? "file" : "files"}`;
}

/** A subject is someone else's text, so it gets no chance to send the terminal a control sequence. */
function column(subject: string): string {
  const letters = [...subject.replace(/[\p{Cc}\p{Cf}]/gu, " ")];
  const shown = letters.length > SUBJECT_WIDTH ? [...letters.slice(0, SUBJECT_WIDTH - 1), "…"] : letters;
  return shown.join("").padEnd(SUBJECT_WIDTH);
}

const REPLAY_BASES = "replay/*";

export type Replay = { result: "right"; digest: string; files: number } | { result: "skipped" | "wrong"; why: string };

/** Proposes a merged branch as the agent, approves it, pushes one byte, and throws if the check is wrong after any step. */
async function replayBranch(cast: Cast, { merge, base, heads }: MergedBranch): Promise<Replay> {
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
      requireVerdict("opened", opened, "failure", "ambiguous-merge-base");
      return refused("ambiguous-merge-base");
    }
    const action = await readAction(clone.dir, base, head, target);
    const proposed = digest(action);
    if (opened.reasons.includes("rebase-needed")) {
      requireVerdict("opened", opened, "failure", "rebase-needed", proposed);
      return refused("rebase-needed");
    }
    requireVerdict("opened", opened, "action_required", "approval-needed", proposed);

    await reviewer.approve(pull);
    requireVerdict("approved", await pull.check(), "success", "authorized", proposed);

    const pushed = await digestByCli(await agent.push(branch, await oneMoreByte(clone, action.changes)));
    requireVerdict("after the push", await pull.check(), "failure", "digest-mismatch", pushed);
    return { result: "right", digest: proposed, files: action.changes.length };
  } finally {
    // One commit can have been merged twice, and open pull requests with one head share a verdict.
    await agent.close(pull);
  }
}

function requireVerdict(when: string, check: Check, conclusion: string, reason: ReasonCode, byCli?: string): void {
  if (check.conclusion !== conclusion || !check.reasons.includes(reason)) {
    const said = `${check.conclusion} (${check.reasons.join(", ")})`;
    throw new Error(`${when}: the check says ${said}, not ${conclusion} (${reason})`);
  }
  if (byCli && check.digest !== byCli) {
    throw new Error(`${when}: the App's digest is ${check.digest} and the CLI's is ${byCli}`);
  }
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
