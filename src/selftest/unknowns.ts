import { Outage } from "../client/errors.ts";
import { GitHubError, UserError } from "../core/errors.ts";
import { POLICY_PATH } from "../core/policy/policy.ts";
import type { AsApp } from "./as-app.ts";
import { completedRun, sameSecond } from "./experiments/check-runs.ts";
import { dispatches } from "./experiments/dispatches.ts";
import { type Answer, Inconclusive, open } from "./experiments/experiment.ts";
import { commentByApp, editHistory, hugePull, mergeMethods, pushedFiles, treePath } from "./experiments/reading.ts";
import { rebaseMerges } from "./experiments/rebase-merges.ts";
import type { Scratch } from "./scratch.ts";

/** The experiments are on GitHub, so the App is to leave the admin's pull requests and runs alone. */
const POLICY = "# Written by countersign selftest.\ngovern: agents\n";

const EXPERIMENTS = [
  sameSecond,
  completedRun,
  rebaseMerges,
  editHistory,
  treePath,
  mergeMethods,
  pushedFiles,
  commentByApp,
  dispatches,
  hugePull,
];

/** The rest of the threat model's unknowns, and why no experiment here settles each. */
const OUT_OF_REACH = {
  "Do check runs and edits count towards the 500 requests an hour that create content?":
    "Finding out would use up that limit, and could stop the App in your other repositories for an hour.",
  "Who can press a check's button?": "No API presses one.",
  "How does REST spell a name that is not UTF-8?": "The API takes names as Unicode, so only git can push one.",
  "Can a private fork be read through its base?": "It takes a second repository, under another account.",
  "Do comments become visible in the order of their ids?": "It is a race, and any number of trials could miss it.",
  "How does the timeline name Copilot's code review?": "It takes a Copilot licence, and spends a review.",
  "What does an IP allow list keep from the App?": "It takes an organization that has one.",
};

export interface Finding extends Answer {
  question: string;
}

/** The default branch must have no ruleset. An experiment that GitHub turns down leaves its questions open. */
export async function* settleUnknowns(scratch: Scratch, app: AsApp | null): AsyncGenerator<Finding> {
  await scratch.putFile(POLICY_PATH, POLICY);
  const lab = { scratch, app, start: await scratch.readCommit() };
  for (const experiment of EXPERIMENTS) {
    const left = [...experiment.questions];
    try {
      for await (const answer of experiment.run(lab)) yield { question: left.shift() as string, ...answer };
    } catch (error) {
      const isRefusal = error instanceof UserError && error.cause instanceof GitHubError && !(error instanceof Outage);
      if (!isRefusal && !(error instanceof Inconclusive)) throw error;
      for (const question of left) yield { question, ...open(error.message) };
    }
  }
  for (const [question, why] of Object.entries(OUT_OF_REACH)) yield { question, ...open(why) };
}
