import { setTimeout } from "node:timers/promises";
import { readStatus, type Status } from "../client/checks.ts";
import { UserError } from "../core/errors.ts";
import { DEFAULT_POLICY, POLICY_PATH } from "../core/policy/policy.ts";
import { REQUIRED_CHECK } from "../core/verdict/standing.ts";
import type { ReasonCode } from "../core/verdict/verdict.ts";
import { planRulesets, rulesetTargets } from "../install/plan-ruleset.ts";
import { GATE_RULESET } from "./marks.ts";
import { Declined } from "./requests.ts";
import { isOverCheck, type Pull, type Scratch } from "./scratch.ts";

/** One admin plays the agent and the approver. */
const POLICY = `# Written by countersign selftest.
govern: everyone
approvers:
  permission: admin
  exclude: []
`;

const PASSING = ["success", "neutral", "skipped"];
const REPLY_LENGTH = 400;
const CHANGE = "change.txt";
const [FIRST, SECOND] = ["Approved.\n", "Approved.!\n"];

export const STEPS = ["setup", "check", "approval", "mismatch", "rebase", "revoke", "merge"] as const;

/** The App or GitHub did not do what the gate rests on. */
export class StepFailed extends Error {}

/** Says what it saw at the end of each of `STEPS`. */
export async function* playStory(scratch: Scratch): AsyncGenerator<string> {
  const { appId } = scratch.client;
  const { defaultBranch } = scratch.site;
  await scratch.putFile(POLICY_PATH, POLICY);
  const bare = { defaultBranch, rulesets: [], queues: [], needsReview: false };
  const [ruleset] = planRulesets(rulesetTargets(DEFAULT_POLICY), bare, appId);
  await scratch.addRuleset({ ...ruleset, name: GATE_RULESET });
  yield `Wrote the policy, and the ruleset that \`protect\` would, which requires the check from App ${appId}.`;

  const base = await scratch.readCommit();
  let pull = await scratch.openPull("story", await scratch.commit("a change", [base], { [CHANGE]: FIRST }));
  const waiting = await expectUnapproved(scratch, pull, "approval-needed");
  yield `#${pull.number} waits for an approval. ${await expectRefusal(scratch, pull)}`;

  await approve(scratch, pull, waiting);
  yield `${waiting.lines.join(", ")} turned the check green.`;

  pull = await scratch.push(pull, await scratch.commit("one more byte", [pull.head], { [CHANGE]: SECOND }));
  const mismatched = await expectUnapproved(scratch, pull, "digest-mismatch");
  yield `One more byte failed the check. ${await expectRefusal(scratch, pull)}`;

  await approve(scratch, pull, mismatched);
  const other = await scratch.openPull("other", await scratch.commit("another change", [base], { "other.txt": FIRST }));
  await approve(scratch, other, await expectUnapproved(scratch, other, "approval-needed"));
  const moved = await scratch.readCommit(await expectMerge(scratch, other));
  if (!((await scratch.merge(pull, undefined, /^(behind|blocked)$/)) instanceof Declined))
    throw new StepFailed(`NOT ENFORCED: GitHub merged #${pull.number} while it was behind ${defaultBranch}.`);
  pull = await scratch.push(pull, await scratch.commit("the change, rebased", [moved], { [CHANGE]: SECOND }));
  const rebased = await expectCheck(scratch, pull, "authorized");
  if (rebased.digest !== mismatched.digest) throw new StepFailed("A clean rebase changed the digest.");
  yield `A new approval outlived a clean rebase onto the merge of #${other.number}, which GitHub insisted on.`;

  await comment(scratch, pull, "/revoke");
  const revoked = await expectCheck(scratch, pull, "approval-needed");
  yield `/revoke took the green away. ${await expectRefusal(scratch, pull)}`;

  await approve(scratch, pull, revoked);
  await expectMerge(scratch, pull);
  yield `Approved again, #${pull.number} merged, so it was the check that had held it.`;
}

async function comment({ client: { octokit, repository } }: Scratch, pull: Pull, body: string): Promise<void> {
  const { data } = await octokit.issues.createComment({ ...repository, issue_number: pull.number, body });
  if (data.performed_via_github_app) {
    throw new UserError(
      "This token is an app's that acts for you, and such a comment never approves. Use a personal token.",
    );
  }
}

async function approve(scratch: Scratch, pull: Pull, { lines }: Status): Promise<void> {
  if (lines.length === 0) throw new StepFailed(`The check on #${pull.number} gives no line with which to approve.`);
  await comment(scratch, pull, lines.join("\n"));
  await expectCheck(scratch, pull, "authorized");
}

/** Every run counts here, since a green that is replaced a moment later could have been merged. */
function expectUnapproved(scratch: Scratch, pull: Pull, reason: ReasonCode): Promise<Status> {
  return expectCheck(scratch, pull, reason, async () => {
    const runs = await listRuns(scratch, pull);
    const green = runs.find(({ app, conclusion }) => app === scratch.client.appId && PASSING.includes(conclusion));
    if (green)
      throw new StepFailed(
        `FALSE GREEN: the App concluded ${green.conclusion} on #${pull.number}, at a commit that nobody approved.`,
      );
  });
}

async function expectCheck(
  scratch: Scratch,
  pull: Pull,
  reason: ReasonCode,
  atEachLook?: () => Promise<void>,
): Promise<Status> {
  const wantsGreen = reason === "authorized";
  const holds = ({ head, verdict, reasons }: Status): boolean =>
    head === pull.head.sha &&
    reasons.includes(reason) &&
    (wantsGreen ? verdict === "success" : !PASSING.includes(verdict ?? ""));
  const look = (): Promise<Status> => readStatus(scratch.client, pull.number).finally(atEachLook);
  const status = await scratch.watch(`the check on #${pull.number} to say ${reason}`, look, holds);
  if (holds(status)) return status;

  const after = `after ${scratch.waiting.timeout / 1000} s`;
  if (status.verdict === null || status.head !== pull.head.sha)
    throw new StepFailed(await describeSilence(scratch, pull, after));
  const seen = `the check on #${pull.number} is still ${status.verdict} (${status.reasons.join(", ")}) ${after}, and not ${reason}`;
  if (!wantsGreen && status.state === "passed")
    throw new StepFailed(`FALSE GREEN: ${seen}. Look at the App's deliveries and its log.`);
  throw new StepFailed(`The App answers, but ${seen}. ${await describeReply(scratch, pull)}`);
}

/** The App says why it refuses a command, as it must where an organization's required policy rules the author out. */
async function describeReply({ client: { octokit, repository } }: Scratch, pull: Pull): Promise<string> {
  const comments = await octokit.paginate(octokit.issues.listComments, { ...repository, issue_number: pull.number });
  const command = comments.findLastIndex(({ body }) => body?.startsWith("/"));
  const reply = command === -1 ? null : comments.slice(command).find(({ user }) => user?.type === "Bot")?.body;
  const text = reply
    ?.replace(/<!--.*?-->/gs, "")
    .replace(/\s+/g, " ")
    .trim();
  return text ? `It replied: ${text.slice(0, REPLY_LENGTH)}` : "Read the check there.";
}

async function describeSilence(scratch: Scratch, pull: Pull, after: string): Promise<string> {
  const { appId, repository } = scratch.client;
  const other = (await listRuns(scratch, pull)).find(({ app }) => app !== appId);
  const advice = other
    ? `App ${other.app} has posted a check of that name. If that is yours, give --app-id ${other.app}.`
    : `It may not be installed here, not be running, or not get its webhooks: \`countersign doctor ${repository.owner}/${repository.repo}\` tells which.`;
  return `App ${appId} has given no verdict on #${pull.number} ${after}. ${advice}`;
}

/** Any app's, and also those that `readStatus` passes over because they hold no verdict. */
async function listRuns(
  { client: { octokit, repository } }: Scratch,
  pull: Pull,
): Promise<{ app?: number; conclusion: string }[]> {
  const query = {
    ...repository,
    ref: pull.head.sha,
    check_name: REQUIRED_CHECK,
    filter: "all",
    per_page: 100,
  } as const;
  const runs = await octokit.paginate(octokit.checks.listForRef, query);
  return runs.map(({ app, conclusion }) => ({ app: app?.id, conclusion: conclusion ?? "" }));
}

async function expectRefusal(scratch: Scratch, pull: Pull): Promise<string> {
  const outcome = await scratch.watchBriefly(
    "GitHub to name the check in its refusal",
    () => scratch.merge(pull, undefined, /^blocked$/),
    (seen) => !(seen instanceof Declined) || isOverCheck(seen),
  );
  if (!(outcome instanceof Declined)) {
    throw new StepFailed(
      `NOT ENFORCED: GitHub merged #${pull.number} while its check was not green. Check that your plan enforces rulesets here.`,
    );
  }
  if (isOverCheck(outcome)) return `GitHub refused the merge: ${outcome.said}.`;
  throw new StepFailed(`GitHub refused to merge #${pull.number}, but did not name the check: ${outcome.said}.`);
}

async function expectMerge(scratch: Scratch, pull: Pull): Promise<string> {
  let outcome = await scratch.merge(pull);
  if (!(outcome instanceof Declined)) return outcome;
  // A green that was posted in the same second as a red may be the one that does not count.
  if (isOverCheck(outcome)) {
    await setTimeout(Math.min(scratch.waiting.timeout, 1000));
    await comment(scratch, pull, "/countersign");
  }
  const merge = (): Promise<string | Declined> => scratch.merge(pull);
  outcome = await scratch.watch(`GitHub to merge #${pull.number}`, merge, (seen) => !(seen instanceof Declined));
  if (!(outcome instanceof Declined)) return outcome;
  throw new StepFailed(
    `GitHub refused to merge #${pull.number} although its check is green: ${outcome.said}. An organization's ruleset can do that.`,
  );
}
