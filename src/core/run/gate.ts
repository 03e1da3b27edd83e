import { REDACTED } from "../action/action.ts";
import { digest } from "../digest.ts";
import type { Digest } from "../ids.ts";
import { actsInPerson, isMergeQueue } from "../policy/agents.ts";
import type { Policy } from "../policy/policy.ts";
import type { RunNotice } from "../thread/notice.ts";
import type { DispatchReading } from "./dispatch.ts";
import {
  answerInForce,
  hasRefusedStep,
  type LiveRun,
  lookAgain,
  type RunAnswer,
  type RunPass,
  remember,
  withEvent,
} from "./run.ts";
import { findSignedMerge, type MergeContext, type MergeFinding } from "./signed-merge.ts";

const LOOK_AGAIN = 2000;
const OBSERVED: RunAnswer = { status: "granted", message: "Not approved, but the policy says mode: observe." };

export type GateQuestion = Extract<RunNotice, { kind: "gate-asked" }>;

export interface GateContext {
  answerOf(attempt: number): RunAnswer | null;
  /** How an earlier attempt ended. Null if it has not, or GitHub does not say. */
  conclusionOf(attempt: number): string | null;
  actionOf(question: GateQuestion): DispatchReading;
}

/** Whether it may use the approval of an earlier attempt that failed. Under `govern: everyone` a person may be an agent. */
function mayRetry({ trigger, unattributed }: LiveRun, policy: Policy): boolean {
  return policy.govern !== "everyone" && !unattributed && actsInPerson(trigger, policy);
}

/** A person's re-run finishes what was approved, if the last attempt that held the approval did not succeed. */
export function inheritApproval(pass: RunPass, context: GateContext): RunPass {
  const { live } = pass;
  const { run, attempt, workflow, trigger: by } = live;
  if (pass.answer || !pass.governed || !mayRetry(live, pass.policy)) return pass;
  for (let earlier = attempt - 1; earlier > 0; earlier--) {
    const answer = context.answerOf(earlier);
    if (answer?.status !== "granted") continue;
    const conclusion = answerInForce(answer, live) && context.conclusionOf(earlier);
    if (!conclusion || conclusion === "success") return pass;
    const { digest } = answer;
    const message = `${by.login} re-ran an approved run that had failed.`;
    const inherited: RunPass = { ...pass, answer: { status: "granted", message, digest } };
    return withEvent(inherited, { type: "noted", how: "dispatch", by, workflow, digest: digest ?? null, run, attempt });
  }
  return pass;
}

/** Keeps the digest that a gate step stands or falls with, or its answer if there is nothing to wait for. */
export function answerStep(pass: RunPass, question: GateQuestion, context: GateContext): RunPass {
  const { live, answer, by } = pass;
  const { run, attempt, workflow } = live;
  const reply = (next: RunPass, to: Digest | RunAnswer): RunPass =>
    remember(next, { asks: { ...next.state.asks, [question.ask]: to } });
  const refuse = (next: RunPass, computed: Digest | null, cause: string): RunPass => {
    const event = { type: "run-refused", run, attempt, approved: answer?.digest ?? null, computed, cause } as const;
    return reply(withEvent(next, event), pass.observing ? OBSERVED : { status: "refused", message: cause });
  };

  if (question.attempt !== attempt || question.commit !== live.commit || question.workflow !== workflow) {
    return reply(pass, { status: "refused", message: "The token is not of this run's current attempt." });
  }
  if (!pass.governed) return reply(pass, { status: "granted", message: "A person's own dispatch is not governed." });
  const reading = question.withheld ? { problem: REDACTED } : context.actionOf(question);
  if ("problem" in reading) return refuse(remember(pass, reading), null, `Refused: ${reading.problem}.`);
  const { action } = reading;
  const computed = digest(action);
  if (answer?.digest && answer.digest !== computed) {
    const message = `digest-mismatch: this run stands for ${answer.digest}, and the step's arguments give ${computed}.`;
    return refuse(pass, computed, message);
  }
  const described = remember(pass, { action });
  if (pass.observing && answer === null) return reply(described, OBSERVED);
  if (answer && answer.status !== "waiting") return reply(described, computed);
  return {
    ...reply(described, computed),
    answer: answer ?? { status: "waiting", message: "Opening the proposal.", digest: computed },
    reports: [...pass.reports, { kind: "approval-asked", by, workflow, run, attempt, action, until: question.until }],
  };
}

/** What a step is told that asked for this digest. A grant is good for its own digest alone. */
export function answerForStep(asked: Digest, answer: RunAnswer): RunAnswer {
  if (answer.status === "granted" && answer.digest !== asked) return { status: "refused", message: "digest-mismatch" };
  return answer;
}

/** What to tell the protection rules of these environments. With no `refusal` they let the run go on. */
interface EnvironmentReview {
  pass: RunPass;
  environments: string[];
  refusal: string | null;
}

/** Answers the environments that wait for this run, unless its own gate step waits too, or its merge is yet to be read. */
export function reviewEnvironments(
  pass: RunPass,
  asking: string[],
  now: number,
  context: MergeContext,
): EnvironmentReview {
  const { live, state, answer, observing } = pass;
  // An answer names no attempt, so one meant for a finished attempt could only reach a re-run.
  const environments = live.status === "completed" ? [] : [...new Set([...state.environments, ...asking])];
  const held = { pass: remember(pass, { environments }), environments: [], refusal: null };
  if (answer?.status === "waiting" && !observing) return held;
  const merge = environments.length > 0 && !observing ? findSignedMerge(pass, now, context) : "other";
  if (merge === "unread") return { ...held, pass: lookAgain(held.pass, now + LOOK_AGAIN) };
  const refusal = observing ? null : whyNotDeploy(pass, merge);
  return { pass: remember(pass, { environments: [] }), environments, refusal };
}

function whyNotDeploy(pass: RunPass, merge: MergeFinding): string | null {
  const { live, answer, governed } = pass;
  if (live.event === "workflow_dispatch") {
    if (!governed || (answer?.status === "granted" && !hasRefusedStep(pass))) return null;
    return "This attempt holds no approval. Propose it with /dispatch, or put Countersign's gate step in a job that runs before this one.";
  }
  // Any other run has no arguments to approve, so it has to run what the required check has already let through.
  const merged = pass.gated && !live.event.startsWith("pull_request");
  const queued = live.event === "push" && isMergeQueue(live.trigger);
  if (merged && (!governed || queued || merge === "signed")) return null;
  if (merge === "tag") {
    return "The merge was signed, but a tag with the branch's name could have started this run too. Give the workflow's push trigger a branches filter and no tags filter, or deploy with /dispatch.";
  }
  if (merged) {
    return "A governed account started this run: an agent, someone with a key in the policy, or anyone under govern: everyone. Give the workflow a workflow_dispatch trigger and propose it with /dispatch. A merge queue's push passes too, and so does the first attempt after a key holder merges what was approved by signature.";
  }
  const both = pass.policy.floor
    ? " The organization's required policy and this repository's both have to gate the branch."
    : "";
  return `Only an approved dispatch, or a person's run on a branch that requires the countersign check, may use this environment.${both}`;
}
