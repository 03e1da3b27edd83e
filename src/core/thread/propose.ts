import { type DispatchAction, type ExecutionAction, nameOf, REDACTED } from "../action/action.ts";
import { digest } from "../digest.ts";
import type { Account, Oid } from "../ids.ts";
import { isAgent } from "../policy/agents.ts";
import { policyFor } from "../policy/layers.ts";
import { type CommandOf, MAX_PENDING, type Refusal, secondOf } from "./command.ts";
import type { ExecutionContext, RunNews } from "./input.ts";
import { conclude, joinSession, moveTo, renew, resume, voidAgainst } from "./session.ts";
import { type Execution, type Executor, type Frozen, isPending, newProposal, stands } from "./state.ts";
import type { Transition } from "./transition.ts";

const MAX_REQUESTS = 20;
const MAX_ROUNDS = 5;

interface Proposing {
  action: ExecutionAction;
  commit: Oid;
  executor: Executor;
}

/** A `/dispatch`, or a client's `propose`. */
export function proposeByCommand(
  t: Transition,
  command: CommandOf<"dispatch" | "propose">,
  by: Account,
): Refusal | null {
  const proposing = proposingOf(t.context.runs, command);
  if ("problem" in proposing) return { cause: "cannot-propose", problem: proposing.problem };
  const execution = propose(t, by, proposing);
  if ("cause" in execution) return execution;
  if (command.name !== "propose") return null;
  execution.unfinished =
    command.unfinished === true && (execution.requests.length === 0 || execution.unfinished === true);
  execution.requests = [...execution.requests, command.nonce].slice(-MAX_REQUESTS);
  return null;
}

function proposingOf(
  runs: ExecutionContext,
  command: CommandOf<"dispatch" | "propose">,
): Proposing | { problem: string } {
  if (command.name === "dispatch") {
    const reading = runs.dispatch(command.request);
    if ("problem" in reading) return reading;
    const { action, stated } = reading;
    const request = { ...command.request, ref: action.ref, inputs: stated };
    return { action, commit: action.commit, executor: { kind: "app", request } };
  }
  const { action, commit } = command;
  if (action.kind === "command" && action.commit !== commit)
    return { problem: "the line and the action name different commits" };
  if (!runs.fits(action)) return { problem: "the arguments are too long to be shown whole" };
  if (!runs.hasCommit(commit)) return { problem: `the repository has no commit ${commit}; push it first` };
  return { action, commit, executor: { kind: "client" } };
}

/**
 * Joins the session that is pending for this action, or starts one. The same digest is always the same proposal, so
 * its revision never repeats, and a denial is not shed by asking again.
 */
function propose(t: Transition, by: Account, proposing: Proposing): Execution | Refusal {
  const { action, commit, executor } = proposing;
  if (t.context.runs.isRedacted(action)) return { cause: "cannot-propose", problem: REDACTED };
  const found = digest(action);
  t.recall({ digest: found });
  const same = t.thread.executions.filter((one) => one.digest === found);
  const earlier = same.find(isPending) ?? same.find(({ stage }) => stage !== "claimed");
  if (earlier?.stage !== "pending" && t.pending.length >= MAX_PENDING) return { cause: "too-many-proposals" };
  if (!earlier && same.length > 0)
    return { cause: "cannot-propose", problem: "the same dispatch is being sent just now" };
  const execution = t.edit(earlier ?? newExecution(t, by, proposing));
  // Those who asked at another commit watch a check that is about to end.
  if (execution.commit !== commit) execution.requests = [];
  execution.commit = commit;
  if (earlier && !isPending(execution) && action.kind === "workflow_dispatch") closeRound(execution);
  if (!isPending(execution)) execution.since = secondOf(t.context.now);
  if (joinSession(t, execution, by, executor)) return execution;

  for (const to of execution.waiters.splice(0))
    t.effects.push({ kind: "answer-run", to, why: "taken-over", by, digest: found });
  const agent = isAgent(by, policyFor(t.context.policy, { ...execution, executor })) ? by : null;
  // A person is not held to the objectives of whoever asked for the same thing before.
  if (agent === null && execution.author?.id !== by.id) execution.objectives = [];
  const { open: endsWithThread, reopened } = t.thread;
  // `claim` stays, because its winner may not have seen it yet.
  const fresh: Partial<Execution> = { stage: "pending", requests: [], fate: null, endsWithThread, reopened, executor };
  Object.assign(execution, fresh, { author: by, agent, agents: agent ? [agent] : [], requesters: [by] });
  delete execution.repeated;
  t.record(execution, { type: "proposed", by, digest: t.keep(action, found), executor: executor.kind });
  moveTo(t, execution, found);
  renew(t, execution);
  return execution;
}

/** Keeps what the comment of a dispatch that is over has to go on saying. */
function closeRound(execution: Execution): void {
  const { rounds = [], digest, fate } = execution;
  const round = (rounds.at(-1)?.round ?? -1) + 1;
  execution.rounds = [...rounds, { round, digest, fate: fate && "run" in fate ? fate : null }].slice(-MAX_ROUNDS);
}

function newExecution({ thread }: Transition, by: Account, { action, commit, executor }: Proposing): Execution {
  const count = thread.executions.length + (thread.filed ?? 0);
  const proposal = newProposal(`${thread.repository}/execution/${thread.number}/${count + 1}`, by);
  const call = { kind: action.kind, name: nameOf(action), commit, executor };
  const unasked = { requests: [], claim: null, cleared: false, waiters: [], endsWithThread: true, fate: null };
  return { ...proposal, governed: { kind: "execution" }, ...call, stage: "ended", ...unasked };
}

/** Takes in what the App's other jobs have found out about runs and dispatches. */
export function hearOfRun(t: Transition, news: RunNews): void {
  if (news.kind === "dispatch-ended") endDispatch(t, news);
  else if (news.kind === "unapproved") reportUnapproved(t, news);
  else admitWaiter(t, news);
}

function endDispatch(t: Transition, news: Extract<RunNews, { kind: "dispatch-ended" }>): void {
  const sent = t.thread.executions.find(({ id, session }) => id === news.proposal && session === news.session);
  if (sent?.stage !== "claimed") return;
  const execution = t.edit(sent);
  const { fate, at } = news;
  const run = typeof fate !== "string" && fate.kind === "started" ? { run: fate.run, attempt: 1 } : undefined;
  execution.use = execution.use && run && at !== undefined ? { ...execution.use, at, run } : undefined;
  if (typeof fate === "string") {
    // Nothing was sent, so it is judged afresh.
    execution.stage = "pending";
    t.record(execution, { type: "claim-returned", cause: fate });
    t.effects.push({ kind: "release-uses", holder: news.session });
    resume(t, execution);
  } else conclude(t, execution, fate);
}

/** A run asks at its gate. */
function admitWaiter(t: Transition, news: Extract<RunNews, { until: number }>): void {
  const { action, by, run, attempt, until } = news;
  // A step can ask several times before its first answer, and a late repeat must not take a grant back.
  if (t.context.runs.isGranted({ run, attempt })) return;
  const execution = propose(t, by, { action, commit: action.commit, executor: { kind: "run" } });
  if ("cause" in execution) {
    t.effects.push({ kind: "answer-run", to: { run, attempt }, why: "not-proposed", refusal: execution });
    return;
  }
  execution.waiters = [...execution.waiters.filter((one) => one.run !== run), { run, attempt, until, fresh: true }];
  if (!execution.approvals.some(stands)) voidOthers(t, execution);
}

/** An agent that was approved for one thing and comes with another has lost that approval. Both digests are recorded. */
function voidOthers(t: Transition, execution: Execution): void {
  const { id, name, author, session, revision } = execution;
  const unused = ({ executor, approvals, waiters }: Frozen<Execution>): boolean =>
    executor.kind === "run" && approvals.some(stands) && waiters.every(({ until }) => until <= t.context.now);
  for (const found of t.pending.filter(unused)) {
    if (found.id === id || found.name !== name || found.author?.id !== author?.id) continue;
    const other = t.edit(found);
    const approvals = other.approvals.filter((one) => stands(one) && one.waives === null);
    voidAgainst(t, other, execution.digest);
    // The new proposal shows them as lost too, by their digest alone.
    for (const { binding, ...approval } of approvals)
      execution.approvals.push({ ...approval, binding: { ...binding, session: session ?? binding.session, revision } });
  }
}

/** A run that asked nobody. If it was stopped in time, approving the proposal has the App dispatch the same thing properly. */
function reportUnapproved(t: Transition, news: Extract<RunNews, { kind: "unapproved" }>): void {
  const { action, by, run, attempt, cancelled } = news;
  const fate = { kind: "unapproved", run, cancelled } as const;
  const proposed = action && propose(t, by, dispatchAgain(action));
  const execution = proposed && !("cause" in proposed) ? proposed : null;
  if (execution) execution.fate = fate;
  if (execution && !cancelled) conclude(t, execution, fate);
  const subject = execution ?? { id: `${t.thread.repository}/run/${run}` };
  const found = action && digest(action);
  t.record(subject, { type: "bypassed", how: "dispatch", by, digest: found, run, attempt, cancelled });
  const problem = proposed && "problem" in proposed ? proposed.problem : news.problem;
  t.announce(`run/${run}/${attempt}`, { kind: "bypassed-run", by, fate, digest: execution?.digest ?? null, problem });
}

function dispatchAgain(action: DispatchAction): Proposing {
  const { workflow, ref, commit, inputs } = action;
  return { action, commit, executor: { kind: "app", request: { workflow, ref, inputs: Object.entries(inputs) } } };
}

export function endRedacted(t: Transition, execution: Execution): void {
  execution.waiters = [];
  conclude(t, execution, { kind: "redacted" });
}
