import type { Account } from "../core/ids.ts";
import type { EventOf } from "../core/ledger/events.ts";
import { hasKey } from "../core/policy/agents.ts";
import type { Exclusion } from "../core/policy/approver.ts";
import { POLICY_PATH, type Policy } from "../core/policy/policy.ts";
import type { Command, Comment, Refusal } from "../core/thread/command.ts";
import {
  commandName,
  isNativeApproval,
  MAX_ALLOWED_PATTERNS,
  MAX_PENDING,
  SETTLED_MINUTES,
} from "../core/thread/command.ts";
import { MAX_HANDOVERS } from "../core/thread/hand-over.ts";
import type { CommentResult, News, Reply } from "../core/thread/result.ts";
import { code, exact, fence, inWords, list, paragraphs, who } from "./markdown.ts";
import { renderRepeatBar } from "./render-call.ts";
import { renderChoices, renderFate } from "./render-execution.ts";
import { type Names, renderNeeds, renderProblems, renderReasons } from "./render-reason.ts";
import { SIGNATURE_FAULTS, signingCommand, UNSIGNED } from "./render-signing.ts";

type Posted = Comment & { thread: number };
type Refused = CommentResult["refused"][number];

/** Gives the lines that would approve a proposal. */
type LinesOf = (proposal: string) => string[];

export const HELP = [
  "| Command | Effect |",
  "|---|---|",
  "| `/approve DIGEST@REVISION` | Approves exactly those changes. The check prints the line |",
  "| `/approve` | The same, if the pull request has only ever had one digest and one revision |",
  "| `/approve DIGEST@REVISION session` | Also lets a call repeat in its agent's session, where the check offers that |",
  "| `/approve cancel` | Withdraws your approval |",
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

const SELF_SIGNED = "With `approvers: { self: signed }` in the policy, your signature would count by itself.";

const NOT_IN_A_REVIEW =
  "GitHub does not say whether an app wrote a review, so a review lets nothing through unless the policy says `approvers: { reviews: true }`.";

const MERGED = "this pull request is merged, so that came too late. To undo the change, revert it.";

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
  "near-miss",
  "undelivered",
  "unsettled",
  "layer",
  "allows-nothing",
  "no-repeat",
];

/** The answer to a comment, or null for a reaction. */
export function renderResponse(
  comment: Posted,
  result: CommentResult,
  policy: Policy,
  names: Names,
  linesOf: LinesOf,
): string | null {
  const { by } = comment;
  const refusals = result.refused.length > 0 && renderRefusals(comment, result.refused, policy, linesOf);
  return paragraphs(refusals, ...new Set(result.replies.map((reply) => renderReply(by, reply, policy, names)))) || null;
}

function renderReply(to: Account, reply: Reply, policy: Policy, names: Names): string {
  return inWords(reply, "kind", {
    help: HELP,
    offer: ({ text }) => text,
    choices: ({ choices }) => renderChoices(choices),
    postponed: `@${to.login}, this pull request is closed. If it is reopened and governed, and you are among its approvers, your denial counts.`,
    "too-late": `@${to.login}, ${MERGED}`,
    missing: ({ verdict, lines }) =>
      paragraphs(
        `@${to.login}, your approval is recorded, and is not enough yet.`,
        renderReasons(verdict.reasons.filter((one) => one.code !== "approval-needed" || one.uncounted.length > 0)),
        renderNeeds(verdict.shortfalls, policy, names),
        lines.length > 0 && paragraphs("To allow that too, comment:", fence(lines)),
      ),
    "on-its-way":
      "An approved dispatch was already on its way. This counts only if the App has not sent it yet. If its comment links a run, cancel that run.",
    // An `/approve` or `/allow` from someone who is ruled out does nothing until a second says the same.
    half: ({ why }) =>
      paragraphs(
        `@${to.login}, ${RULED_OUT[why]}, so your word does not count by itself. Someone else has to do it, or a second person who is ruled out has to comment the same: two of you count as one, if one is an admin.`,
        hasKey(to, policy) ? SELF_SIGNED : why !== "requester" && SOLO,
      ),
  });
}

function renderRefusals({ by: to, since, thread }: Posted, all: Refused[], policy: Policy, linesOf: LinesOf): string {
  const refused = all.map(({ command, ...rest }) => ({ ...rest, given: command, command: commandName(command) }));
  const retry = refused.findLast(({ command, refusal: { cause } }) =>
    command === "allow" ? cause === "review" : ["approve", "waive"].includes(command) && NEEDS_LINE.includes(cause),
  );
  const approving = retry?.proposal ? linesOf(retry.proposal) : [];
  const waive = `/waive ${retry?.given.name === "waive" ? retry.given.obligation : "OBLIGATION"}`;
  const lines =
    retry?.command === "waive" ? approving.slice(-1).map((line) => line.replace("/approve", waive)) : approving;
  // A mention could set an agent to work, and a person needs one to notice.
  const name = to.bot ? `\`${to.login}\`` : `@${to.login}`;
  const causes = refused.map(({ given, refusal }) => describe(given, refusal, policy, since !== undefined));
  const unsigned = all.findLast(({ refusal: { cause } }) => cause === "unsigned" || cause === "bad-signature");
  const signs = unsigned ?? (lines.length > 0 && hasKey(to, policy) && retry && { command: retry.given });
  return paragraphs(
    `${name}, ${paragraphs(...new Set(causes))}`,
    signs
      ? paragraphs("To sign it, run:", fence([signingCommand(thread, lineToSign(signs.command))]))
      : lines.length > 0 && paragraphs(`To ${retry?.command} it as it stands, read it and comment:`, fence(lines)),
  );
}

/** Whoever wrote the refused line may have been an agent, so none of its text is offered for signing. */
function lineToSign(command: Command): string | undefined {
  if (command.name === "revoke") return command.login ? "/revoke LOGIN" : "/revoke";
  const lines = { allow: "/allow PATTERN", accept: "/accept DRAFT @AGENT", waive: "/waive OBLIGATION DIGEST@REVISION" };
  return lines[command.name as keyof typeof lines];
}

function describe(command: Command, refusal: Refusal, policy: Policy, pressed: boolean): string {
  const name = pressed ? "your press of the check's button" : `\`/${commandName(command)}\``;
  const why = explain(command, refusal, policy);
  if (command.name === "near-miss")
    return `${why} ${command.misplaced ? `${name} has to start its line.` : `Did you mean ${name}?`}`;
  return isNativeApproval(command) ? `your Approve review does not count here: ${why}` : `${name} was refused: ${why}`;
}

function explain(command: Command, refusal: Refusal, { approvers, floor }: Policy): string {
  const native = isNativeApproval(command);
  return inWords(refusal, "cause", {
    permission: floor
      ? `it needs a place among the approvers of the organization's required policy ${command.name === "accept" ? "and" : "or"} of this repository's. Ask a maintainer.`
      : `it needs ${approvers.permission ? `${approvers.permission} permission on this repository, or ` : ""}a place among the policy's approvers. Ask a maintainer.`,
    author: `${RULED_OUT.author}. Someone else has to do it. ${SOLO}`,
    pusher: `${RULED_OUT.pusher}. Someone else has to do it. ${SOLO}`,
    agent: "a bot or an agent is never an approver. Ask a maintainer.",
    app: "an app wrote this comment for you, and an app is never an approver. Comment yourself.",
    review: native ? NOT_IN_A_REVIEW : `${NOT_IN_A_REVIEW} Write it in a comment.`,
    undelivered: "GitHub has not told the App which commit you approved.",
    unsettled: `the changes, the session or the contract were less than ${SETTLED_MINUTES} minutes old, so they may not be what you read.`,
    layer: "this would also land the layers below it, which GitHub's diff leaves out. The check links the whole diff.",
    "allows-nothing":
      "some of this needs permission that no criterion gives, and a review allows nothing. The check says what and why.",
    unsigned: UNSIGNED,
    "bad-signature": ({ fault }) => SIGNATURE_FAULTS[fault],
    "near-miss": "that is no command, so nothing was done.",
    merged: MERGED,
    requester: `${RULED_OUT.requester}.`,
    critical: "this proposal is CRITICAL, so an approval has to name its digest.",
    spent: "that proposal has been used or has ended. An approval is good for one run, so propose it again.",
    "not-yours": "only the process that proposed it can claim it.",
    "not-claimant": `only the account that won a claim can say how it ended, and only of the last ${MAX_HANDOVERS} claims.`,
    reported: "the outcome of that claim is already recorded.",
    "no-repeat": ({ bar }) => `${renderRepeatBar(bar)}, so nothing was approved.`,
    unauthorized: "that is not authorized now. Its check says why.",
    "too-many-proposals": `at most ${MAX_PENDING} proposals can wait in one thread. Use another issue.`,
    "not-an-issue": "it works on an issue, not on a pull request.",
    "no-proposal": "there is no proposal on this issue. Comment on the pull request.",
    "too-many-patterns": `one proposal takes at most ${MAX_ALLOWED_PATTERNS} patterns. Allow whole folders.`,
    "too-large": ({ problem }) => `the proposal could not be judged then: there were ${problem}.`,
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
    unpublished: `the ${native ? "review" : "comment"} was written before this digest was published.`,
    "unknown-digest": "no digest published here starts with those digits.",
    ambiguous: "those digits are ambiguous: more than one digest published here starts with them.",
    "stale-digest": `the changes are no longer the ones ${native ? "in the commit that you approved" : "with that digest"}.`,
    "stale-revision": "that revision is not the one in force.",
    malformed: ({ problem }) => `${problem}.`,
    "cannot-propose": ({ problem }) => `${code(problem)}.`,
    "bad-block": ({ problems, proposed }) =>
      `${proposed ? "your block" : "the issue's text"} gives no draft.\n\n${renderProblems(problems)}`,
    "unknown-obligation": ({ ids }) =>
      `there is no such obligation. This contract has ${ids.length > 0 ? list(ids.map(code)) : "none"}.`,
    "open-obligations": ({ ids }) =>
      `${list(ids.map(code))} must first be proved or waived, on every pull request that works under this objective and on at least one.`,
    "unknown-agent": ({ login, rebound }) =>
      rebound
        ? `this repository's policy lists accounts as ${code(login)}, and to the organization's required policy that name means none of them. Name the account by its login.`
        : `${code(login)} is no agent in the policy, no bot, and nobody with write permission. Name the account that opens the pull requests.`,
    "nothing-to-revoke":
      command.name === "revoke" && command.grantsOnly
        ? command.reduced
          ? "there is no such approval to withdraw. To lift a denial, write it in a shorter comment."
          : "you have no approval to withdraw. To lift a denial of yours, comment `/revoke`."
        : "there is no such approval or denial to withdraw.",
  });
}

const RECORDED = "The ledger records this as a bypass.";

/** A comment that answers nobody. */
export function renderNews(news: News, repositoryUrl: string): string {
  return inWords(news, "kind", {
    uncounted: ({ to }) =>
      `@${to.login}, what you granted in a review no longer counts. ${NOT_IN_A_REVIEW} Comment the lines that the check prints.`,
    suspended: ({ offer, unsigned }) =>
      paragraphs(
        "### Countersign: objective suspended",
        `${unsigned ? "Whoever accepted it has a key in the policy, and did not sign with that" : "This issue, or the comment that accepted it, has changed"}. Proposals that work under it fail until it is accepted again.`,
        offer &&
          "This draft is read from the issue. To keep a scope that an agent proposed, have it propose that again.",
        offer,
      ),
    "ref-moved": ({ ref, lines }) =>
      paragraphs(
        `${exact(ref)} moved after this was proposed, so nothing was dispatched and the approval is void (\`digest-mismatch\`). To approve the new commit, read it and comment:`,
        fence(lines),
        "If the branch is busy, put a tag on the commit and `/dispatch` with `ref=` that tag.",
      ),
    "bypassed-merge": ({ merged: { by, commit, binding }, base, verdict }) =>
      paragraphs(
        "### ❌ Countersign: this merge went round the gate",
        `${by ? who(by) : "Someone"} merged it into ${exact(base)} as ${commit} without authority. The verdict at that moment:`,
        renderReasons(verdict.reasons),
        binding && `What was merged has the digest \`${binding.digest}\`.`,
        `${RECORDED} An approval cannot be given afterwards: read what landed, and revert it if it should not have.`,
      ),
    withdrawn: ({ event: { commit, run, binding }, verdict }) =>
      paragraphs(
        `### ❌ Countersign: this ${commit ? "merge" : "run"} had lost its authority`,
        `The App has only now learned how things stood when \`${binding.digest}\` ${commit ? `was merged as ${commit}` : "was let run"}:`,
        renderReasons(verdict.reasons),
        `${RECORDED} ${run ? `The App cancels [run ${run}](${repositoryUrl}/actions/runs/${run}) if it is still going. ` : ""}Read what it did, and undo that if it should not have.`,
      ),
    "bypassed-run"({ by, fate, digest, problem }) {
      const detail = digest
        ? `Its digest is \`${digest}\`.`
        : problem
          ? `It cannot be proposed: ${code(problem)}.`
          : "GitHub did not tell its inputs, so it has no digest. Propose it with `/dispatch`.";
      return paragraphs(
        "### ❌ Countersign: a dispatch went round the gate",
        `${who(by)} started it. ${renderFate(fate, repositoryUrl)} ${detail}`,
      );
    },
  });
}

export function renderBypassedPush(push: Extract<EventOf<"bypassed">, { how: "push" }>): string {
  const { by, branch, before, after, forced } = push;
  return paragraphs(
    "### ❌ Countersign: a push went round the gate",
    `${who(by)} ${forced ? "force-pushed" : "pushed"} ${after} straight to ${exact(branch)}` +
      `${before ? `, which was at ${before}` : ""}.`,
    `${RECORDED} Read what landed, and take this agent off the list of those who may bypass the branch's rules.`,
  );
}

export function renderCrowded(limit: number): string {
  return `This issue has more than ${limit.toLocaleString("en-US")} comments, which is more than the App reads. It obeys no command here, and runs nothing that was proposed here. Go on in a new issue. If this one is an objective, closing it ends that.`;
}
