import { type Action, isWithheld } from "../action/action.ts";
import { type Match, matchCalls, mayCall } from "../call/match-calls.ts";
import type { Requirement } from "../policy/approver.ts";
import type { CallEntry } from "../policy/calls.ts";
import { layersOf } from "../policy/layers.ts";
import { originOf, type Sourced, saidOnce } from "../policy/origin.ts";
import type { Layer, Policy } from "../policy/policy.ts";
import { poolOf } from "../policy/pool.ts";

/**
 * What the policy says of a command or a tool call. It is recorded as a fact, so that a verdict replays after the
 * arguments have been redacted, and however later releases read a shell's text.
 */
export interface Called {
  matches: Match[];
  /** The agents whose capabilities leave it out. */
  forbiddenTo: string[];
  /** The same for the policy's floor. */
  floor?: Omit<Called, "floor">;
}

/** The entries that match in every layer, the floor's first. */
export function matchesOf(policy: Policy, called?: Called): (Match & Sourced)[] {
  const all = layersOf(policy).flatMap((layer) =>
    (calledUnder(layer, policy, called)?.matches ?? []).map((match) => ({
      ...match,
      ...originOf(policy, layer, `calls.${match.id}`),
    })),
  );
  return saidOnce(all);
}

function calledUnder(layer: Layer, policy: Policy, called?: Called): Called | undefined {
  return layer === policy.floor ? called?.floor : called;
}

export function calledOf(
  action: Action | null,
  policy: Policy,
  capabilities: (Parameters<typeof mayCall>[0] & { agent: string } & Sourced)[],
): { called?: Called } {
  if (action?.kind !== "command" && action?.kind !== "tool") return {};
  if (isWithheld(action)) return {};
  const under = ({ calls }: Layer, limits: typeof capabilities): Called => ({
    matches: calls ? matchCalls(calls, action) : [],
    forbiddenTo: limits.filter((may) => !mayCall(may, action)).map(({ agent }) => agent),
  });
  if (policy.floor) {
    const required = capabilities.filter(({ from }) => from === "floor");
    const own = capabilities.filter(({ from }) => from !== "floor");
    return { called: { ...under(policy, own), floor: under(policy.floor, required) } };
  }
  const called = under(policy, capabilities);
  return called.matches.length + called.forbiddenTo.length > 0 ? { called } : {};
}

export interface CallNeeds {
  /** From the policy's general approvers. */
  approvals: number;
  requirements: Requirement[];
  /** The strictest entry. */
  criterion: string | null;
  denied: Match[];
}

/** Every entry that matches has to be satisfied. */
export function needsOfCall(
  { calls = [], approvals: { critical } }: Layer,
  matches: Match[] = [],
  origin: (rule: string) => Sourced = () => ({}),
): CallNeeds {
  const matched = matchedBy(calls, matches);
  // Naming an entry's command beside another must not make that other one cheaper.
  const floor = matched.some(({ fit }) => fit === "exact" || fit === "leading") ? 0 : critical;
  const [strictest] = matched;
  return {
    approvals: Math.max(floor, ...matched.map(({ approvals, approvers }) => (approvers ? 1 : approvals))),
    requirements: matched.flatMap(({ id, approvals, approvers }) =>
      approvers ? { approvals, pool: poolOf(approvers), source: { kind: "call", id }, ...origin(`calls.${id}`) } : [],
    ),
    criterion: strictest ? `calls/${strictest.id}` : null,
    denied: matched.filter(({ deny }) => deny).map(({ id, fit }) => ({ id, fit })),
  };
}

/** Why no approval can let a call repeat. */
export type RepeatBar = { why: "no-call" | "no-session" | "no-entry" } | { why: "unread" | "once"; entry: string };

/** Null if an approver may let it repeat: every entry that asks for approval of it allows that, and could read it. */
export function repeatBar(action: Action | null, policy: Policy, called?: Called): RepeatBar | null {
  const bars = layersOf(policy).map((layer) => barUnder(layer, action, calledUnder(layer, policy, called)));
  return bars.find((bar) => bar !== null) ?? null;
}

function barUnder({ calls = [] }: Layer, action: Action | null, called?: Called): RepeatBar | null {
  if (action?.kind !== "command" && action?.kind !== "tool") return { why: "no-call" };
  if (action.session === undefined) return { why: "no-session" };
  const restricting = matchedBy(calls, called?.matches).filter(({ approvals }) => approvals > 0);
  const against = restricting.find(({ repeat, fit }) => !repeat || fit === "unread");
  if (against) return { why: against.fit === "unread" ? "unread" : "once", entry: against.id };
  return restricting.length > 0 ? null : { why: "no-entry" };
}

/** The strictest first. */
function matchedBy(calls: readonly CallEntry[], matches: Match[] = []): (CallEntry & Match)[] {
  return calls
    .flatMap((entry) => matches.filter(({ id }) => id === entry.id).map(({ fit }) => ({ ...entry, fit })))
    .sort((a, b) => Number(b.deny) - Number(a.deny) || b.approvals - a.approvals);
}
