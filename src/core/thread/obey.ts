import type { Account } from "../ids.ts";
import type { Recorder } from "../ledger/events.ts";
import { isPerson } from "../policy/agents.ts";
import {
  countsFor,
  type Disqualification,
  disqualification,
  exclusion,
  hasRole,
  isExclusion,
  pairsAmong,
  type Rights,
} from "../policy/approver.ts";
import { type Contract, obligationsOf } from "../policy/contract.ts";
import type { Policy } from "../policy/policy.ts";
import type { Requirement } from "../verdict/assess.ts";
import { type AnsweringCommand, type Comment, mayGrantIn, type Reference, type Refusal } from "./command.ts";
import type { Approval, Proposal } from "./proposal.ts";
import { type Outlook, resolveReference } from "./resolve-reference.ts";

const MAX_ALLOWED_PATTERNS = 1000;

export interface Speech {
  comment: Comment;
  /** The comment still stands as it was written. */
  intact: boolean;
  rights: Rights;
}

export interface Circumstances extends Speech, Outlook {
  contract: Contract;
  requirements: Requirement[];
  critical: boolean;
  record: Recorder;
}

/** Why whoever wrote this comment cannot be an approver of anything. */
export function impersonal({ by, viaApp }: Comment, policy: Policy): Refusal | null {
  return !isPerson(by, policy) ? { cause: "agent" } : viaApp ? { cause: "app" } : null;
}

/** Applies one command to the proposal, or says why not. After an `/allow` the caller has to `amend`. */
export function obey(command: AnsweringCommand, proposal: Proposal, circumstances: Circumstances): Refusal | null {
  const { comment, rights, contract, requirements } = circumstances;
  if (command.name === "countersign") return hasRole(rights, "write") ? null : { cause: "write" };
  if (command.name === "revoke" && command.grantsOnly && proposal.governed) return withdraw(proposal, circumstances);
  const refusal = impersonal(comment, contract.policy);
  // Whoever cannot give a yes here can still take back their own.
  if (refusal && command.name === "revoke" && isOwn(command.login, comment.by) && proposal.governed)
    return withdraw(proposal, circumstances) && refusal;
  if (refusal) return refusal;
  if (command.name === "objective" || command.name === "accept" || command.name === "complete")
    return { cause: "not-an-issue" };
  if (proposal.governed === null) return { cause: "not-governed" };
  const cause = disqualification({ by: comment.by, rights }, requirements, contract.policy, proposal);
  if (command.name === "revoke") return revoke(command.login, cause, proposal, circumstances);
  // Being ruled out keeps nobody from saying no, or from being one of a pair.
  const ruledOut = isExclusion(cause);
  if (cause && (!ruledOut || command.name === "waive")) return { cause };
  if (command.name !== "deny" && command.name !== "malformed" && !mayGrantIn(comment.key, contract.policy))
    return { cause: "review" };

  switch (command.name) {
    case "malformed":
      return { cause: "malformed", problem: command.problem };
    case "approve":
      if (command.contested) return { cause: "several" };
      return grant(
        command.reference,
        ruledOut ? { waives: null, ruledOut } : { waives: null },
        proposal,
        circumstances,
      );
    case "waive": {
      // A proof is about the whole proposal, so an approver of only some paths cannot stand in for it.
      if (!countsFor(requirements[0] as Requirement, comment.by, rights)) return { cause: "permission" };
      const ids = obligationsOf(contract).map(({ id }) => id);
      const id = ids.find((one) => one.toLowerCase() === command.obligation);
      return id
        ? grant(command.reference, { waives: id }, proposal, circumstances)
        : { cause: "unknown-obligation", ids };
    }
    case "allow":
      return allow(command.patterns, ruledOut, proposal, circumstances);
    case "deny":
      return deny(command.why, proposal, circumstances);
  }
}

/** An approval or, with `waives`, a waiver. */
function grant(
  reference: Reference | null,
  kind: Pick<Approval, "waives" | "ruledOut">,
  proposal: Proposal,
  circumstances: Circumstances,
): Refusal | null {
  const { comment, intact, critical, record } = circumstances;
  if (!intact) return { cause: "edited" };
  const binding = resolveReference(reference, proposal, circumstances);
  if ("cause" in binding) return binding;
  if (critical && reference === null) return { cause: "critical" };
  const { by, key, at } = comment;
  const { waives, ...half } = kind;
  if ((comment.since ?? at) < (proposal.withdrawn?.[by.id] ?? 0)) return { cause: "superseded" };
  // A waiver takes the place of no denial or revoke, so it must not silence one that is delivered late.
  const current = waives === null ? speak(proposal, by, comment) : isLatest(proposal, by, comment);
  if (!current) return { cause: "superseded" };
  // Each new one replaces its giver's own, or else the oldest that was lost.
  const alike = proposal.approvals.filter((approval) => approval.waives === waives);
  const replaced =
    alike.find((approval) => approval.by.id === by.id) ?? alike.find(({ lost }) => lost.length > 0 && !half.ruledOut);
  const given: Approval = { by, comment: key, at, binding, explicit: reference !== null, ...kind, lost: [] };
  proposal.approvals = [...proposal.approvals.filter((approval) => approval !== replaced), given];
  if (waives === null) proposal.denials = proposal.denials.filter((denial) => denial.by.id !== by.id);
  record(
    waives === null
      ? { type: "approved", by, comment: key, binding, ...half }
      : { type: "waived", by, comment: key, binding, obligation: waives },
  );
  return null;
}

function allow(
  patterns: string[],
  ruledOut: boolean,
  proposal: Proposal,
  circumstances: Circumstances,
): Refusal | null {
  const { comment, intact, rights, requirements, record } = circumstances;
  if (!intact) return { cause: "edited" };
  if (proposal.session === null) return { cause: "closed" };
  const { amendments, halfAmendments: halves = [] } = proposal;
  const same = (one: { patterns: string[] }): boolean => one.patterns.join("\n") === patterns.join("\n");
  // A second approver who pastes the same block must not void the first one's approval.
  if (amendments.some(same)) {
    const own = amendments.find((one) => same(one) && one.by.id === comment.by.id);
    proposal.disowned &&= proposal.disowned.filter((key) => key !== own?.comment);
    return null;
  }
  if ([...amendments, ...halves].flatMap((one) => one.patterns).length + patterns.length > MAX_ALLOWED_PATTERNS)
    return { cause: "too-many-patterns" };
  const limited = !requirements.some((one) => one.source.kind === "class" && countsFor(one, comment.by, rights));
  const amendment = { patterns, by: comment.by, comment: comment.key, limited };
  if (ruledOut) {
    const admin = hasRole(rights, "admin");
    const others = halves.filter((one) => !same(one) || one.by.id !== comment.by.id);
    const partner = others.find((one) => same(one) && pairsAmong([admin, one.admin]) > 0);
    if (!partner) {
      proposal.halfAmendments = [...others, { patterns, by: comment.by, comment: comment.key, admin }];
      return null;
    }
    Object.assign(amendment, { limited: true, seconded: partner.comment });
  }
  proposal.halfAmendments &&= halves.filter((one) => !same(one));
  amendments.push(amendment);
  record({ type: "allowed", ...amendment });
  return null;
}

/**
 * Has `revise` put the newest `/allow` in force. An approval below an `/allow` is recorded under the revision that this
 * starts, and so is that of the first of a pair, whose `/allow` had to wait for the second.
 */
export function amend(proposal: Proposal, revise: () => void, record: Recorder): void {
  const { revision, amendments, approvals } = proposal;
  const first = approvals.find(
    ({ comment, lost, ruledOut }) => ruledOut && lost.length === 0 && comment === amendments.at(-1)?.seconded,
  );
  revise();
  if (!first || proposal.revision === revision) return;
  Object.assign(first, { binding: { ...first.binding, revision: proposal.revision }, lost: [] });
  record({ type: "approved", by: first.by, comment: first.comment, binding: first.binding, ruledOut: true });
}

function deny(why: string, proposal: Proposal, { comment, record }: Circumstances): Refusal | null {
  const { by, key } = comment;
  if (!speak(proposal, by, comment)) return { cause: "superseded" };
  clear(proposal, by);
  proposal.denials.push({ by, why });
  record({ type: "denied", by, comment: key, why });
  return null;
}

/** Takes back its giver's yes, whatever has become of their rights. A denial stays. */
function withdraw(proposal: Proposal, { comment: { by, key, at }, contract, record }: Circumstances): Refusal | null {
  proposal.withdrawn = { ...proposal.withdrawn, [by.id]: Math.max(at, proposal.withdrawn?.[by.id] ?? 0) };
  const own = proposal.approvals.filter((one) => one.by.id === by.id && one.lost.length === 0);
  const allowed = allowers(proposal, contract.policy).some(({ id }) => id === by.id);
  const given = own.find(({ waives }) => waives === null) ?? own[0];
  if ((given ? given.at > at : !allowed) || hasDenied(proposal, by)) return { cause: "nothing-to-revoke" };
  clear(proposal, by);
  record({ type: "revoked", by, comment: key, of: by });
  return null;
}

/** `barred` is why its giver is no approver. Lifting a denial lets something through, so it is held to more. */
function revoke(
  login: string | null,
  barred: Disqualification | null,
  proposal: Proposal,
  { comment, rights, contract, record }: Circumstances,
): Refusal | null {
  const own = isOwn(login, comment.by);
  const holders = [...proposal.denials, ...proposal.approvals]
    .map(({ by }) => by)
    .concat(allowers(proposal, contract.policy));
  const of = own ? comment.by : holders.find((holder) => isOwn(login, holder));
  const holds = holders.some(({ id }) => id === of?.id);
  if (barred === "permission" && !(own && holds) && !hasRole(rights, own ? "write" : "admin")) return { cause: barred };
  if (!own && !hasRole(rights, "admin")) return { cause: "admin" };
  if (of && hasDenied(proposal, of)) {
    // An agent may be working under the account of an admin who is ruled out, whether or not they are an approver.
    const cause = own ? null : exclusion(comment.by, contract.policy, proposal);
    if (cause) return { cause };
    if (!mayGrantIn(comment.key, contract.policy)) return { cause: "review" };
  }
  if (of && !speak(proposal, of, comment)) return { cause: "superseded" };
  if (!of || !holds) return { cause: "nothing-to-revoke" };
  clear(proposal, of);
  record({ type: "revoked", by: comment.by, comment: comment.key, of });
  return null;
}

function hasDenied({ denials }: Proposal, { id }: Account): boolean {
  return denials.some(({ by }) => by.id === id);
}

/** Who has given an `/allow` that is a yes in itself: it waits for its pair, or can stand in for an approval. */
function allowers({ amendments, halfAmendments = [], disowned }: Proposal, { approvals }: Policy): Account[] {
  const standIns = approvals.moderate > 0 && approvals.high > 0 ? [] : amendments.filter(({ limited }) => !limited);
  return [...halfAmendments, ...standIns.filter(({ comment }) => !disowned?.includes(comment))].map(({ by }) => by);
}

function isOwn(login: string | null, account: Account): boolean {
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

function momentOf({ at, id, since }: Comment): { at: number; id: number } {
  return since === undefined ? { at, id } : { at: since, id: 0 };
}

function clear(proposal: Proposal, { id }: Account): void {
  proposal.approvals = proposal.approvals.filter(({ by }) => by.id !== id);
  proposal.denials = proposal.denials.filter(({ by }) => by.id !== id);
  proposal.halfAmendments &&= proposal.halfAmendments.filter(({ by }) => by.id !== id);
  const own = proposal.amendments.filter(({ by }) => by.id === id).map(({ comment }) => comment);
  if (own.length > 0) proposal.disowned = [...new Set([...(proposal.disowned ?? []), ...own])];
}
