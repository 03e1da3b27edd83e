import type { DispatchAction } from "../action/action.ts";
import { digest, sameDigest } from "../digest.ts";
import type { Account, Digest } from "../ids.ts";
import type { Binding } from "../verdict/binding.ts";
import { checkName, REQUIRED_CHECK } from "../verdict/standing.ts";
import type { ReasonCode } from "../verdict/verdict.ts";
import { type CommandOf, type Comment, type Refusal, secondOf } from "./command.ts";
import { handOver } from "./hand-over.ts";
import { keepUse, reconsider } from "./hindsight.ts";
import { judge, linesOf, takeUses, watchDeadlines } from "./judge.ts";
import type { Decision } from "./result.ts";
import { conclude, endRepeats, lostItsThread, moveTo, passedThrough, renew, voidAgainst } from "./session.ts";
import { type Execution, type Frozen, isPending, isResting, stands, type Use } from "./state.ts";
import type { Transition } from "./transition.ts";

/** Reasons that waiting for an approval will not cure. */
const FINAL: ReasonCode[] = ["denied", "call-denied", "no-capability", "digest-mismatch"];
const LOOK_AGAIN = 30_000;

/** Decides one execution, and claims it if its executor is ready. Null once it is no longer pending. */
export function settle(t: Transition, execution: Execution): Decision | null {
  reconsider(t, execution);
  if (isPending(execution) && execution.approvals.some(stands)) followRef(t, execution);
  // With no approval to lose, a later denial elsewhere can wait until there is one.
  const matters = execution.decided === null || execution.approvals.length > 0;
  if (isPending(execution) && matters) inheritDenials(t, execution);
  let decision = isPending(execution) ? judgeExecution(t, execution) : null;
  if (isResting(execution) && decision?.verdict.outcome !== "success") {
    endRepeats(t, execution);
    decision = null;
  }
  if (decision?.verdict.outcome === "success") {
    if (execution.executor.kind === "app") claimForApp(t, execution, decision);
    if (execution.executor.kind === "run") claimForRun(t, execution, decision);
    if (!isPending(execution)) decision = null;
    else if (execution.approvals.length === 0) decision = judgeExecution(t, execution);
  }
  if (decision?.action?.kind === "workflow_dispatch") placeCommit(t, execution, decision.action);
  if (decision) watchDeadlines(t, execution, decision);
  answerWaiters(t, execution, decision);
  return decision;
}

/** A dispatch that waits to be sent goes back if its thread is closed, or a comment that it rests on edited or deleted. */
export function recheckClaims(t: Transition): void {
  for (const execution of t.thread.executions.filter(({ stage, cleared }) => stage === "claimed" && cleared)) {
    const { approvals, amendments } = execution;
    const given = [...approvals.filter(stands), ...amendments].map(({ comment }) => comment);
    const comments = [...given, ...amendments.flatMap(({ seconded }) => seconded ?? [])];
    if (lostItsThread(t, execution) || !comments.every((comment) => t.context.intact(comment)))
      t.edit(execution).cleared = false;
  }
}

/** The proposer has computed the digest again, and asks for the one use. */
export function claimForClient(
  t: Transition,
  named: Frozen<Execution>,
  { nonce, reference, computed }: CommandOf<"claim">,
  { by, at }: Comment,
): Refusal | null {
  if (!isPending(named)) return { cause: "spent" };
  if (named.author?.id !== by.id || !named.requests.includes(nonce)) return { cause: "not-yours" };
  const execution = t.edit(named);
  if (!sameDigest(computed, execution.digest as Digest)) {
    voidAgainst(t, execution, computed);
    return { cause: "stale-digest" };
  }
  if (reference.revision !== execution.revision) return { cause: "stale-revision" };
  const decision = judgeExecution(t, execution);
  if (decision.verdict.outcome !== "success") return { cause: "unauthorized" };
  const claimant = `client/${nonce}`;
  const binding = claim(t, execution, claimant, decision, { at, run: null, claimant });
  handOver(t, execution, { binding, nonce, by }, decision);
  return null;
}

function claimForApp(t: Transition, execution: Execution, decision: Decision): void {
  const action = t.action(execution.digest as Digest);
  if (action.kind !== "workflow_dispatch") return;
  const { digest, session } = claim(t, execution, "app", decision, { at: null, run: null });
  t.effects.push({ kind: "dispatch", dispatch: { proposal: execution.id, session, action, digest } });
}

/** The first run that is still at its gate gets the one use. Any others need a new approval. */
function claimForRun(t: Transition, execution: Execution, decision: Decision): void {
  const { now, runs } = t.context;
  const waits = ({ until, fresh }: Execution["waiters"][number]): boolean => fresh || until > now;
  for (const waiter of execution.waiters.filter(waits)) {
    const live = runs.run(waiter.run);
    // GitHub has shown this run before, so one that it does not find now keeps its place.
    if (live === null) {
      t.effects.push({ kind: "look-again", at: now + LOOK_AGAIN });
      continue;
    }
    execution.waiters = execution.waiters.filter((other) => other !== waiter && waits(other));
    if (live.attempt !== waiter.attempt || live.status === "completed") continue;
    const { run, attempt } = waiter;
    const use = { at: secondOf(now), run: { run, attempt } };
    const { digest } = claim(t, execution, `run/${run}/${attempt}`, decision, use);
    conclude(t, execution, { kind: "admitted", run });
    t.effects.push({ kind: "answer-run", to: waiter, why: "granted", digest });
    if (execution.waiters.length > 0) {
      execution.stage = "pending";
      renew(t, execution);
    }
    return;
  }
}

/** Takes the one use, which `decision` has just authorized. */
function claim(
  t: Transition,
  execution: Execution,
  claimant: string,
  decision: Decision,
  use: Pick<Use, "at" | "run" | "claimant">,
): Binding {
  const binding = { digest: execution.digest, session: execution.session, revision: execution.revision } as Binding;
  execution.stage = "claimed";
  execution.cleared = true;
  t.record(execution, { type: "claimed", binding, claimant });
  takeUses(t, execution);
  keepUse(t, execution, decision, { ...use, by: execution.author, commit: null });
  return binding;
}

function judgeExecution(t: Transition, execution: Execution): Decision {
  const { invalid } = t.context;
  return judge(t, execution, { head: execution.commit, governed: true, obstacles: invalid ? [invalid] : [] });
}

function answerWaiters(t: Transition, execution: Execution, decision: Decision | null): void {
  const final = decision?.verdict.reasons.some(({ code }) => FINAL.includes(code)) ?? true;
  const status = execution.executor.kind === "run" && !final ? "waiting" : "refused";
  const digest = execution.digest as Digest;
  for (const to of execution.waiters)
    t.effects.push({ kind: "answer-run", to, why: "verdict", status, until: to.until, digest });
  const staying = execution.waiters.filter(({ until }) => status === "waiting" && until > t.context.now);
  execution.waiters = staying.map((waiter) => ({ ...waiter, fresh: false }));
}

/** The ref may have moved since the dispatch was proposed. */
function followRef(t: Transition, execution: Execution): void {
  // One that is denied keeps its digest, so that asking for that digest again finds the denial.
  if (execution.executor.kind !== "app" || execution.denials.length > 0) return;
  const reading = t.context.runs.dispatch(execution.executor.request);
  if ("problem" in reading) conclude(t, execution, { kind: "rejected", message: reading.problem });
  else if (t.context.runs.isRedacted(reading.action)) conclude(t, execution, { kind: "redacted" });
  else if (digest(reading.action) !== execution.digest) moveWithRef(t, execution, reading.action);
}

function moveWithRef(t: Transition, execution: Execution, action: DispatchAction): void {
  const found = t.keep(action);
  const last = execution.approvals.at(-1)?.comment;
  t.recall({ digest: found });
  // Two proposals with one digest would share their line, which would then be good for a run of each.
  const heir = t.thread.executions.find((other) => other.digest === found);
  if (heir) {
    passedThrough(t, execution, found);
    const message = `${action.ref} moved to a commit for which this thread has had the same dispatch proposed`;
    conclude(t, execution, { kind: "rejected", message });
  } else {
    execution.commit = action.commit;
    moveTo(t, execution, found);
  }
  if (!isPending(heir ?? execution)) return;
  const lines = linesOf(t, t.edit(heir ?? execution));
  t.announce(`moved/${last}/${found}`, { kind: "ref-moved", ref: action.ref, lines });
}

/**
 * Takes on the denials that the same action has had in other threads, such as a gate issue that has since been closed,
 * so that asking elsewhere sheds none. Each person's latest word counts, in whichever thread it was given.
 */
function inheritDenials(t: Transition, execution: Execution): void {
  const others = t.context.runs.elsewhere(execution.commit, execution.digest as Digest, execution.kind);
  const isLater = (a: Execution, b: Execution, { id }: Account): boolean => {
    const [one, other] = [a.lastWord[id], b.lastWord[id]];
    return one !== undefined && (other === undefined || (one.at - other.at || one.id - other.id) > 0);
  };
  for (const source of others) {
    for (const { by, why } of source.denials) {
      const word = source.lastWord[by.id];
      if (!word || !isLater(source, execution, by) || others.some((other) => isLater(other, source, by))) continue;
      execution.lastWord[by.id] = word;
      execution.approvals = execution.approvals.filter((approval) => approval.by.id !== by.id);
      execution.denials = [...execution.denials.filter((denial) => denial.by.id !== by.id), { by, why }];
      t.record(execution, { type: "denied", by, comment: `comment/${word.id}`, why });
    }
  }
}

/** Finds out, once for each digest and revision, whether a dispatch's commit is on a branch that requires the check. */
function placeCommit({ context }: Transition, execution: Execution, { ref, commit }: DispatchAction): void {
  const key = `${execution.digest}@${execution.revision}`;
  if (context.defaultBranch === null || execution.placed === key) return;
  const { name: branch, tip } = context.defaultBranch;
  const isGated = (name: string): boolean => checkName(name, branch, context.policy) === REQUIRED_CHECK;
  const landed = commit === tip || context.runs.isOnDefaultBranch(commit);
  const gated = ref.startsWith("refs/heads/") && isGated(ref.slice("refs/heads/".length));
  const reviewed = (landed && (gated || isGated(branch))) || (gated && ref === `refs/heads/${branch}`);
  execution.offDefault = reviewed ? null : { branch, tip, landed, gated };
  execution.placed = key;
}
