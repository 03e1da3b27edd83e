import type { Account } from "../core/ids.ts";
import type { Exclusion } from "../core/policy/approver.ts";
import { POLICY_PATH, type Policy } from "../core/policy/policy.ts";
import type { Command, Comment, Refusal } from "../core/thread/command.ts";
import { commandName } from "../core/thread/obey.ts";
import type { CommentResult, Reply } from "../core/thread/result.ts";
import { code, fence, list, paragraphs } from "./markdown.ts";
import { ON_ITS_WAY, renderChoices } from "./render-execution.ts";
import { renderProblems } from "./render-reason.ts";

type Refused = Pick<CommentResult["refused"][number], "refusal" | "proposal"> & { command: string; given: Command };

export const HELP = [
  "| Command | Effect |",
  "|---|---|",
  "| `/approve DIGEST@REVISION` | Approves exactly those changes. The check prints the line |",
  "| `/approve` | The same, if the pull request has only ever had one digest and one revision |",
  "| `/approve cancel` | Withdraws your approval, as Request changes does |",
  "| `/deny [reason]` | Blocks the pull request until you approve or revoke |",
  "| `/revoke [LOGIN]` | Withdraws your approval or denial. An admin can name someone else's |",
  "| `/allow PATTERN…` | Adds a criterion for those paths to this pull request's contract |",
  "| `/waive OBLIGATION DIGEST@REVISION` | Lets your word stand in for a check that has to succeed |",
  "| `/objective`, `/accept DRAFT @AGENT`, `/complete` | On an issue: drafts a contract, accepts that draft, finishes it |",
  "| `/dispatch WORKFLOW [ref=REF] [NAME=VALUE…]` | Proposes a workflow dispatch, which runs once when it is approved |",
  "| `/countersign [help]` | Re-evaluates now, or lists the commands |",
].join("\n");

const RULED_OUT: Record<Exclusion, string> = {
  author: "you are the author, and the author is not an approver",
  pusher: "you pushed changes to this pull request, and a pusher is not an approver",
  requester: "you asked for this work, and the policy wants a second person to approve it",
};

const SOLO = `If you maintain this repository alone, set \`approvers: { exclude: [] }\` in \`${POLICY_PATH}\`. The cost: an agent that holds your token can then approve too.`;

export const NOT_IN_A_REVIEW =
  "GitHub does not say whether an app wrote a review, so a review's body lets nothing through unless the policy says `approvers: { reviews: true }`.";

/** Causes that a new comment with the current line overcomes. */
const NEEDS_LINE: Refusal["cause"][] = [
  "review",
  "several",
  "bare",
  "unpublished",
  "unknown-digest",
  "ambiguous",
  "stale-digest",
  "stale-revision",
  "edited",
  "malformed",
  "critical",
];

/** The answer to a comment, or null for a reaction. `linesOf` gives the lines that would approve a proposal. */
export function renderResponse(
  { by, implied }: Comment,
  { refused, replies }: CommentResult,
  policy: Policy,
  linesOf: (proposal: string) => string[],
): string | null {
  const named = refused.map(({ command, ...rest }) => ({ ...rest, given: command, command: commandName(command) }));
  const texts = replies.map((reply) => renderReply(by, reply));
  return (
    paragraphs(named.length > 0 && !implied && renderRefusals(by, named, policy, linesOf), ...new Set(texts)) || null
  );
}

function renderReply(to: Account, reply: Reply): string {
  if (reply.kind === "offer") return reply.text;
  if (reply.kind === "half") return renderHalf(to, reply.why);
  if (reply.kind === "choices") return renderChoices(reply.choices);
  if (reply.kind === "postponed")
    return `@${to.login}, this pull request is closed. If it is reopened and governed, and you are among its approvers, your denial counts.`;
  return reply.kind === "help" ? HELP : ON_ITS_WAY;
}

function renderRefusals(
  to: Account,
  refused: Refused[],
  policy: Policy,
  linesOf: (proposal: string) => string[],
): string {
  const retry = refused.findLast(
    ({ command, refusal }) =>
      (["approve", "waive"].includes(command) && NEEDS_LINE.includes(refusal.cause)) ||
      (command === "allow" && refusal.cause === "review"),
  );
  const approving = retry?.proposal ? linesOf(retry.proposal) : [];
  const waive = `/waive ${retry?.given.name === "waive" ? retry.given.obligation : "OBLIGATION"}`;
  const lines =
    retry?.command === "waive" ? approving.slice(-1).map((line) => line.replace("/approve", waive)) : approving;
  // A mention could set an agent to work, and a person needs one to notice.
  const name = to.bot ? `\`${to.login}\`` : `@${to.login}`;
  const causes = refused.map((one) => `\`/${one.command}\` was refused: ${explain(one, policy)}`);
  return paragraphs(
    `${name}, ${paragraphs(...new Set(causes))}`,
    lines.length > 0 && paragraphs(`To ${retry?.command} it as it stands, read it again and comment:`, fence(lines)),
  );
}

/** For an `/approve` or `/allow` from someone who is ruled out, which does nothing until a second says the same. */
function renderHalf(to: Account, why: Exclusion): string {
  return paragraphs(
    `@${to.login}, ${RULED_OUT[why]}, so your word does not count by itself. Someone else has to do it, or a second person who is ruled out has to comment the same: two of you count as one, if one is an admin.`,
    why !== "requester" && SOLO,
  );
}

/** The causes that are always told in the same words. */
const CAUSES = {
  agent: "a bot or an agent is never an approver. Ask a maintainer.",
  app: "an app wrote this comment for you, and an app is never an approver. Comment yourself.",
  review: `${NOT_IN_A_REVIEW} Write it in a comment.`,
  requester: `${RULED_OUT.requester}.`,
  critical: "this proposal is CRITICAL, so an approval has to name its digest.",
  spent: "that proposal has been used or has ended. An approval is good for one run, so propose it again.",
  "not-yours": "only the process that proposed it can claim it.",
  unauthorized: "that is not authorized now. Its check says why.",
  "too-many-proposals": "this thread has too many open proposals. Use another issue.",
  "not-an-issue": "it works on an issue, not on a pull request.",
  "no-proposal": "there is no proposal on this issue. Comment on the pull request.",
  "too-many-patterns": "this contract has too many patterns already. Allow whole folders.",
  "no-draft": "no such draft had been shown here, or its comment has been changed.",
  "stale-draft": "that is not the draft of this issue as it stands now.",
  "no-objective": "this issue has no objective in force. Comment `/objective` for a draft.",
  "issue-closed": "this issue is closed. Reopen it first.",
  write: "it needs write permission on this repository. Ask a maintainer.",
  admin: "only an admin can revoke for someone else.",
  "not-governed": "this pull request is not governed, since no agent had a hand in it. Use an ordinary review.",
  closed: "this pull request is closed. Reopen it first.",
  "no-digest": "there is no digest to approve. The check says why.",
  edited: "the comment was edited or deleted, and an edit never grants. Write a new comment.",
  superseded: "a later command has already taken its place.",
  bare: "this has had more than one digest or revision, so an approval has to name the one that you read.",
  several: "more than one proposal waits in this thread, so an approval has to name the one that it means.",
  unpublished: "the comment was written before this digest was published.",
  "unknown-digest": "no digest published here starts with those digits.",
  ambiguous: "those digits are ambiguous: more than one digest published here starts with them.",
  "stale-digest": "the changes are no longer the ones with that digest.",
  "stale-revision": "that revision is not the one in force.",
};

function explain({ command, refusal }: Refused, policy: Policy): string {
  switch (refusal.cause) {
    case "permission":
      return `it needs ${policy.approvers.permission ? `${policy.approvers.permission} permission on this repository, or ` : ""}a place among the policy's approvers. Ask a maintainer.`;
    case "cannot-propose":
      return `${code(refusal.problem)}.`;
    case "unknown-obligation":
      return `there is no such obligation. ${refusal.ids.length > 0 ? `This contract has ${list(refusal.ids.map(code))}` : "This contract has none"}.`;
    case "open-obligations":
      return `${list(refusal.ids.map(code))} must first be proved or waived, on every pull request that works under this objective and on at least one.`;
    case "unknown-agent":
      return `${code(refusal.login)} is no agent in the policy, no bot, and nobody with write permission. Name the account that opens the pull requests.`;
    case "bad-block":
      return `the issue's text gives no draft.\n\n${renderProblems(refusal.problems)}`;
    case "author":
    case "pusher":
      return `${RULED_OUT[refusal.cause]}. Someone else has to do it. ${SOLO}`;
    case "nothing-to-revoke":
      return command === "approve cancel"
        ? "you have no approval to withdraw. To lift a denial of yours, comment `/revoke`."
        : "there is no such approval or denial to withdraw.";
    case "malformed":
      return `${refusal.problem}.`;
    default:
      return CAUSES[refusal.cause];
  }
}
