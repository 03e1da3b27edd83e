import { REDACTED } from "../../core/action/withheld.ts";
import { digest } from "../../core/digest.ts";
import type { Account, Oid } from "../../core/ids.ts";
import type { Job } from "../../core/jobs.ts";
import type { LedgerEvent } from "../../core/ledger/events.ts";
import { isKnownAgent, isPerson } from "../../core/policy/agents.ts";
import type { Policy } from "../../core/policy/policy.ts";
import type { RunAnswer } from "../../core/run/run-answer.ts";
import { isGovernedRun, mayRetry } from "../../core/run/run-rules.ts";
import type { RunNotice, RunReport } from "../../core/thread/notice.ts";
import { ownPlace, type Standing } from "../../core/verdict/standing.ts";
import { readPolicySource } from "../../github/read-repository.ts";
import { type LiveRun, readAttempt, readRun, readWaitingEnvironments } from "../../github/read-runs.ts";
import { EXECUTION_CHECKS } from "../../markdown/render-execution.ts";
import { decryptInputs } from "../../secrets/encrypt-inputs.ts";
import { type Delivery, finishDeliveries, pendingDeliveries, storeDelivery } from "../../store/deliveries.ts";
import { unfinishedDispatches } from "../../store/dispatches.ts";
import { appendToLedger } from "../../store/ledger.ts";
import { enqueueLater } from "../../store/queue.ts";
import { isRedacted } from "../../store/redactions.ts";
import { loadRunAnswer, saveRunAnswer } from "../../store/run-answers.ts";
import { loadRun, type RunState, saveRun } from "../../store/runs.ts";
import type { Gate } from "../gate.ts";
import { readPolicy } from "../policy/read-policy.ts";
import { stand } from "../publish/stand.ts";
import { protectEnvironments } from "./protect-environments.ts";
import { type DispatchReading, dispatchActionAt } from "./read-dispatch-action.ts";
import { stopUnapproved } from "./stop-unapproved.ts";

const SOON = 2000;
/** A run that GitHub has not shown for this long was deleted. */
const LAG = 600_000;
const RERUN_LAG = 60_000;
const LOOK_AGAIN = 5000;
/** The number under which a run's own check stands. */
const NO_THREAD = 0;

/** One pass over a run's latest attempt. */
export interface RunPass {
  gate: Gate;
  live: LiveRun;
  state: RunState;
  policy: Policy;
  defaultBranch: string;
  defaultTip: Oid | null;
  /** Those who started or re-ran it, apart from the App. */
  starters: Account[];
  /** As far as GitHub tells, the App itself started this attempt. */
  own: boolean;
  /** A webhook told of it, and not only the sweep. */
  announced: boolean;
  /** Whether a bot or an agent had a hand in it, or the policy governs everyone. */
  governed: boolean;
  /** The policy says to report and block nothing. */
  observing: boolean;
  /** Who answers for it: an agent that started or re-ran it, or else the person who did. */
  by: Account;
  answer: RunAnswer | null;
  reports: RunReport[];
  events: LedgerEvent[];
  /** A check for the run itself. */
  standing: Standing | null;
  againAt: number;
}

/** Answers a run's gate steps and protection rules, and stops it if it has gone round both. */
export async function reconcileRun(gate: Gate, run: number): Promise<void> {
  const { db, github, repository } = gate;
  const job: Job = { kind: "run", repository, run };
  const deliveries = await pendingDeliveries<RunNotice>(db, job);
  const live = await readRun(github, run);
  if (live === null) return giveUpOn(gate, run, deliveries);
  const appLogin = await gate.appLogin();
  const own = live.actor.login === appLogin;
  // Read in this order, a run that the App has just dispatched is in one or the other.
  const sending =
    own &&
    live.attempt === 1 &&
    (await unfinishedDispatches(db, repository, live.workflow)).some(({ state }) => state !== "claimed");
  const held = await loadRunAnswer(db, repository, live);
  // The App may have granted its own run without having seen which commit it got.
  const answer = held?.action && held.action.commit !== live.commit ? null : held;
  if (sending && answer === null) return gate.finish((db) => enqueueLater(db, job, gate.now() + SOON));

  const readAt = gate.now();
  const source = await readPolicySource(github);
  const { policy, invalid } = await readPolicy(gate, source, readAt);
  const starters = own ? [live.trigger] : [live.trigger, live.actor];
  const agent = starters.find((one) => isKnownAgent(one, policy)) ?? starters.find((one) => !isPerson(one, policy));
  const stored = await loadRun(db, repository, run);
  const sent = (await loadRunAnswer(db, repository, { run, attempt: 1 }))?.action;
  const action = stored?.action ?? (sent ? { ...sent, commit: live.commit } : null);
  const fresh = { attempt: live.attempt, asks: {}, environments: [], startedAt: null, stopped: null, reported: false };
  const pass: RunPass = {
    gate,
    live,
    state: {
      ...(stored?.attempt === live.attempt ? stored : fresh),
      action,
      noted: stored?.noted,
      status: live.status,
    },
    policy,
    defaultBranch: source?.defaultBranch.name ?? "",
    defaultTip: source?.defaultBranch.tip ?? null,
    starters,
    own: live.trigger.login === appLogin,
    announced: stored !== null || deliveries.length > 0,
    governed: isGovernedRun(live, policy),
    observing: policy.mode === "observe" && invalid === null,
    by: agent ?? live.trigger,
    answer,
    reports: [],
    events: [],
    standing: null,
    againAt: Number.POSITIVE_INFINITY,
  };
  if (answer === null && pass.governed && mayRetry(live, policy)) await inheritApproval(pass);
  // With no delivery and a new status it was the sweep that found the run, so the rule's question may be lost too.
  if (live.status === "waiting" && deliveries.length === 0 && stored?.status !== live.status)
    pass.state.environments.push(...(await readWaitingEnvironments(github, run)));
  // A finished attempt waits for no environment, so the question may be a re-run's that GitHub does not show yet.
  const early = deliveries.filter(
    ({ notice, receivedAt }) =>
      notice.kind === "protection-asked" && live.status === "completed" && readAt < receivedAt + RERUN_LAG,
  );
  const due = deliveries.filter((delivery) => !early.includes(delivery));
  for (const { notice } of due) {
    if (notice.kind === "gate-asked") {
      // After a rotation of the key, the step's next question counts as a new one.
      const inputs = decryptInputs(notice.inputs, gate.key.read());
      if (inputs) pass.state.asks[notice.ask] = await hearGate(pass, { ...notice, inputs });
    }
    if (notice.kind === "protection-asked") pass.state.environments.push(notice.environment);
  }
  await stopUnapproved(pass);
  await protectEnvironments(pass);

  await gate.finish(async (db) => {
    const now = gate.now();
    const subject = `${repository}/run/${run}`;
    await appendToLedger(
      db,
      repository,
      pass.events.map((event) => ({ subject, event })),
      now,
      gate.key,
    );
    const { standing } = pass;
    if (standing) {
      const place = ownPlace(live.commit, EXECUTION_CHECKS.workflow_dispatch, subject);
      await stand(
        db,
        { proposal: subject, repository, number: NO_THREAD },
        { ...place, standing },
        () => standing,
        now,
      );
    }
    await saveRun(db, repository, run, pass.state, now);
    if (answer === null && pass.answer) await saveRunAnswer(db, repository, live, pass.answer);
    for (const report of pass.reports) {
      await storeDelivery(
        db,
        `${run}/${live.attempt}`,
        { kind: "workflow", repository, workflow: live.workflow },
        report,
        now,
      );
    }
    const againAt = early.length > 0 ? now + LOOK_AGAIN : pass.againAt;
    if (Number.isFinite(againAt)) await enqueueLater(db, job, againAt);
    await finishDeliveries(db, due);
  });
}

/** A person's re-run finishes what was approved, if the last attempt that held the approval did not succeed. */
async function inheritApproval(pass: RunPass): Promise<void> {
  const { gate, live } = pass;
  const { run, workflow, trigger: by } = live;
  for (let attempt = live.attempt - 1; attempt > 0; attempt--) {
    const earlier = await loadRunAnswer(gate.db, gate.repository, { run, attempt });
    if (earlier?.status !== "granted") continue;
    if (earlier.action && earlier.action.commit !== live.commit) return;
    const conclusion = (await readAttempt(gate.github, { run, attempt }))?.conclusion;
    if (!conclusion || conclusion === "success") return;
    const { digest } = earlier;
    pass.answer = { status: "granted", message: `${by.login} re-ran an approved run that had failed.`, digest };
    pass.events.push({
      type: "noted",
      how: "dispatch",
      by,
      workflow,
      digest: digest ?? null,
      run,
      attempt: live.attempt,
    });
    return;
  }
}

async function giveUpOn(gate: Gate, run: number, deliveries: Delivery<RunNotice>[]): Promise<void> {
  const { repository } = gate;
  const now = gate.now();
  if (deliveries.some(({ receivedAt }) => now < receivedAt + LAG)) throw new Error(`GitHub knows no run ${run}`);
  await gate.finish(async (db) => {
    await appendToLedger(
      db,
      repository,
      [{ subject: `${repository}/run/${run}`, event: { type: "run-vanished", run } }],
      now,
      gate.key,
    );
    await finishDeliveries(db, deliveries);
  });
}

/** The digest that a gate step stands or falls with, or its answer if there is nothing to wait for. */
async function hearGate(
  pass: RunPass,
  asked: Extract<RunNotice, { kind: "gate-asked" }>,
): Promise<RunState["asks"][string]> {
  const { gate, live, state, answer, by } = pass;
  const { run, attempt, workflow } = live;
  if (asked.attempt !== attempt || asked.commit !== live.commit || asked.workflow !== workflow) {
    return { status: "refused", message: "The token is not of this run's current attempt." };
  }
  if (!pass.governed) return { status: "granted", message: "A person's own dispatch is not governed." };
  const reading = await readAsked(gate, asked);
  if ("problem" in reading) state.problem = reading.problem;
  const computed = "action" in reading ? digest(reading.action) : null;
  const refuse = (message: string): RunAnswer => {
    pass.events.push({
      type: "run-refused",
      run,
      attempt,
      approved: answer?.digest ?? null,
      computed,
      cause: message,
    });
    return pass.observing ? OBSERVED : { status: "refused", message };
  };
  if ("problem" in reading || computed === null) return refuse(`Refused: ${"problem" in reading && reading.problem}.`);
  if (answer?.digest && answer.digest !== computed) {
    return refuse(`digest-mismatch: this run stands for ${answer.digest}, and the step's arguments give ${computed}.`);
  }
  state.action = reading.action;
  if (pass.observing && answer === null) return OBSERVED;
  if (answer === null || answer.status === "waiting") {
    pass.answer ??= { status: "waiting", message: "Opening the proposal.", digest: computed };
    pass.reports.push({ kind: "petitioned", by, workflow, run, attempt, action: reading.action, until: asked.until });
  }
  return computed;
}

async function readAsked(gate: Gate, asked: Extract<RunNotice, { kind: "gate-asked" }>): Promise<DispatchReading> {
  if (asked.withheld) return { problem: REDACTED };
  const reading = await dispatchActionAt(gate, asked, asked.inputs, "received");
  const redacted = "action" in reading && (await isRedacted(gate.db, gate.repository, reading.action));
  return redacted ? { problem: REDACTED } : reading;
}

const OBSERVED: RunAnswer = { status: "granted", message: "Not approved, but the policy says mode: observe." };
