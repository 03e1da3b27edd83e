import type { Cast } from "../sandbox/script/create-cast.ts";
import type { MergedBranch } from "./list-merged-branches.ts";
import { paint } from "./paint.ts";
import { REPLAY_BASES, type Replay, replayBranch } from "./replay-branch.ts";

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
  switch (replay.result) {
    case "right": {
      const turns = [paint("yellow", "waiting"), paint("green", "approved"), paint("red", "red")].join(" → ");
      return `${turns}  ${replay.digest.slice(0, 16)}  ${replay.files} ${replay.files === 1 ? "file" : "files"}`;
    }
    case "skipped":
      return paint("dim", `skipped: ${replay.why}`);
    case "wrong":
      return paint("red", `WRONG ${replay.why}`);
  }
}

/** A subject is someone else's text, so it gets no chance to send the terminal a control sequence. */
function column(subject: string): string {
  const letters = [...subject.replace(/[\p{Cc}\p{Cf}]/gu, " ")];
  const shown = letters.length > SUBJECT_WIDTH ? [...letters.slice(0, SUBJECT_WIDTH - 1), "…"] : letters;
  return shown.join("").padEnd(SUBJECT_WIDTH);
}
