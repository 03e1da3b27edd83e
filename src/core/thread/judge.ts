import { namesakesAmong } from "../action/moves.ts";
import { digest } from "../digest.ts";
import { everyRequirement } from "../doubt.ts";
import { TooLarge } from "../errors.ts";
import type { Account, Digest, Oid } from "../ids.ts";
import { disqualification, NO_RIGHTS, NOBODY, type Parties, type Requirement } from "../policy/approver.ts";
import { BUILT_IN, BUILT_IN_DIGEST } from "../policy/built-in-risk.ts";
import { usesOwners } from "../policy/codeowners.ts";
import { type Amendment, type Contract, obligationsOf } from "../policy/contract.ts";
import { layersOf } from "../policy/layers.ts";
import type { Policy } from "../policy/policy.ts";
import { assessing, type Capability, capabilitiesOf, generalRequirements, objectiveKey } from "../verdict/assess.ts";
import { calledOf } from "../verdict/call-needs.ts";
import { decide, expiry, type Facts, LOGIC } from "../verdict/decide.ts";
import { countsUnder, ownersOf, partiesUnder } from "../verdict/layered.ts";
import { approvalLines } from "../verdict/next-step.ts";
import { objectiveOf, objectivesOf } from "./objective.ts";
import type { Decision, LimitedView, View } from "./result.ts";
import { type Execution, isPending, type Proposal, stands } from "./state.ts";
import type { Transition } from "./transition.ts";

export function contractOf(t: Transition, proposal: Proposal, objectives = objectivesOf(t, proposal)): Contract {
  return { policy: t.policyFor(proposal), objectives, amendments: [...proposal.amendments] };
}

/** Tells the contracts of one pass apart. Their policies can differ only in whether a layer that observes is left out. */
export function termsKey({ policy, objectives, amendments }: Contract): string {
  return JSON.stringify([layersOf(policy).length, objectives, amendments]);
}

export function keepContract(t: Transition, contract: Contract): Digest {
  const key = `contract ${termsKey(contract)}`;
  const name = t.context.remember(key, () => digest(contract));
  return t.keep(contract, name);
}

export function viewOf(t: Transition, proposal: Proposal | Execution): View {
  const { remember, workOut } = t.context;
  // What is closed or claimed can only be refused, and that does not depend on its objectives.
  const over = proposal.session === null || ("stage" in proposal && !isPending(proposal));
  const contract = contractOf(t, proposal, over ? [] : undefined);
  const parties = {
    ...partiesOf(proposal, [...lapsedGrants(t, contract), ...proposal.disowned]),
    ...movesOf(t, proposal),
    ...callOf(t, proposal),
  };
  const action = proposal.digest && t.action(proposal.digest);
  const key = JSON.stringify([proposal.digest, termsKey(contract), parties]);
  const assessment = workOut(`assessment ${key}`, assessing(action, contract, parties));
  const of = "stage" in proposal ? "execution" : "pull-request";
  const owners = remember(`owners ${key}`, () =>
    ownersOf(contract.policy, assessment, (paths, layer) =>
      t.context.owners(paths, partiesUnder(layer, contract.policy, parties), of, layer),
    ),
  );
  return { action, contract, parties, assessment, owners };
}

/**
 * For what has happened and must be dealt with, even if a limit keeps the proposal from being assessed. Then it is seen
 * without its action, and with everyone who could be among its approvers, so that no denial is lost.
 */
export function viewDespiteLimits(t: Transition, proposal: Proposal): LimitedView {
  try {
    return viewOf(t, proposal);
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    const policy = t.policyFor(proposal);
    const owners = everyRequirement(policy).concat(usesOwners(policy) ? ANY_OWNER : []);
    return { ...viewOf(t, { ...proposal, digest: null }), owners, past: error };
  }
}

const ANY_OWNER: Requirement = {
  approvals: 1,
  pool: { permission: "write", users: [], teams: [] },
  source: { kind: "rule", paths: [] },
};

export function linesOf(t: Transition, proposal: Proposal): string[] {
  const { past, assessment } = viewDespiteLimits(t, proposal);
  return past ? [] : approvalLines(proposal, assessment);
}

type Judging = Pick<Facts, "governed" | "obstacles"> & { head: Oid; asOf?: number };

/** Gathers the facts, decides, and records the verdict if it is news. `asOf` is a time in the past. */
export function judge(t: Transition, proposal: Proposal, { head, governed, asOf, ...found }: Judging): Decision {
  const { context } = t;
  // An open pull request that is past a limit fails its pass, and is tried again. A merge has to go on record, and an
  // execution must not keep the rest of its thread from being heard.
  const fails = asOf === undefined && !("stage" in proposal);
  const { past, ...view }: LimitedView = fails ? viewOf(t, proposal) : viewDespiteLimits(t, proposal);
  const obstacles = found.obstacles.concat(past ? { code: "too-large", limit: past.limit, of: past.of } : []);
  const { action, contract, parties, assessment, owners } = view;
  const { session, revision, denials } = proposal;
  proposal.obligations = governed ? obligationsOf(contract) : [];
  const { proofs, setbacks } =
    proposal.obligations.length > 0
      ? context.proofs(head, proposal.obligations, asOf, "stage" in proposal, proposal.setbacks)
      : { proofs: [], setbacks: [] };
  proposal.setbacks = setbacks;
  const approvals = proposal.approvals.map((approval) => ({
    ...approval,
    rights: stands(approval) ? context.rights(approval.by, [...assessment.requirements, ...owners]) : NO_RIGHTS,
  }));
  const uses = Object.fromEntries(
    (governed ? limitedCapabilities(t, proposal) : []).map(({ agent }) => [agent, usesByOthers(t, proposal, agent)]),
  );
  const inForce = { digest: past ? null : proposal.digest, session, revision };
  const known = { governed, obstacles, proofs, ...parties, ...inForce, approvals, denials, owners, uses };
  const now = asOf ?? context.now;
  const verdict = decide({ ...known, action, contract, now }, assessment);
  const decided = digest([head, known, verdict]);
  if (decided !== proposal.decided) {
    const facts = { ...known, contract: keepContract(t, contract), now };
    const builtIn = t.keep(BUILT_IN, BUILT_IN_DIGEST);
    t.record(proposal, { type: "decided", head, facts, verdict, logic: LOGIC, builtIn });
  }
  proposal.decided = decided;
  return { ...view, verdict, facts: { ...known, now } };
}

/** Has the thread looked at again when an approval or a capability next expires. */
export function watchDeadlines(t: Transition, proposal: Proposal, { action, contract: { policy } }: Decision): void {
  const deadlines = [
    ...layersOf(policy).flatMap((layer) => proposal.approvals.filter(stands).map((one) => expiry(one, layer, action))),
    ...(proposal.governed ? capabilitiesOf(policy, proposal) : []).flatMap(({ expires }) => expires ?? []),
  ].filter((time) => time > t.context.now);
  if (deadlines.length > 0) t.effects.push({ kind: "look-again", at: Math.min(...deadlines) });
}

/** A pull request takes them by passing, and an execution by being claimed. */
export function takeUses(t: Transition, proposal: Proposal): void {
  const holder = holderOf(proposal);
  for (const { agent, uses: limit } of limitedCapabilities(t, proposal)) {
    t.set({ uses: [...(t.thread.uses ?? []), { agent, holder }] });
    t.effects.push({ kind: "take-use", agent, holder, limit: limit as number });
  }
}

/** Layers that give an agent one name count its uses together, up to the lower limit. */
function limitedCapabilities(t: Transition, proposal: Proposal): Capability[] {
  const limited = capabilitiesOf(t.policyFor(proposal), proposal).filter(({ uses }) => uses !== undefined);
  const lowest = limited.toSorted((a, b) => Number(a.uses) - Number(b.uses));
  return limited.filter((one) => one === lowest.find(({ agent }) => agent === one.agent));
}

function usesByOthers(t: Transition, proposal: Proposal, agent: string): number {
  const taking = (t.thread.uses ?? []).filter((use) => use.agent === agent).map(({ holder }) => holder);
  const holders = new Set([...t.context.holders(agent), ...taking]);
  holders.delete(holderOf(proposal));
  return holders.size;
}

/** Each run of an execution takes a use: the first of a session, and every repeat. */
function holderOf(proposal: Proposal | Execution): string {
  if (!("stage" in proposal)) return proposal.id;
  const { session, id, repeated } = proposal;
  return repeated ? `${session}/${repeated}` : (session ?? id);
}

/** The `/allow`s and objectives that could take the place of an approval, but whose givers could no longer approve. */
function lapsedGrants(t: Transition, { policy, amendments, objectives }: Contract): string[] {
  if (!grantsStandIn(policy)) return [];
  const givers = new Map<string, { by?: Account } & Pick<Amendment, "only">>();
  for (const one of amendments) if (!one.limited) givers.set(one.comment, one);
  for (const { issue, status } of objectives)
    if (status === "active") givers.set(objectiveKey(issue), { by: objectiveOf(t, issue)?.by });
  const general = generalRequirements(policy);
  const lapsed = (by: Account, pool: Requirement): boolean =>
    disqualification({ by, rights: t.context.rights(by, general) }, [pool], policy, NOBODY) !== null;
  const poolsFor = (only: Amendment["only"]): Requirement[] =>
    policy.floor ? general.filter((_, at) => countsUnder(layersOf(policy)[at] as Policy, { only })) : general;
  return [...givers]
    .filter(([, { by, only }]) => !by || poolsFor(only).some((pool) => lapsed(by, pool)))
    .map(([key]) => key);
}

/** Whether the policy asks no approval for some class that an `/allow` or an objective can cover. */
export function grantsStandIn(policy: Policy): boolean {
  return layersOf(policy).some(({ approvals }) => approvals.moderate === 0 || approvals.high === 0);
}

/** No text is asked for unless a deletion and an addition could be a move. */
function movesOf(t: Transition, { digest }: Proposal): Pick<Facts, "moves"> {
  const action = digest && t.action(digest);
  if (action?.kind !== "pull_request") return {};
  const namesakes = t.context.workOut(`namesakes ${digest}`, namesakesAmong(action.changes));
  const moves = namesakes.length > 0 ? t.context.pullRequest?.moves(namesakes) : undefined;
  return moves?.length ? { moves } : {};
}

function callOf(t: Transition, proposal: Proposal): Pick<Facts, "called"> {
  const policy = t.policyFor(proposal);
  const action = proposal.digest && t.action(proposal.digest);
  const capabilities = capabilitiesOf(policy, proposal);
  const key = `called ${layersOf(policy).length} ${proposal.digest} ${capabilities.map(({ agent, from }) => `${agent}/${from}`)}`;
  return t.context.remember(key, () => calledOf(action, policy, capabilities));
}

/** Empty lists are left out, as they are in every entry that has been signed. */
function partiesOf(proposal: Proposal, lapsed: string[]): Parties {
  const { author, agents, pushers, unattributed, requesters, limitedAs } = proposal;
  const lists = { ...(limitedAs.length > 0 && { limitedAs }), ...(lapsed.length > 0 && { lapsed }) };
  return structuredClone({ author, agents, pushers, unattributed, requesters, ...lists });
}
