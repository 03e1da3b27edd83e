/**
 * Which edits of the policy bear on a proposal. This only settles whether its revision goes on: a verdict is always
 * decided under the whole policy in force.
 */
import { type Action, type ExecutionAction, isWithheld, nameOf } from "../action/action.ts";
import { pathBytes } from "../action/pull-request-action.ts";
import { matchCalls } from "../call/match-calls.ts";
import { canonicalJson } from "../digest.ts";
import { TooLarge } from "../errors.ts";
import { accountOf, limitsOf, type Trace } from "../provenance/governance.ts";
import type { Steps } from "../steps.ts";
import type { Proposal, PullRequest } from "../thread/state.ts";
import { matchCall } from "../verdict/assess.ts";
import { toPath } from "../verdict/risk.ts";
import { matchEach } from "./comparisons.ts";
import { type Matcher, type Path, pathCompiler } from "./glob.ts";
import { DEFAULT_POLICY, type Layer, type Policy } from "./policy.ts";

/** What an entry can match, apart from paths. */
interface Subject {
  /** Null for a pull request. */
  call: ExecutionAction | null;
  traces: Trace[];
  /** Whether one of these had a hand in it, or has answered it. */
  involves(users: (string | number)[]): boolean;
}

/** Whether an entry bears on a proposal, or the patterns that one of its paths has to match for that. */
type Bearing = boolean | { paths: string[] };

type EntryOf<T> = T extends (infer Entry)[] ? Entry : [name: string, T[keyof T]];
type Test<Entry> = (entry: Entry, subject: Subject) => Bearing;

/** Every key of the policy. Any edit of one that is `whole` bears on every proposal, and of one that is `none` on none. */
const KEYS: { [K in keyof Required<Layer>]: "whole" | "none" | Test<EntryOf<NonNullable<Layer[K]>>> } = {
  mode: "whole",
  govern: "whole",
  branches: "whole",
  objective: "whole",
  outsiders: "whole",
  approvers: "whole",
  approvals: "whole",
  expires: "whole",
  obligations: "whole",
  carry_over: "whole",
  labels: "none",
  required: "none",
  inherited: "none",
  trusted: (bot, { involves }) => involves([bot]),
  agents: ([name, agent], { involves, traces }) =>
    involves(agent.users) ||
    limitsOf(traces, { ...DEFAULT_POLICY, agents: { [name]: { ...agent, may: {} } } }).length > 0,
  risk: ({ paths }) => ({ paths }),
  calls: (entry, { call }) =>
    call !== null && call.kind !== "workflow_dispatch" && (isWithheld(call) || matchCalls([entry], call).length > 0),
  criteria: ({ agents, paths, workflows }, { call, involves }) =>
    (!agents || involves(agents)) && (call ? matchCall(workflows, nameOf(call), fileOf(call)) : { paths }),
};

/** One test for each entry that was added or removed. An entry that was changed is both. */
export type Edit = ((subject: Subject) => Bearing)[];

/** Null if it bears on every proposal. A policy with no floor asks what it would if it were its own floor. */
export function editBetween(before: Policy, after: Policy): Edit | null {
  const top = editOfLayer(before, after);
  const floor = before.floor || after.floor ? editOfLayer(before.floor ?? before, after.floor ?? after) : [];
  return top && floor && [...top, ...floor];
}

function editOfLayer(before: Layer, after: Layer): Edit | null {
  const edit: Edit = [];
  for (const [key, test] of Object.entries(KEYS) as [keyof Layer, "whole" | "none" | Test<unknown>][]) {
    if (test === "none" || canonicalJson([before[key] ?? null]) === canonicalJson([after[key] ?? null])) continue;
    if (test === "whole") return null;
    const [earlier, later] = [entriesOf(before[key]), entriesOf(after[key])];
    // The first entry that fits can be the one that counts.
    if (sharedOrder(earlier, later) !== sharedOrder(later, earlier)) return null;
    for (const [text, entry] of [...earlier, ...later])
      if (earlier.has(text) !== later.has(text)) edit.push((subject) => test(entry, subject));
  }
  return edit;
}

function entriesOf(value: unknown): Map<string, unknown> {
  const entries = Array.isArray(value) ? value : Object.entries(value ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return new Map(entries.map((entry) => [canonicalJson([entry]), entry]));
}

function sharedOrder(entries: Map<string, unknown>, others: Map<string, unknown>): string {
  return [...entries.keys()].filter((text) => others.has(text)).join();
}

/** All that `bearsOn` reads of a proposal, apart from its action. */
export interface Involved {
  accounts: number[];
  traces: Trace[];
}

export function involvedIn(proposal: Proposal & Pick<PullRequest, "provenance">): Involved {
  const { author, agents, pushers, requesters, approvals, denials, amendments, halfAmendments } = proposal;
  const traces = proposal.provenance?.traces ?? [];
  const answered = [...approvals, ...denials, ...amendments, ...halfAmendments].map(({ by }) => by);
  const all = [author, ...agents, ...pushers, ...requesters, ...answered, ...traces.map(accountOf)];
  return { accounts: all.flatMap((account) => account?.id ?? []), traces };
}

/** Whether one of the entries matches the proposal, in any way that a rule could. Past a limit it is taken to. */
export function* bearsOn(edit: Edit, action: Action, { accounts, traces }: Involved): Steps<boolean> {
  const ids = new Set<string | number>(accounts);
  const call = action.kind === "pull_request" ? null : action;
  const found = edit.map((test) => test({ call, traces, involves: (users) => users.some((user) => ids.has(user)) }));
  if (found.includes(true)) return true;
  const compile = pathCompiler();
  const matchers: Matcher<Path>[] = [];
  for (const { paths } of found.filter((one) => typeof one === "object"))
    matchers.push(yield* compile(paths, "restricts"), yield* compile(paths, "permits"));
  let matched = false;
  function* unmatchedPaths(): Generator<string> {
    for (const path of pathsOf(action)) {
      if (matched || matchers.length === 0) return;
      yield path;
    }
  }
  try {
    yield* matchEach(unmatchedPaths(), (text) => {
      const path = toPath(text);
      matched = matchers.some((matches) => matches(path));
    });
  } catch (error) {
    if (error instanceof TooLarge) return true;
    throw error;
  }
  return matched;
}

/** A rule on a workflow's file also holds for dispatching it. */
function* pathsOf(action: Action): Generator<string> {
  if (action.kind === "workflow_dispatch") yield action.workflow;
  if (action.kind === "pull_request")
    for (const change of action.changes) yield "path" in change ? change.path : pathBytes(change).toString();
}

function fileOf(call: ExecutionAction): string | null {
  return call.kind === "workflow_dispatch" ? call.workflow : null;
}
