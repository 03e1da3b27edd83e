import { type Account, isAmong } from "../ids.ts";
import { hasKey } from "../policy/agents.ts";
import type { Disqualification, Requirement, Rights } from "../policy/approver.ts";
import {
  countsFor,
  disqualification,
  exclusion,
  hasRole,
  impersonal,
  isExclusion,
  NO_RIGHTS,
  pairsAmong,
} from "../policy/approver.ts";
import { type Amendment, obligationsOf } from "../policy/contract.ts";
import { expand } from "../policy/glob.ts";
import { layersOf } from "../policy/layers.ts";
import type { Policy } from "../policy/policy.ts";
import { wholeRequirements } from "../verdict/assess.ts";
import { repeatBar } from "../verdict/call-needs.ts";
import { ownersUnder } from "../verdict/layered.ts";
import { amend } from "./amend.ts";
import type { AnsweringCommand, CommandOf, Comment, Reference, Refusal } from "./command.ts";
import { commandName, isApprovalKey, isNativeApproval, MAX_ALLOWED_PATTERNS, mayGrantIn } from "./command.ts";
import { grantsStandIn, viewDespiteLimits } from "./judge.ts";
import { isObjectiveCommand } from "./objective.ts";
import { type Aim, bindingMeant, type HeardUnder } from "./reference.ts";
import type { CommandResult, LimitedView, Reply, View } from "./result.ts";
import { lacksSignature } from "./signatures.ts";
import { type Approval, lastNo, type Proposal, stands } from "./state.ts";
import type { Transition } from "./transition.ts";

/** One command before one proposal. */
interface Order extends HeardUnder {
  t: Transition;
  proposal: Proposal;
  rights: Rights;
  view: LimitedView;
}

/** Applies one command to one proposal, or records why not. */
export function obey(t: Transition, proposal: Proposal, command: AnsweringCommand, heard: HeardUnder): CommandResult {
  const { by, key, implied } = heard.comment;
  const view = viewDespiteLimits(t, proposal);
  const needsRights = !heard.rewritten && !withdraws(command, by);
  const rights = needsRights ? t.context.rights(by, requirementsIn(view)) : NO_RIGHTS;
  const order = { ...heard, t, proposal, rights, view };
  const refusal = heard.rewritten ? ({ cause: "edited" } as const) : carryOut(command, order);
  // Where reviews do not count, GitHub's own Approve is not meant for the App.
  const addressed = !implied && (!isNativeApproval(command) || mayGrantIn(key, t.policyFor(proposal)));
  if (refusal && proposal.governed && addressed)
    t.record(proposal, { type: "refused", by, comment: key, command: commandName(command), cause: refusal.cause });
  if (refusal) return { refusal };
  if (command.name === "allow") amend(t, proposal, view);
  return { reply: halfReply(command, order) };
}

function carryOut(command: AnsweringCommand, order: Order): Refusal | null {
  const { t, proposal, comment, rights, view } = order;
  const policy = t.policyFor(proposal);
  if (isPersonToFloor(order)) {
    const isApprover = requirementsIn(view).some((one) => countsFor(one, comment.by, rights));
    if (command.name === "deny" && isApprover && canDeny(comment, policy)) return deny(command.why, order);
    if (command.name === "revoke" && !isOwn(command.login, comment.by)) return revoke(command, null, order);
  }
  if (command.name === "countersign") return hasRole(rights, "write") ? null : { cause: "write" };
  if (withdraws(command, comment.by) && proposal.governed) return withdraw(order);
  const machine = impersonal(comment, policy);
  // Whoever cannot give a yes here can still take back their own.
  if (machine && command.name === "revoke" && isOwn(command.login, comment.by) && proposal.governed)
    return withdraw(order) && { cause: machine };
  if (machine) return { cause: machine };
  if (isObjectiveCommand(command)) return { cause: "not-an-issue" };
  if (proposal.governed === null) return { cause: "not-governed" };
  const cause = disqualification({ by: comment.by, rights }, requirementsIn(view), policy, proposal);
  if (command.name === "revoke") return revoke(command, cause, order);
  // Being ruled out keeps nobody from saying no, or from being one of a pair.
  const ruledOut = isExclusion(cause);
  if (cause && (!ruledOut || command.name === "waive")) return { cause };
  if (command.name === "deny") return canDeny(comment, policy) ? deny(command.why, order) : { cause: "review" };
  if (command.name === "malformed") return { cause: "malformed", problem: command.problem };
  if (view.past) return { cause: "too-large", problem: view.past.message };
  const unsigned = lacksSignature(comment, proposal.id, policy);
  if (unsigned) return unsigned;
  if (!mayGrantIn(comment.key, policy)) return { cause: "review" };
  if (command.name === "allow") return allow(command.patterns, ruledOut, order);
  if (command.name === "waive") return waive(command.obligation, command.reference, order);
  if (command.contested) return { cause: "several" };
  // The `/allow` that is still needed would void it, unless it is one that a button can give.
  if (isNativeApproval(command) && view.assessment.overreach.length > 0 && !view.assessment.unasked)
    return { cause: "allows-nothing" };
  const { allows, repeats } = command;
  const bar = repeats && repeatBar(view.action, policy, view.parties.called);
  if (bar) return { cause: "no-repeat", bar };
  const marks = { ...(ruledOut && { ruledOut }), ...(allows && { allows }), ...(repeats && { repeats }) };
  return grant(command, { waives: null, ...marks }, order);
}

/** A repository cannot silence someone's no by listing them as an agent. */
function isPersonToFloor({ t, proposal, comment }: Order): boolean {
  const policy = t.policyFor(proposal);
  if (!policy.floor || proposal.governed === null) return false;
  return impersonal(comment, policy) !== null && impersonal(comment, policy.floor) === null;
}

function waive(obligation: string, reference: Reference, order: Order): Refusal | null {
  // A proof is about the whole proposal, so an approver of only some paths cannot stand in for it.
  if (!wholeRequirements(order.view.assessment).some((one) => countsFor(one, order.comment.by, order.rights)))
    return { cause: "permission" };
  const ids = obligationsOf(order.view.contract).map(({ id }) => id);
  const id = ids.find((one) => one.toLowerCase() === obligation);
  return id ? grant({ reference }, { waives: id }, order) : { cause: "unknown-obligation", ids };
}

/** An approval or, with `waives`, a waiver. */
function grant(
  aim: Aim,
  kind: Pick<Approval, "waives" | "ruledOut" | "allows" | "repeats">,
  order: Order,
): Refusal | null {
  const { t, proposal, comment, intact, view } = order;
  if (!intact) return { cause: "edited" };
  const { reference } = aim;
  const binding = bindingMeant(t, proposal, aim, order);
  if ("cause" in binding) return binding;
  if (view.assessment.class === "critical" && reference === null) return { cause: "critical" };
  const { by, key, at } = comment;
  const { waives, ...marks } = kind;
  if ((comment.since ?? at) < (proposal.withdrawn[by.id] ?? 0)) return { cause: "superseded" };
  if (aim.reviewed && at <= lastNo(proposal, by)) return { cause: "superseded" };
  // A waiver takes the place of no denial or revoke, so it must not silence one that is delivered late.
  const current = waives === null ? speak(proposal, by, comment) : isLatest(proposal, by, comment);
  if (!current) return { cause: "superseded" };
  // Each new one replaces its giver's own, or else the oldest that was lost.
  const alike = proposal.approvals.filter((approval) => approval.waives === waives);
  const replaced = alike.find((one) => one.by.id === by.id) ?? alike.find((one) => !stands(one) && !kind.ruledOut);
  // Renewing an approval does not take back the permission that came with it.
  if (replaced?.allows && replaced.by.id === by.id && stands(replaced)) marks.allows = true;
  const given: Approval = { by, comment: key, at, binding, explicit: reference !== null, waives, ...marks, lost: [] };
  if (comment.signed) given.signed = true;
  proposal.approvals = [...proposal.approvals.filter((approval) => approval !== replaced), given];
  if (waives === null) proposal.denials = proposal.denials.filter((denial) => denial.by.id !== by.id);
  const word = { by, comment: key, binding };
  if (waives === null) t.record(proposal, { type: "approved", ...word, ...marks });
  else t.record(proposal, { type: "waived", ...word, obligation: waives });
  return null;
}

function allow(patterns: string[], ruledOut: boolean, order: Order): Refusal | null {
  const { t, proposal, comment, intact, rights } = order;
  if (!intact) return { cause: "edited" };
  if (proposal.session === null) return { cause: "closed" };
  // It can stand in for an approval, so one that is delivered late must not outlast its giver's no.
  if (comment.at < (proposal.withdrawn[comment.by.id] ?? 0) || !isLatest(proposal, comment.by, comment))
    return { cause: "superseded" };
  const { amendments, halfAmendments: halves } = proposal;
  const { limited, ...reach } = reachOf(order);
  const same = (one: Pick<Amendment, "patterns" | "only">): boolean =>
    one.patterns.join("\n") === patterns.join("\n") && (one.only === undefined || one.only === reach.only);
  // A second approver who pastes the same block must not void the first one's approval.
  if (amendments.some(same)) {
    const own = amendments.find((one) => same(one) && one.by.id === comment.by.id);
    proposal.disowned = proposal.disowned.filter((key) => key !== own?.comment);
    return null;
  }
  const all = [...amendments, ...halves, { patterns }].flatMap((one) => one.patterns);
  if (all.flatMap(expand).length > MAX_ALLOWED_PATTERNS) return { cause: "too-many-patterns" };
  if (t.policyFor(proposal).approvers.keys) {
    const { by, key, signed } = comment;
    proposal.allowedWith = { ...proposal.allowedWith, [key]: { id: by.id, ...(signed && { key: signed.key }) } };
  }
  const amendment = { patterns, by: comment.by, comment: comment.key, limited, ...reach };
  if (ruledOut) {
    const admin = hasRole(rights, "admin");
    const others = halves.filter((one) => !same(one) || one.by.id !== comment.by.id);
    const partner = others.find((one) => same(one) && pairsAmong([admin, one.admin]) > 0);
    if (!partner) {
      proposal.halfAmendments = [...others, { patterns, by: comment.by, comment: comment.key, admin, ...reach }];
      return null;
    }
    Object.assign(amendment, { limited: true, seconded: partner.comment });
  }
  proposal.halfAmendments = halves.filter((one) => !same(one));
  amendments.push(amendment);
  t.record(proposal, { type: "allowed", ...amendment });
  return null;
}

/** What someone who is ruled out is told, unless their word has just completed a pair. */
function halfReply({ name }: AnsweringCommand, { t, proposal, comment }: Order): Reply | null {
  const why = exclusion(comment.by, t.policyFor(proposal), proposal);
  if (!isExclusion(why) || (name !== "allow" && name !== "approve")) return null;
  const halves = name === "approve" ? proposal.approvals.filter((one) => one.ruledOut && stands(one)) : [];
  const alone =
    name === "allow"
      ? proposal.halfAmendments.some((one) => one.comment === comment.key)
      : pairsAmong(halves.map(({ by }) => hasRole(t.context.rights(by), "admin"))) === 0;
  return alone ? { kind: "half", why } : null;
}

/** Request changes is a denial only where GitHub's own Approve can lift it, or could but for the repository. */
export function canDeny({ key, implied }: Comment, policy: Policy): boolean {
  return !implied || layersOf(policy).some((layer) => mayGrantIn(key, layer));
}

function deny(why: string, { t, proposal, comment }: Order): Refusal | null {
  const { by, key } = comment;
  if (!speak(proposal, by, comment)) return { cause: "superseded" };
  clear(proposal, by);
  proposal.denials.push({ by, why });
  t.record(proposal, { type: "denied", by, comment: key, why, ...timeOfNo(t, proposal, comment) });
  return null;
}

/** An auditor holds a later signature's time against it. */
function timeOfNo(t: Transition, proposal: Proposal, { by, at }: Pick<Comment, "by" | "at">): { at?: number } {
  return hasKey(by, t.policyFor(proposal)) ? { at } : {};
}

function withdraws(command: AnsweringCommand, by: Account): boolean {
  return command.name === "revoke" && command.grantsOnly === true && isOwn(command.login, by);
}

/** Takes back its giver's yes, whatever has become of their rights. A denial stays. */
function withdraw({ t, proposal, comment: { by, key, at } }: Order): Refusal | null {
  proposal.withdrawn[by.id] = Math.max(at, proposal.withdrawn[by.id] ?? 0);
  const own = proposal.approvals.filter((one) => one.by.id === by.id && stands(one));
  const allowed = isAmong(allowers(proposal, t.policyFor(proposal)), by);
  const given = own.find(({ waives }) => waives === null) ?? own[0];
  // A press has no time of its own, and may be as old as its check run.
  const earliest = given?.comment.startsWith("button/") ? proposal.lastWord[by.id] : given;
  disown(proposal, by);
  if ((earliest ? earliest.at > at : !allowed) || hasDenied(proposal, by)) return { cause: "nothing-to-revoke" };
  clear(proposal, by);
  t.record(proposal, { type: "revoked", by, comment: key, of: by, ...timeOfNo(t, proposal, { by, at }) });
  return null;
}

/** `barred` is why its giver is no approver. Lifting a denial lets something through, so it is held to more. */
function revoke(
  { login, grantsOnly }: CommandOf<"revoke">,
  barred: Disqualification | null,
  order: Order,
): Refusal | null {
  const { t, proposal, comment, rights } = order;
  const policy = t.policyFor(proposal);
  const own = isOwn(login, comment.by);
  const holders = [...proposal.denials, ...proposal.approvals].map(({ by }) => by).concat(allowers(proposal, policy));
  const givers = [...holders, ...proposal.amendments.map(({ by }) => by)];
  const of = own ? comment.by : givers.find((giver) => isOwn(login, giver));
  const holds = isAmong(holders, of);
  if (barred === "permission" && !(own && holds) && !hasRole(rights, own ? "write" : "admin")) return { cause: barred };
  if (!own && !hasRole(rights, "admin")) return { cause: "admin" };
  const unsigned = lacksSignature(comment, proposal.id, policy);
  if (of && hasDenied(proposal, of)) {
    if (grantsOnly) return { cause: "nothing-to-revoke" };
    if (unsigned) return unsigned;
    // An agent may be working under the account of an admin who is ruled out, whether or not they are an approver.
    const cause = own ? null : exclusion(comment.by, policy, proposal);
    if (cause) return { cause };
    if (!mayGrantIn(comment.key, policy)) return { cause: "review" };
  }
  // What could not lift a denial must not silence one that is delivered late.
  if (of && !(unsigned ? isLatest : speak)(proposal, of, comment)) return { cause: "superseded" };
  if (of && unsigned) proposal.withdrawn[of.id] = Math.max(comment.at, proposal.withdrawn[of.id] ?? 0);
  if (of) clear(proposal, of);
  if (!of || !holds) return { cause: "nothing-to-revoke" };
  t.record(proposal, {
    type: "revoked",
    by: comment.by,
    comment: comment.key,
    of,
    ...(own && timeOfNo(t, proposal, comment)),
  });
  return null;
}

/** How far someone's `/allow` goes: only to the layers that they approve for, and maybe for only some of the paths. */
function reachOf({
  t,
  proposal,
  view: { assessment, owners },
  comment,
  rights,
}: Order): Pick<Amendment, "only"> & { limited: boolean } {
  const policy = t.policyFor(proposal);
  const counts = (requirement: Requirement): boolean => countsFor(requirement, comment.by, rights);
  const reached = layersOf(policy).flatMap((layer, at) => {
    const { requirements } = assessment.layers?.[at] ?? assessment;
    const approves = [...requirements, ...ownersUnder(layer, policy, owners)].some(counts);
    return approves ? [{ layer, whole: counts(requirements[0] as Requirement) }] : [];
  });
  const limited = reached.some(({ whole }) => !whole);
  // It outlasts a run's session, and the same dispatch can then be proposed to both layers.
  if (!policy.floor && t.context.policy.observing && "stage" in proposal)
    return { limited, only: policy.required ? "floor" : "repository" };
  if (!policy.floor || reached.length > 1) return { limited };
  return { limited, only: reached[0]?.layer === policy.floor ? "floor" : "repository" };
}

function requirementsIn({ assessment, owners }: View): Requirement[] {
  return [...assessment.requirements, ...owners];
}

function hasDenied({ denials }: Proposal, { id }: Account): boolean {
  return denials.some(({ by }) => by.id === id);
}

/** Who has given an `/allow` that is a yes in itself: it waits for its pair, or can stand in for an approval. */
function allowers({ amendments, halfAmendments, disowned }: Proposal, policy: Policy): Account[] {
  const standIns = amendments.filter((one) => grantsStandIn(policy) && !one.limited && !disowned.includes(one.comment));
  return [...halfAmendments, ...standIns].map(({ by }) => by);
}

export function isOwn(login: string | null, account: Account): boolean {
  return login === null || login === account.login.toLowerCase();
}

/** Makes this comment the last word on someone's position, unless a later one already is. */
function speak(proposal: Proposal, account: Account, comment: Comment): boolean {
  if (!isLatest(proposal, account, comment)) return false;
  proposal.lastWord[account.id] = momentOf(comment);
  return true;
}

function isLatest({ lastWord }: Proposal, account: Account, comment: Comment): boolean {
  const { at, id } = momentOf(comment);
  const last = lastWord[account.id];
  return !last || last.at < at || (last.at === at && (id <= 0 || last.id <= id));
}

function momentOf({ key, at, id, since, implied, signed }: Comment): { at: number; id: number } {
  if (implied || signed || isApprovalKey(key)) return { at, id: implied ? Number.MAX_SAFE_INTEGER : 0 };
  return since === undefined ? { at, id } : { at: since, id: 0 };
}

function clear(proposal: Proposal, account: Account): void {
  const { id } = account;
  proposal.approvals = proposal.approvals.filter(({ by }) => by.id !== id);
  proposal.denials = proposal.denials.filter(({ by }) => by.id !== id);
  proposal.halfAmendments = proposal.halfAmendments.filter(({ by }) => by.id !== id);
  disown(proposal, account);
}

/** Their `/allow` stays in the contract, but no longer stands in for an approval under any policy. */
function disown(proposal: Proposal, { id }: Account): void {
  const own = proposal.amendments.filter(({ by }) => by.id === id).map(({ comment }) => comment);
  proposal.disowned = [...new Set([...proposal.disowned, ...own])];
}
