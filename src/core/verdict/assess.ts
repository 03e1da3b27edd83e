import { type Action, type ExecutionAction, nameOf } from "../action/action.ts";
import { WORKFLOWS } from "../action/workflow.ts";
import { actorsOf, NOBODY, type Parties, type Requirement } from "../policy/approver.ts";
import { BUILT_IN, type BuiltIn, patternsOf } from "../policy/built-in-risk.ts";
import { matchEach } from "../policy/comparisons.ts";
import type { ChangeKind, Contract, Criterion } from "../policy/contract.ts";
import { type Matcher, matchGlobs, type Path, pathCompiler } from "../policy/glob.ts";
import { layersOf } from "../policy/layers.ts";
import { originOf, riskName, type Sourced } from "../policy/origin.ts";
import type { Policy } from "../policy/policy.ts";
import { poolOf } from "../policy/pool.ts";
import { atOnce, each, type Steps } from "../steps.ts";
import { allowPatterns } from "./allow-patterns.ts";
import type { Assessment, Circumstances, Item, Judged } from "./assessment.ts";
import { needsOfCall } from "./call-needs.ts";
import { contractUnder, partiesUnder } from "./layered.ts";
import { type Classified, classifying, higher, type RiskClass, sharedSubsets, toPath } from "./risk.ts";
import { bothAssessments } from "./stricter.ts";

export type { Assessment, Circumstances, Item, Judged };

export type Capability = NonNullable<Policy["agents"][string]["may"]> & { agent: string } & Sourced;

/** The capabilities of every agent that had a hand in the proposal. All of them have to allow it. */
export function capabilitiesOf(policy: Policy, parties: Parties): Capability[] {
  return layersOf(policy).flatMap((layer) => {
    const actors = actorsOf(partiesUnder(layer, policy, parties));
    return Object.entries(layer.agents).flatMap(([agent, { users, may }]) => {
      const involved = actors.some(({ id }) => users.includes(id)) || parties.limitedAs?.includes(agent);
      return may && involved ? [{ ...may, agent, ...originOf(policy, layer, `agents.${agent}`) }] : [];
    });
  });
}

export function assess(...question: Parameters<typeof assessing>): Assessment {
  return atOnce(assessing(...question));
}

export function* assessing(
  action: Action | null,
  contract: Contract,
  parties: Circumstances,
  builtIn: BuiltIn = BUILT_IN,
): Steps<Assessment> {
  const { policy } = contract;
  const layers: Assessment[] = [];
  for (const layer of layersOf(policy)) {
    const [terms, known] = [contractUnder(layer, contract), partiesUnder(layer, policy, parties)];
    layers.push(yield* assessingLayer(action, terms, known, builtIn, (...names) => originOf(policy, layer, ...names)));
  }
  const [first, top] = layers as [Assessment, Assessment?];
  return top ? yield* bothAssessments(first, top) : first;
}

function* assessingLayer(
  action: Action | null,
  contract: Contract,
  parties: Circumstances,
  builtIn: BuiltIn,
  origin: (...rules: string[]) => Sourced,
): Steps<Assessment> {
  const { policy } = contract;
  const covers = yield* coversFor(contract, parties, builtIn);
  const compile = pathCompiler();
  const limits: { agent: string; permits: Matcher<Path> }[] = [];
  for (const { agent, paths } of capabilitiesOf(policy, parties))
    if (paths) limits.push({ agent, permits: yield* compile(paths, "permits") });
  // With no changes the least that any change could need applies, so that adding one never lowers it.
  let approvals = Math.min(...Object.values(policy.approvals));
  const agentsThat = sharedSubsets(limits, ({ agent }) => agent);
  const items = yield* classifying(
    action?.kind === "pull_request" ? action.changes : [],
    policy,
    builtIn,
    parties.moves,
  );
  yield* matchEach(items, (one) => {
    const cover = findCover(one, covers);
    // That two texts are alike is a guess, so a person has to agree.
    const floor = !one.edited && (one.class === "low" || cover?.unattended) ? 0 : 1;
    approvals = Math.max(approvals, policy.approvals[one.class], floor);
    one.criterion = cover?.id ?? null;
    one.forbiddenTo = agentsThat(({ permits }) => !permits(one.path));
  });
  const call = action && action.kind !== "pull_request" ? yield* judgeCall(action, policy, covers, parties) : null;
  const needs = needsOfCall(policy, parties.called?.matches, origin);
  if (call) {
    approvals = needs.approvals;
    call.criterion = needs.criterion ?? call.criterion;
    call.class = approvals === 0 ? "low" : "critical";
  }
  const judged: Judged[] = call ? [call] : items;
  let risk: RiskClass = "low";
  const matched = new Set<Judged["rules"][number]>();
  const overreach: Judged[] = [];
  yield* each(judged, (item) => {
    risk = higher(risk, item.class);
    for (const rule of item.rules) matched.add(rule);
    if (item.criterion === null && (item.class === "high" || item.class === "critical")) overreach.push(item);
  });
  const rules = [...matched].filter((rule) => rule.approvals || rule.approvers);
  const general: Requirement = {
    approvals,
    pool: poolOf(policy.approvers),
    source: { kind: "class", class: risk },
    ...origin("approvers", `approvals.${risk}`),
  };
  const requirementOf = (rule: Judged["rules"][number]): Requirement => ({
    approvals: rule.approvals ?? Math.max(policy.approvals[rule.class], 1),
    pool: poolOf(rule.approvers ?? policy.approvers),
    source: { kind: "rule", paths: rule.paths },
    ...origin(riskName(rule)),
  });
  return {
    class: risk,
    items,
    call,
    denied: needs.denied,
    overreach,
    unasked: builtIn.asksPermission === true && contract.objectives.length === 0,
    allow: yield* allowPatterns(overreach.map(({ path }) => path.text)),
    requirements: [general, ...rules.map(requirementOf), ...needs.requirements],
    owned: items.filter((item) => policy.approvers.codeowners || asksForOwners(item)),
    ownedWorkflow: action?.kind === "workflow_dispatch" && judged.some(asksForOwners) ? action.workflow : null,
  };
}

function asksForOwners({ rules }: Judged): boolean {
  return rules.some((rule) => rule.approvers?.codeowners);
}

/** A rule on a workflow's file also holds for dispatching it. */
function* judgeCall(action: ExecutionAction, policy: Policy, covers: Cover[], parties: Circumstances): Steps<Judged> {
  const name = nameOf(action);
  const file = action.kind === "workflow_dispatch" ? action.workflow : null;
  const cover = covers.find(({ workflows, anyCall }) => (file || anyCall) && matchCall(workflows, name, file));
  const limits = file ? capabilitiesOf(policy, parties) : [];
  const forbidding = limits.filter(({ workflows }) => workflows && !matchCall(workflows, name, file));
  const compile = pathCompiler();
  const rules: Policy["risk"] = [];
  for (const rule of policy.risk) if (file && (yield* compile(rule.paths, "restricts"))(toPath(file))) rules.push(rule);
  return {
    path: toPath(name),
    class: "critical",
    rules,
    criterion: cover?.id ?? null,
    forbiddenTo: parties.called?.forbiddenTo ?? forbidding.map(({ agent }) => agent),
  };
}

/** Whether the patterns name a call. A workflow goes by its file's name or its whole path. */
export function matchCall(patterns: string[], name: string, file: string | null): boolean {
  const named = patterns.map((pattern) => (file ? pattern.replace(WORKFLOWS, "") : pattern));
  return matchGlobs(named)(name.replace(/^\.?\//, ""));
}

/** What each layer of the policy asks of an approver of anything at all, such as an objective. */
export function generalRequirements(policy: Policy): Requirement[] {
  return wholeRequirements(assess(null, { policy, objectives: [], amendments: [] }, NOBODY));
}

/** What each layer asks for the proposal as a whole. */
export function wholeRequirements(assessment: Assessment): Requirement[] {
  return (assessment.layers ?? [assessment]).map(({ requirements }) => requirements[0] as Requirement);
}

/** A criterion that applies to this proposal, ready to be matched. */
interface Cover {
  id: string;
  /** It lets a change go without approval, where the policy asks for none. */
  unattended: boolean;
  covers(path: Path, kind: ChangeKind): boolean;
  workflows: string[];
  /** Its `workflows` name programs and tools too. */
  anyCall: boolean;
}

/** Whether the proposal is the work of these accounts alone, by authenticated id. */
export function isWorkOf(accounts: (string | number)[], parties: Parties): boolean {
  const actors = actorsOf(parties);
  return actors.length > 0 && actors.every(({ id }) => accounts.includes(id));
}

export function objectiveKey(issue: number): string {
  return `#${issue}`;
}

function* coversFor({ policy, objectives, amendments }: Contract, parties: Parties, builtIn: BuiltIn): Steps<Cover[]> {
  const actors = actorsOf(parties).map(({ id }) => id);
  // What was granted to an agent does not let somebody else's push to its branch go unread.
  const alone = !parties.unattributed && parties.pushers.every(({ id }) => actors.includes(id));
  const vouched = (key: string): boolean => alone && !parties.lapsed?.includes(key);
  const compile = pathCompiler();
  function* cover({ id, paths, workflows, changes }: Criterion, unattended: boolean, anyCall = false): Steps<Cover> {
    const matches = yield* compile(paths, "permits");
    return { id, unattended, workflows, anyCall, covers: (path, kind) => changes.includes(kind) && matches(path) };
  }
  const compiling = [
    ...objectives
      .filter(({ status, agents }) => status === "active" && isWorkOf(agents, parties))
      .flatMap(({ issue, criteria }) =>
        criteria.map((one) => cover({ ...one, id: `${objectiveKey(issue)}/${one.id}` }, vouched(objectiveKey(issue)))),
      ),
    ...policy.criteria
      .filter(({ agents }) => !agents || isWorkOf(agents, parties))
      .map((one) => cover(one, alone || !one.agents)),
    ...amendments.map(({ patterns, by, comment, limited }) =>
      cover(
        { id: `/allow by ${by.login}`, paths: patterns, workflows: patterns, changes: ["add", "modify", "delete"] },
        // It names no agent, so it cannot say which of several it was meant for.
        vouched(comment) && actors.length <= 1 && !limited,
        true,
      ),
    ),
  ];
  const covers: Cover[] = [];
  for (const one of compiling) covers.push(yield* one);
  covers.push(...updatersCovers(policy, parties, builtIn));
  return covers.toSorted((a, b) => Number(b.unattended) - Number(a.unattended));
}

/** Manifests and workflows are covered apart, so that no workflow is deleted by moving it to a manifest's name. */
function updatersCovers({ agents }: Policy, parties: Parties, builtIn: BuiltIn): Cover[] {
  const { updaters, updaterNames = [], updatedWorkflow } = builtIn;
  const listed = Object.entries(agents).filter(([name]) => updaterNames.includes(name.toLowerCase()));
  if (!isWorkOf([...updaters, ...listed.flatMap(([, { users }]) => users)], parties)) return [];
  const workflow = updatedWorkflow === undefined ? null : new RegExp(updatedWorkflow, "s");
  const scopes: Cover["covers"][] = [
    (path, kind) => kind !== "delete" && patternsOf(builtIn).manifest.test(path.folded),
    (path, kind) => kind === "modify" && workflow?.test(path.text) === true,
  ];
  return scopes.map((covers) => ({
    id: "dependency-updates",
    unattended: false,
    workflows: [],
    anyCall: false,
    covers,
  }));
}

/** The first criterion that covers the change. A file that moves within one criterion's scope is not a deletion. */
function findCover({ change, path, move }: Classified, covers: Cover[]): Cover | null {
  const kind = change.before === null ? "add" : change.after === null ? "delete" : "modify";
  const movesWithin = (cover: Cover): boolean =>
    kind === "delete" && move !== null && cover.covers(path, "modify") && cover.covers(move.path, "add");
  return covers.find((cover) => cover.covers(path, kind) || movesWithin(cover)) ?? null;
}
