import type { Gating } from "../action/gate-steps.ts";
import { digest } from "../digest.ts";
import type { Digest } from "../ids.ts";
import { isAgent, isKnownAgent } from "../policy/agents.ts";
import type { DispatchHint } from "../thread/notice.ts";
import type { DispatchReading } from "./dispatch.ts";
import { hasRefusedStep, type LiveRun, lookAgain, NEVER, type RunPass, remember, withEvent } from "./run.ts";

/** How long a run gets to reach its gate step, and to end once that step has failed. */
const GRACE = 120_000;
/** How long a cancelled run gets to end, before the steps that ignore a cancellation are ended too. */
const WIND_DOWN = 30_000;
/** How long the report waits for the delivery that has the inputs. */
const INPUTS_WAIT = 30_000;
const LOOK_AGAIN = 5000;

export interface BypassContext {
  gating(): Gating;
  /** The delivery that seems to have this run's inputs. */
  hint(): DispatchHint | null;
  actionOf(hint: DispatchHint): DispatchReading;
  /** A digest of those inputs that gives none of them away. */
  sealedDigestOf(hint: DispatchHint): Digest | null;
}

interface Detection {
  pass: RunPass;
  /** What to ask of GitHub, before `recordBypass`. */
  request?: "cancel" | "force-cancel";
  /** For a run that has gone round the gate and is not on record yet. */
  treatment?: "stop" | "note";
}

/** Finds out whether a dispatch has gone round the gate. This detects; it cannot prevent. */
export function detectBypass(from: RunPass, now: number, context: BypassContext): Detection {
  const { live, answer, state } = from;
  if (live.event !== "workflow_dispatch" || !from.governed || answer?.status === "granted") return { pass: from };
  if (state.reported) return insist(from, now);
  if (answer?.withdrawn) {
    const pass = remember(from, { reported: true, stopped: { at: now, cancelled: true } });
    return live.status === "completed" ? { pass } : { pass: lookAgain(pass, now + WIND_DOWN), request: "cancel" };
  }
  const gating = state.gating ?? context.gating();
  const read = remember(from, { gating });
  // With an answer and no question it is the App's own run of a ref that had moved, which is cancelled and recorded.
  if (answer && !hasSteps(from) && live.conclusion === "cancelled") return { pass: read };
  const pass = isRefused(read) ? remember(read, { refusedAt: state.refusedAt ?? now }) : read;
  const treatment = treatmentOf(pass, gating);
  if (treatment === "leave") return { pass };
  return state.stopped ? { ...insist(pass, now), treatment } : stopWhenDue(pass, gating, treatment, now);
}

function stopWhenDue(from: RunPass, gating: Gating, treatment: "stop" | "note", now: number): Detection {
  const { live, state, observing } = from;
  const pass = live.status === "in_progress" ? remember(from, { startedAt: state.startedAt ?? now }) : from;
  const at = bypassesAt(pass, gating);
  if (now < at) return { pass: lookAgain(pass, at) };
  const over = live.status === "completed";
  const cancelled = treatment === "stop" && over && live.conclusion === "cancelled";
  const request = treatment === "stop" && !over && !observing ? "cancel" : undefined;
  return { pass: remember(pass, { stopped: { at: now, cancelled } }), treatment, request };
}

function hasSteps({ state }: RunPass): boolean {
  return Object.keys(state.asks).length > 0;
}

/** Whether the gate knows of it, from a gate step or because the App dispatched it. */
function hasAsked(pass: RunPass): boolean {
  return pass.answer !== null || hasSteps(pass);
}

function isRefused(pass: RunPass): boolean {
  return hasSteps(pass) && (pass.answer ? pass.answer.status === "refused" : hasRefusedStep(pass));
}

/** What becomes of a governed run that holds no grant. */
function treatmentOf(pass: RunPass, gating: Gating): "stop" | "note" | "leave" {
  const { live, starters, policy } = pass;
  // The App starts nothing but what was approved, so a run of its own with no grant is not what it meant to start.
  if (hasAsked(pass) || live.trigger.login === pass.appLogin || pass.state.stopped?.cancelled) return "stop";
  if (gating.required || policy.govern === "everyone" || starters.some((one) => isKnownAgent(one, policy)))
    return "stop";
  return starters.some((one) => isAgent(one, policy)) ? "note" : "leave";
}

/** From when it counts as having gone round the gate: 0 for already, and never for not as things stand. */
function bypassesAt(pass: RunPass, gating: Gating): number {
  const { answer, state } = pass;
  const { status, conclusion } = pass.live;
  if (!hasAsked(pass)) return status === "completed" || !gating.reachable ? 0 : (state.startedAt ?? NEVER) + GRACE;
  // A run that stops at its gate fails, and so can one that goes on. Only its file tells the two apart.
  if (status === "completed")
    return conclusion === "success" || (conclusion === "cancelled" ? gating.unheld : gating.goesOn) ? 0 : NEVER;
  // When its step gives up, or was refused.
  const shutAt = (answer?.status === "waiting" && hasSteps(pass) ? answer.until : state.refusedAt) ?? NEVER;
  if (gating.goesOn) return shutAt;
  return status === "in_progress" ? shutAt + GRACE : NEVER;
}

function insist(pass: RunPass, now: number): Detection {
  const { stopped } = pass.state;
  if (!stopped?.cancelled || stopped.forced || pass.live.status === "completed") return { pass };
  if (now < stopped.at + WIND_DOWN) return { pass: lookAgain(pass, stopped.at + WIND_DOWN) };
  return { pass: remember(pass, { stopped: { ...stopped, forced: true } }), request: "force-cancel" };
}

/** Reports what was detected, or only notes it if it is another bot's run. `taken` says that GitHub took the request. */
export function recordBypass(found: Detection, taken: boolean, now: number, context: BypassContext): RunPass {
  const { live, state, by } = found.pass;
  const { run, attempt, workflow } = live;
  if (!found.treatment || !state.stopped) return found.pass;
  const { at } = state.stopped;
  const justCancelled = found.request === "cancel" && taken;
  const cancelled = justCancelled || state.stopped.cancelled;
  let { pass } = found;
  if (justCancelled) pass = lookAgain(remember(pass, { stopped: { at, cancelled } }), at + WIND_DOWN);

  // The re-run of a recorded run has no delivery with inputs, and must not take another run's.
  const described = state.action !== null || state.noted !== undefined || hasAsked(pass);
  const hint = described ? null : context.hint();
  // Where the run's own webhooks were lost, the one with its inputs is as late as the run is old.
  const patience = (pass.delivered || pass.stored ? at : live.startedAt) + INPUTS_WAIT;
  if (!described && hint === null && now < patience) return lookAgain(pass, Math.min(now + LOOK_AGAIN, patience));

  if (found.treatment === "note") {
    // An action that the App has already is one that it has published.
    const noted = state.noted ?? (state.action ? digest(state.action) : hint && context.sealedDigestOf(hint));
    const event = { type: "noted", how: "dispatch", by, workflow, digest: noted, run, attempt } as const;
    return withEvent({ ...remember(pass, { reported: true, noted }), noted: event }, event);
  }
  const reading = hint && context.actionOf(hint);
  const action = reading && "action" in reading ? reading.action : state.action;
  const problem = reading && "problem" in reading ? reading.problem : state.problem;
  return {
    ...remember(pass, { reported: true, action }),
    reports: [...pass.reports, { kind: "unapproved", by, workflow, run, attempt, action, cancelled, problem }],
  };
}

/** A run carries no inputs and that delivery no run id, so the match is a good guess. Nothing is ever granted on it. */
export function likeliestHint<H extends { hint: DispatchHint; receivedAt: number }>(
  hints: H[],
  live: LiveRun,
): H | undefined {
  const fits = ({ hint: { workflow, sender, ref } }: H): boolean =>
    workflow === live.workflow && sender === live.actor.id && ref.replace(/^refs\/\w+\//, "") === live.branch;
  const distance = ({ receivedAt }: H): number => Math.abs(receivedAt - live.createdAt);
  return hints.filter(fits).sort((a, b) => distance(a) - distance(b))[0];
}
