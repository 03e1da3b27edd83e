import { bypassesAt, type Progress, treatmentOf } from "../../core/run/run-rules.ts";
import type { DispatchHint } from "../../core/thread/notice.ts";
import type { LiveRun } from "../../github/read-runs.ts";
import { cancelRun } from "../../github/write-runs.ts";
import { decryptInputs } from "../../secrets/encrypt-inputs.ts";
import { takeHint } from "../../store/runs.ts";
import { noteRun } from "./note-run.ts";
import { dispatchActionAt } from "./read-dispatch-action.ts";
import { readGating } from "./read-gating.ts";
import type { RunPass } from "./reconcile-run.ts";

/** How long the report waits for the delivery that has the inputs. */
const INPUTS_WAIT = 30_000;
const LOOK_AGAIN = 5000;
/** How long a cancelled run gets to end, before the steps that ignore a cancellation are ended too. */
const WIND_DOWN = 30_000;

/**
 * Cancels and reports a dispatch that has gone round the gate, or only records it if it is another bot's. This detects;
 * it cannot prevent.
 */
export async function stopUnapproved(pass: RunPass): Promise<void> {
  const { gate, live, state, by } = pass;
  const { run, attempt, workflow } = live;
  if (live.event !== "workflow_dispatch" || !pass.governed || pass.answer?.status === "granted") return;
  if (state.reported) return insist(pass);
  state.gating ??= await readGating(gate.github, workflow, live.commit, pass.defaultTip ?? live.commit);
  const { gating } = state;
  const now = gate.now();
  // With an answer and no question it is the App's own run of a ref that had moved, which is cancelled and recorded.
  const drifted = pass.answer !== null && Object.keys(state.asks).length === 0;
  if (drifted && live.conclusion === "cancelled") return;
  const asked = drifted ? { shutAt: null } : askedOf(pass, now);
  // The App starts nothing but what was approved, so a run of its own with no grant is not what it meant to start.
  const treatment =
    asked || pass.own || state.stopped?.cancelled ? "stop" : treatmentOf(pass.starters, gating, pass.policy);
  if (treatment === "leave") return;
  if (state.stopped === null) {
    if (live.status === "in_progress") state.startedAt ??= now;
    const at = bypassesAt({ ...live, gating, startedAt: state.startedAt, asked });
    if (now < at) return lookAgain(pass, at);
    state.stopped = { at: now, cancelled: treatment === "stop" && (await cancel(pass)) };
  }
  await insist(pass);
  // The re-run of a recorded run has no delivery with inputs, and must not take another run's.
  const described = state.action !== null || state.noted !== undefined || asked !== null;
  const hint = described ? null : await findHint(pass);
  // Where the run's own webhooks were lost, the one with its inputs is as late as the run is old.
  const patience = (pass.announced ? state.stopped.at : live.startedAt) + INPUTS_WAIT;
  if (!described && hint === null && now < patience) return lookAgain(pass, Math.min(now + LOOK_AGAIN, patience));
  state.reported = true;
  if (treatment === "note") return noteRun(pass, hint);
  const reading = hint && (await dispatchActionAt(gate, { ...hint, commit: live.commit }, hint.inputs, "received"));
  if (reading && "action" in reading) state.action = reading.action;
  const { cancelled } = state.stopped;
  const problem = reading && "problem" in reading ? reading.problem : state.problem;
  pass.reports.push({ kind: "unapproved", by, workflow, run, attempt, action: state.action, cancelled, problem });
}

async function findHint({ gate, live }: RunPass): Promise<DispatchHint | null> {
  const hint = await takeHint(gate.db, gate.repository, live.createdAt, (one) => isOf(one, live));
  const inputs = hint && decryptInputs(hint.inputs, gate.key.read());
  return hint && inputs && { ...hint, inputs };
}

function askedOf({ state, answer }: RunPass, now: number): Progress["asked"] {
  const asks = Object.values(state.asks);
  if (asks.length === 0) return null;
  if (answer?.status === "waiting") return { shutAt: answer.until ?? null };
  if (answer || asks.some((ask) => typeof ask !== "string" && ask.status === "refused")) state.refusedAt ??= now;
  return { shutAt: state.refusedAt ?? null };
}

async function cancel({ gate, live, observing }: RunPass): Promise<boolean> {
  if (live.status === "completed") return live.conclusion === "cancelled";
  return !observing && cancelRun(gate.github, live.run);
}

async function insist(pass: RunPass): Promise<void> {
  const { gate, live, state } = pass;
  if (!state.stopped?.cancelled || state.stopped.forced || live.status === "completed") return;
  if (gate.now() < state.stopped.at + WIND_DOWN) return lookAgain(pass, state.stopped.at + WIND_DOWN);
  await cancelRun(gate.github, live.run, "force-cancel");
  state.stopped.forced = true;
}

function lookAgain(pass: RunPass, at: number): void {
  pass.againAt = Math.min(pass.againAt, at);
}

/** A run carries no inputs and that delivery no run id, so the match is a good guess. Nothing is ever granted on it. */
function isOf({ workflow, sender, ref }: DispatchHint, live: LiveRun): boolean {
  return workflow === live.workflow && sender === live.actor.id && ref.replace(/^refs\/\w+\//, "") === live.branch;
}
