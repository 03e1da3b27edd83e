import type { Context, Input, InputOf } from "./input.ts";
import { linesOf } from "./judge.ts";
import { reviewObjective } from "./objective.ts";
import { endRedacted, hearOfRun } from "./propose.ts";
import { advance } from "./pull-request.ts";
import type { Applied } from "./result.ts";
import { routeComment } from "./route.ts";
import { forgetContract, resumePending } from "./session.ts";
import { recheckClaims, settle } from "./settle.ts";
import type { Execution, Frozen, Thread } from "./state.ts";
import { Transition } from "./transition.ts";

/**
 * The only way that authority changes. It is pure: the state and the input are left as they are, and all else comes
 * from the context. A comment's commands are routed inside, so no caller can put one to the wrong proposal.
 *
 * `state.ts`, `input.ts` and `result.ts` have the types. `order.ts` says which input comes first. `session.ts` has all
 * that ends a session or voids an approval, and `judge.ts` gathers the facts for `decide`.
 */
export function apply(state: Frozen<Thread>, input: InputOf<"redaction" | "restore">): Applied;
export function apply(state: Frozen<Thread>, input: Input, context: Context): Applied;
export function apply(state: Frozen<Thread>, input: Input, context?: Context): Applied {
  const transition = new Transition(state, context as Context);
  const { response = null, decision = null } = take(transition, input);
  const { thread, events, documents, effects, touched } = transition;
  return { state: thread, events, documents, effects, touched, response, decision };
}

/** For what happens to one execution outside any pass. These inputs read nothing else of its thread. */
export function applyAlone(execution: Frozen<Execution>, kind: "redaction" | "restore"): Applied {
  const thread = { repository: 0, number: 0, pullRequest: null, objective: null, open: true, reopened: null };
  return apply({ ...thread, executions: [execution] }, { kind, execution: execution.id });
}

/** The lines with which a person would approve one of the thread's proposals. */
export function linesFor(state: Frozen<Thread>, id: string, context: Context): string[] {
  const transition = new Transition(state, context);
  const proposal = [state.pullRequest, ...state.executions].find((one) => one?.id === id);
  return proposal ? linesOf(transition, transition.edit(proposal)) : [];
}

function take(t: Transition, input: Input): Partial<Pick<Applied, "response" | "decision">> {
  const { pullRequest, executions } = t.thread;
  const execution = (id: string): Frozen<Execution> => executions.find((one) => one.id === id) as Frozen<Execution>;
  if (input.kind === "comment") return { response: routeComment(t, input) };
  if (input.kind === "settle") return { decision: settle(t, t.edit(execution(input.execution))) };
  if (input.kind === "review") review(t, input);
  else if (input.kind === "run") hearOfRun(t, input.news);
  else if (input.kind === "redaction") endRedacted(t, t.copy(execution(input.execution)) as Execution);
  else if (input.kind === "restore") forgetContract(t.copy(execution(input.execution)));
  else if (pullRequest) return { decision: advance(t, t.edit(pullRequest), input) };
  else throw new Error(`An issue takes no input of the kind ${input.kind}`);
  return {};
}

function review(t: Transition, { edits }: InputOf<"review">): void {
  if (t.thread.pullRequest) t.edit(t.thread.pullRequest);
  reviewObjective(t, edits);
  resumePending(t);
  recheckClaims(t);
}
