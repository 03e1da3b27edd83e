/** What a check asks of the person who reads it. */

import type { Account } from "../core/ids.ts";
import { BUILT_IN, patternsOf } from "../core/policy/built-in-risk.ts";
import { originOfClass } from "../core/policy/origin.ts";
import type { Policy } from "../core/policy/policy.ts";
import { approversOf } from "../core/thread/follow-up.ts";
import type { Decision } from "../core/thread/result.ts";
import type { Proposal } from "../core/thread/state.ts";
import type { Assessment, Item } from "../core/verdict/assess.ts";
import { type NextStep, NO_STEP, printReference } from "../core/verdict/next-step.ts";
import { buttonOf } from "../core/verdict/standing.ts";
import type { Conclusion, Reason } from "../core/verdict/verdict.ts";
import { code, count, exact, fence, inWords, linesWithin, list, paragraphs, pathOf, some, who } from "./markdown.ts";
import { renderOrigin } from "./render-origin.ts";
import { type Names, renderNeeds, wayUnderLimit } from "./render-reason.ts";
import { renderSigning, signingCommand } from "./render-signing.ts";

const OBSERVING = "The policy says `mode: observe`, so this check reports the verdict and blocks nothing.";
const OVERREACH_BYTES = 2000;

interface Asking {
  step?: NextStep;
  /** What there is to read before approving. */
  read?: string;
  /** The way out of `too-large`, for what is no pull request. */
  pastLimit?: string;
}

/** The first line of a check: the one thing to do. A denial outranks the rest, since no other step helps. */
export function renderLead(reasons: Reason[], conclusion: Conclusion, asking: Asking = {}): string {
  const worst = reasons[0] as Reason;
  // Whoever is only told to approve again would paste an `/allow` for work that nobody asked for.
  const beyond = worst.code.endsWith("-mismatch") && reasons.find((one) => one.code === "no-criterion" && !one.unasked);
  const reason = reasons.find(({ code }) => code === "denied") ?? (beyond || worst);
  return conclusion === "neutral" ? `**Nothing has to be done.** ${OBSERVING}` : `**${thingToDo(reason, asking)}**`;
}

function thingToDo(reason: Reason, { step = NO_STEP, read = "the diff", pastLimit }: Asking): string {
  const approve = (what: string): string => howToApprove(step, what);
  return inWords(reason, "code", {
    authorized: "Nothing more is needed.",
    "not-governed": "Review it as usual.",
    "approval-needed": approve(read),
    "approval-expired": approve(`${read} again`),
    "digest-mismatch": approve("what changed"),
    "revision-mismatch": approve(`${read} under the new contract`),
    "session-mismatch": approve(`${read} again`),
    "no-criterion": ({ unasked }) =>
      unasked ? approve(read) : "Have the agent drop what was not asked for, or allow it with the lines below.",
    "obligation-open": ({ obligation }) => `Wait for ${code(obligation.check)} to succeed, or fix it.`,
    "no-capability": ({ why }) =>
      typeof why === "string"
        ? "Renew the agent's `may` in the policy."
        : "Have the agent drop what its capability leaves out.",
    "objective-inactive": ({ issue }) =>
      issue === null ? "Accept an objective for this agent." : `Accept objective #${issue} again, or use another.`,
    "call-denied": ({ unread }) => (unread ? "Have the agent write the command out." : "Do without this call."),
    denied: ({ by }) => `Settle it with ${who(by)}, who denied it.`,
    "policy-invalid": ({ proposed, unguarded, required }) =>
      unguarded
        ? "Have an admin guard the organization's policy."
        : `Correct the ${required ? "organization's " : ""}policy${proposed ? " here" : ""}.`,
    "ambiguous-merge-base": "Rebase the branch.",
    "rebase-needed": ({ cause, path }) =>
      cause === "moved" || (cause !== "hidden" && cause !== "dropped" && path !== null)
        ? "Rebase the branch."
        : "Squash the branch into one commit.",
    "shared-head": "Close the other pull requests at this commit, or push a new commit.",
    "too-large": ({ of }) => pastLimit ?? wayUnderLimit(of),
    "cannot-evaluate": "Comment `/countersign` to try again now.",
  });
}

function howToApprove({ lines, button, signIn }: NextStep, what: string): string {
  const reference = lines.at(-1)?.split(" ")[1];
  if (!reference) return "It cannot be approved as it stands.";
  const press = button ? `press “${buttonOf(button).label}” on the check or ` : "";
  const plain = `${press}comment the ${lines.length > 1 ? "lines" : "line"} below for \`${reference}\`.`;
  const signed = signIn && `run \`${signingCommand(signIn)}\` if you have a key in the policy. Otherwise `;
  return `Read ${what}, then ${signed ?? ""}${plain}`;
}

/** The changes that no criterion covers and that need one, each with why. */
export function renderOverreach({ overreach, call }: Assessment, reasons: Reason[], policy: Policy): string | null {
  if (call || overreach.length === 0) return null;
  const waits = reasons.some(({ code }) => code === "no-criterion");
  const line = (item: Item): string =>
    `- ${pathOf(item.change)} is ${item.class.toUpperCase()}: ${whyRisky(item)}${renderOrigin(originOfClass(policy, item))}`;
  const rest = (left: number): string => `And ${count(left, "more change")}, which the check's details list first.`;
  const worstFirst = ["critical", "high"].flatMap((risk) => (overreach as Item[]).filter((one) => one.class === risk));
  return paragraphs(
    waits ? "Permission is needed for:" : "An approver has allowed:",
    linesWithin(worstFirst, line, OVERREACH_BYTES, rest),
  );
}

function whyRisky({ change: { before, after }, path, class: risk, rules, move }: Item): string {
  const { critical, manifest, sourceSetting, migration } = patternsOf(BUILT_IN);
  const rule = rules.find((one) => one.class === risk);
  if (rule) return `the policy's rule on ${list(some(rule.paths.map(exact), "others"))} says so`;
  if (risk === "critical" && (!move || critical.test(path.folded)))
    return "it can steer automation, agents or who approves";
  if (move) return `it is moved ${after ? "from" : "to"} ${pathOf(move.change)}`;
  if (after === null) return "it is deleted";
  if (manifest.test(path.folded) || sourceSetting.test(path.folded)) return "it decides what is installed or built";
  if (before && before.mode !== after.mode) return "its mode changes";
  return migration.test(path.folded) ? "it is a migration" : "it is a symlink or a submodule";
}

/** The lines to comment, and who has to. */
export function renderNextStep(
  decision: Decision,
  proposal: Proposal,
  { lines, signIn }: NextStep,
  names: Names,
): string | null {
  if (lines.length === 0) return null;
  const { contract, verdict } = decision;
  const uncounted = verdict.reasons.flatMap((one) => (one.code === "approval-needed" ? one.uncounted : []));
  const counts = ({ id }: Account): boolean => !uncounted.some(({ by }) => by.id === id);
  const given = verdict.shortfalls.length > 0 ? approversOf(decision).filter(counts).map(who) : [];
  const open = verdict.reasons.flatMap((reason) => (reason.code === "obligation-open" ? [reason.obligation.id] : []));
  const waivers = [...new Set(open)].slice(0, 20).map((id) => `\`/waive ${id} ${printReference(proposal)}\``);
  const lead = lines.length > 1 ? "To allow and approve, comment:" : "To approve, comment:";
  const asks = verdict.shortfalls.length > 0 || verdict.reasons.some(({ code }) => ASKING.includes(code));
  return paragraphs(
    asks && paragraphs(lead, fence(lines)),
    renderSigning(signIn),
    open.length > 0 && `An approver can let their word stand in for a proof: ${list(waivers, "disjunction")}.`,
    given.length > 0 && `Approved so far by ${list(some(given, "others"))}.`,
    renderNeeds(verdict.shortfalls, contract.policy, names),
  );
}

const ASKING: Reason["code"][] = ["no-criterion", "denied"];

/** Below a rule, what the text above it gives only the first digits of. */
export function renderDigests({ digest, revision }: Proposal, risk: string, reasons: Reason[]): string {
  const approved = reasons.flatMap((reason) => (reason.code === "digest-mismatch" ? reason.approved : []));
  const others = [...new Set(approved)].filter((one) => one !== digest).map((one) => `\`${one}\``);
  return paragraphs(
    "---",
    digest && `Digest \`${digest}\`, revision ${revision}, class ${risk.toUpperCase()}.`,
    others.length > 0 && `What was approved: ${list(some(others, "others"))}.`,
  );
}
