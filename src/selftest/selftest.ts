/**
 * `countersign selftest`. `survey.ts` refuses a repository that holds other work, and removes what an earlier run left,
 * so a run never resumes: it starts again. `story.ts` tests the App and the ruleset, and `unknowns.ts` tests GitHub.
 */

import type { Target } from "../client/connect.ts";
import { UserError } from "../core/errors.ts";
import { POLICY_PATH } from "../core/policy/policy.ts";
import { printable } from "../core/printable.ts";
import { AsApp } from "./as-app.ts";
import { BRANCHES, WORKFLOW } from "./marks.ts";
import { connectPatiently, type Waiting } from "./requests.ts";
import { Scratch } from "./scratch.ts";
import { playStory, STEPS, StepFailed } from "./story.ts";
import { readSite, survey, tidy } from "./survey.ts";
import { settleUnknowns } from "./unknowns.ts";

const EXIT = { passed: 0, stopped: 1, failed: 2 } as const;

const UNTRIED =
  "Like the App, this selftest was written against a stand-in and has not met github.com, so a failure may be its own.";

export interface SelftestOptions extends Waiting {
  target: Target;
  /** The App's, if it is at hand. */
  privateKey: string | null;
  version: string;
  /** Throws unless the user agrees. */
  confirm(plan: string): Promise<void>;
  /** Takes each line of the result, as soon as it is known. */
  print(line: string): void;
}

/** Gives the exit code. It throws only before it has written anything. */
export async function runSelftest(options: SelftestOptions): Promise<number> {
  const { target, privateKey } = options;
  const client = connectPatiently(target, options);
  const site = await readSite(client);
  await survey(client, site);
  const app = privateKey ? await AsApp.on(target, privateKey, options) : null;
  await options.confirm(describePlan(target, site.defaultBranch, app !== null));

  const print = (line = ""): void => options.print(printable(line));
  // In a fence, nothing that GitHub or the App said becomes Markdown where this is pasted.
  print("```text");
  print(`countersign selftest ${options.version}, Node ${process.version}, ${process.platform} ${process.arch}`);
  print(`GitHub: ${new URL(target.api).host}${site.serverVersion ? `, Enterprise Server ${site.serverVersion}` : ""}`);
  print(`Repository: ${nameOf(target)}. App: ${target.appId}, ${app ? "with" : "without"} its key.`);
  print(`Started: ${new Date().toISOString()}`);
  print(UNTRIED);
  print();
  const [outcome, summary] = await play(new Scratch(client, site, options), app, print);
  print();
  print(`Result: ${outcome}. ${summary}`);
  print("```");
  return EXIT[outcome];
}

async function play(
  scratch: Scratch,
  app: AsApp | null,
  print: (line?: string) => void,
): Promise<[keyof typeof EXIT, string]> {
  const { client, site } = scratch;
  const steps: string[] = [...STEPS];
  const printStep = (status: string, text: string): void =>
    print(`${status.padEnd(9)}${steps.shift()?.padEnd(10)}${text}`.trimEnd());
  const count = { settled: 0, unsafe: 0, open: 0 };
  try {
    await tidy(client, site);
    for await (const seen of playStory(scratch)) printStep("ok", seen);
    await tidy(client, site);
    print();
    for await (const { status, question, text } of settleUnknowns(scratch, app)) {
      count[status]++;
      print(`${(status === "unsafe" ? "UNSAFE" : status).padEnd(9)}${question} ${text}`);
    }
    await tidy(client, site);
  } catch (error) {
    if (!(error instanceof StepFailed || error instanceof UserError)) throw error;
    if (error instanceof StepFailed) printStep("FAILED", error.message);
    while (steps.length > 0) printStep("not run", "");
    if (error instanceof StepFailed)
      return ["failed", "What it made is still there for you to look at, and the next run clears it."];
    return [count.unsafe > 0 ? "failed" : "stopped", `${error.message} It is safe to run this again.`];
  }
  const totals = `${count.settled + count.unsafe} unknowns were settled, and ${count.open} stay open.`;
  if (count.unsafe > 0)
    return ["failed", `The story passed, but the App does not allow for what is marked UNSAFE. ${totals}`];
  return ["passed", `The story passed. ${totals}`];
}

function describePlan(target: Target, defaultBranch: string, hasKey: boolean): string {
  const asApp = hasKey
    ? "With the App's key it posts check runs and a comment there, and reads that repository's webhooks."
    : "The App's key is not set here, so the experiments that need it are left out.";
  return `In ${nameOf(target)} on ${new URL(target.api).host}, the selftest will create:

  - commits on ${printable(defaultBranch)}, with ${POLICY_PATH}, the workflow ${WORKFLOW} and files under selftest/
  - up to 2 rulesets, 7 pull requests and 2 issues, and branches under ${BRANCHES}
  - 2 runs of that workflow, which no runner takes

It comments and merges as you. ${asApp}
It removes its rulesets and branches and closes what it opened, also that of an earlier run. The commits stay.
${UNTRIED}
`;
}

function nameOf({ repository }: Target): string {
  return `${repository.owner}/${repository.repo}`;
}
