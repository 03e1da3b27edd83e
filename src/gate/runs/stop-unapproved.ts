import { cancelRun } from "../../github/write-runs.ts";
import { takeHint } from "../../store/runs.ts";
import { dispatchActionAt, readWorkflow } from "../executions/read-dispatch-action.ts";
import type { RunPass } from "./reconcile-run.ts";

/** How long a run whose workflow has a gate step gets to reach it. */
const GRACE = 120_000;
/** How long the report waits for the delivery that has the inputs. */
const INPUTS_WAIT = 30_000;

/** Cancels and reports a governed dispatch that holds no claim and is not asking for one. This detects; it cannot prevent. */
export async function stopUnapproved(pass: RunPass): Promise<void> {
  const { gate, live, state, by } = pass;
  const { run, attempt, workflow } = live;
  if (live.event !== "workflow_dispatch" || !pass.governed || pass.petition?.status === "granted" || state.reported)
    return;
  const now = gate.now();
  if (state.stopped === null) {
    if (!(await wentRound(pass, now))) return;
    const cancelled =
      live.status === "completed"
        ? live.conclusion === "cancelled"
        : !pass.observing && (await cancelRun(gate.github, run));
    state.stopped = { at: now, cancelled };
  }
  // A run carries no inputs and that delivery no run id, so the match is a good guess. Nothing is ever granted on it.
  const hint = state.action
    ? null
    : await takeHint(
        gate.db,
        gate.repository,
        live.createdAt,
        (one) =>
          one.workflow === workflow &&
          one.sender === live.actor.id &&
          one.ref.replace(/^refs\/\w+\//, "") === live.branch,
      );
  const reading =
    hint && (await dispatchActionAt(gate.github, { ...hint, commit: live.commit }, hint.inputs, "received"));
  if (reading && "action" in reading) state.action = reading.action;
  if (state.action === null && hint === null && now < state.stopped.at + INPUTS_WAIT) {
    pass.againAt = Math.min(now + 5000, state.stopped.at + INPUTS_WAIT);
    return;
  }
  state.reported = true;
  pass.reports.push({
    kind: "unapproved",
    by,
    workflow,
    run,
    attempt,
    action: state.action,
    cancelled: state.stopped.cancelled,
  });
}

async function wentRound(pass: RunPass, now: number): Promise<boolean> {
  const { gate, live, state } = pass;
  // A run that was refused and failed did what it should.
  if (pass.petition || Object.keys(state.asks).length > 0) return live.conclusion === "success";
  if (live.status === "completed") return true;
  const workflow = await readWorkflow(gate.github, live.workflow, live.commit);
  if ("problem" in workflow || !workflow.mayGate) return true;
  if (live.status === "in_progress") state.startedAt ??= now;
  if (state.startedAt !== null && now >= state.startedAt + GRACE) return true;
  pass.againAt = state.startedAt && state.startedAt + GRACE;
  return false;
}
