import { isAgent } from "../../core/agents.ts";
import { digest } from "../../core/digest.ts";
import type { LedgerEvent } from "../../core/events.ts";
import type { Account } from "../../core/ids.ts";
import type { RunNotice, RunReport } from "../../core/notice.ts";
import type { Policy } from "../../core/policy.ts";
import { readPolicySource } from "../../github/read-repository.ts";
import { type LiveRun, readRun } from "../../github/read-runs.ts";
import { type Delivery, finishDeliveries, pendingDeliveries, storeDelivery } from "../../store/deliveries.ts";
import { unfinishedDispatches } from "../../store/dispatches.ts";
import { appendToLedger } from "../../store/ledger.ts";
import { loadPetition, type Petition, savePetition } from "../../store/petitions.ts";
import { enqueueLater, type Job } from "../../store/queue.ts";
import { loadRun, type RunState, saveRun } from "../../store/runs.ts";
import { dispatchActionAt } from "../executions/read-dispatch-action.ts";
import type { Gate } from "../gate.ts";
import { readPolicy } from "../read-policy.ts";
import { protectEnvironments } from "./protect-environments.ts";
import { stopUnapproved } from "./stop-unapproved.ts";

const SOON = 2000;
/** A run that GitHub has not shown for this long was deleted. */
const LAG = 600_000;
const RERUN_LAG = 60_000;
const LOOK_AGAIN = 5000;

/** One pass over a run's latest attempt. */
export interface RunPass {
  gate: Gate;
  live: LiveRun;
  state: RunState;
  policy: Policy;
  defaultBranch: string;
  /** Whether an agent had a hand in it, or the policy governs everyone. */
  governed: boolean;
  /** The policy says to report and block nothing. */
  observing: boolean;
  /** Who answers for it: an agent that started or re-ran it, or else the person who did. */
  by: Account;
  petition: Petition | null;
  reports: RunReport[];
  events: LedgerEvent[];
  againAt: number | null;
}

/** Answers a run's gate steps and protection rules, and stops it if it has gone round both. */
export async function reconcileRun(gate: Gate, run: number): Promise<void> {
  const { db, github, repository } = gate;
  const job: Job = { kind: "run", repository, run };
  const deliveries = await pendingDeliveries<RunNotice>(db, job);
  const live = await readRun(github, run);
  if (live === null) return giveUpOn(gate, run, deliveries);
  const own = live.actor.login === (await gate.appLogin());
  // Read in this order, a run that the App has just dispatched is in one or the other.
  const sending =
    own &&
    live.attempt === 1 &&
    (await unfinishedDispatches(db, repository, live.workflow)).some(({ state }) => state !== "claimed");
  const held = await loadPetition(db, repository, live);
  // The App may have granted its own run without having seen which commit it got.
  const petition = held?.action && held.action.commit !== live.commit ? null : held;
  if (sending && petition === null) return gate.finish((db) => enqueueLater(db, job, gate.now() + SOON));

  const readAt = gate.now();
  const source = await readPolicySource(github);
  const { policy, invalid } = await readPolicy(gate, source, readAt);
  const agent = [live.trigger, live.actor].find((account) => isAgent(account, policy));
  const stored = await loadRun(db, repository, run);
  const sent = (await loadPetition(db, repository, { run, attempt: 1 }))?.action;
  const action = stored?.action ?? (sent ? { ...sent, commit: live.commit } : null);
  const fresh = { attempt: live.attempt, asks: {}, environments: [], startedAt: null, stopped: null, reported: false };
  const pass: RunPass = {
    gate,
    live,
    state: { ...(stored?.attempt === live.attempt ? stored : fresh), action },
    policy,
    defaultBranch: source?.defaultBranch.name ?? "",
    governed: agent !== undefined || policy.govern === "everyone",
    observing: policy.mode === "observe" && invalid === null,
    by: own ? live.trigger : (agent ?? live.trigger),
    petition,
    reports: [],
    events: [],
    againAt: null,
  };
  // A finished attempt waits for no environment, so the question may be a re-run's that GitHub does not show yet.
  const early = deliveries.filter(
    ({ notice, receivedAt }) =>
      notice.kind === "protection-asked" && live.status === "completed" && readAt < receivedAt + RERUN_LAG,
  );
  const due = deliveries.filter((delivery) => !early.includes(delivery));
  for (const { notice } of due) {
    if (notice.kind === "gate-asked") pass.state.asks[notice.ask] = await hearGate(pass, notice);
    if (notice.kind === "protection-asked") pass.state.environments.push(notice.environment);
  }
  await stopUnapproved(pass);
  await protectEnvironments(pass);

  await gate.finish(async (db) => {
    const now = gate.now();
    await appendToLedger(
      db,
      repository,
      pass.events.map((event) => ({ subject: `${repository}/run/${run}`, event })),
      now,
      gate.key,
    );
    await saveRun(db, repository, run, pass.state, now);
    if (petition === null && pass.petition) await savePetition(db, repository, live, pass.petition);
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
    if (againAt) await enqueueLater(db, job, againAt);
    await finishDeliveries(db, due);
  });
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
  const { gate, live, state, petition, by } = pass;
  const { run, attempt, workflow } = live;
  if (asked.attempt !== attempt || asked.commit !== live.commit || asked.workflow !== workflow) {
    return { status: "refused", message: "The token is not of this run's current attempt." };
  }
  if (!pass.governed) return { status: "granted", message: "A person's own dispatch is not governed." };
  const reading = await dispatchActionAt(gate.github, asked, asked.inputs, "received");
  const computed = "action" in reading ? digest(reading.action) : null;
  const refuse = (message: string): Petition => {
    pass.events.push({
      type: "run-refused",
      run,
      attempt,
      approved: petition?.digest ?? null,
      computed,
      cause: message,
    });
    return pass.observing ? OBSERVED : { status: "refused", message };
  };
  if ("problem" in reading || computed === null) return refuse(`Refused: ${"problem" in reading && reading.problem}.`);
  if (petition?.digest && petition.digest !== computed) {
    return refuse(
      `digest-mismatch: this run stands for ${petition.digest}, and the step's arguments give ${computed}.`,
    );
  }
  state.action = reading.action;
  if (pass.observing && petition === null) return OBSERVED;
  if (petition === null || petition.status === "waiting") {
    pass.petition ??= { status: "waiting", message: "Opening the proposal.", digest: computed };
    pass.reports.push({ kind: "petitioned", by, workflow, run, attempt, action: reading.action, until: asked.until });
  }
  return computed;
}

const OBSERVED: Petition = { status: "granted", message: "Not approved, but the policy says mode: observe." };
