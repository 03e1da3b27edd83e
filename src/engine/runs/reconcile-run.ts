import { REDACTED } from "../../core/action/action.ts";
import type { Oid } from "../../core/ids.ts";
import type { Job } from "../../core/jobs.ts";
import { type BypassContext, detectBypass, likeliestHint, recordBypass } from "../../core/run/bypass.ts";
import type { GateContext, GateQuestion } from "../../core/run/gate.ts";
import { answerStep, inheritApproval, reviewEnvironments } from "../../core/run/gate.ts";
import type { LiveRun, RunAnswer, RunFacts, RunPass } from "../../core/run/run.ts";
import { answerInForce, beginRunPass, NEVER, withEvent } from "../../core/run/run.ts";
import type { MergeContext } from "../../core/run/signed-merge.ts";
import type { DispatchHint, RunNotice } from "../../core/thread/notice.ts";
import type { PullRequest } from "../../core/thread/state.ts";
import { isGatedByAll, ownPlace, type Standing } from "../../core/verdict/standing.ts";
import { renderNotedRun } from "../../markdown/render-execution.ts";
import { fetching, lookup } from "../lookups.ts";
import { readCurrentPolicy } from "../policy/read-policy.ts";
import type { Commit, Delivery, Ports, Write } from "../ports.ts";
import { NO_THREAD } from "../publish/place.ts";
import { dispatchActionAt, readGating, readSealedDigest } from "./read-workflow.ts";

/**
 * Two jobs look after workflow runs, by the rules in `core/run`. This one is a pass over one run. The job of its workflow
 * does what must happen one at a time: it sends dispatches, and takes what runs report to the thread where people answer.
 */

const SOON = 2000;
/** A run that GitHub has not shown for this long was deleted. */
const LAG = 600_000;
const RERUN_LAG = 60_000;
const LOOK_AGAIN = 5000;

type RunJob = Extract<Job, { kind: "run" }>;
type Facts = RunFacts & { defaultTip: Oid };

/** Answers a run's gate steps and protection rules, and stops it if it has gone round both. */
export async function reconcileRun(ports: Ports, job: RunJob): Promise<Commit> {
  const deliveries = await ports.state.pendingDeliveries<RunNotice>(job);
  const live = await ports.github.readRun(job.run);
  if (live === null) return giveUpOn(job, deliveries, ports.now());
  // Read in this order, a run that the App has just dispatched is in one or the other.
  const sending = await mayBeSending(ports, live);
  const answer = answerInForce(await ports.state.loadRunAnswer(live), live);
  if (sending && answer === null) return [["later", job, ports.now() + SOON]];

  const due = deliveries.filter((delivery) => !isEarly(delivery, live, ports.now()));
  const notices = due.map(({ notice }) => notice);
  const { defaultTip, ...facts } = await readFacts(ports, live, answer, deliveries.length > 0);
  let pass = await answerSteps(ports, beginRunPass(facts), notices);
  const asking = await readAskingEnvironments(ports, pass, notices);
  pass = await stopBypass(ports, pass, defaultTip);
  pass = await answerEnvironments(ports, pass, asking);
  const againAt = due.length < deliveries.length ? ports.now() + LOOK_AGAIN : pass.againAt;
  const writes = writesOf(job, pass);
  if (answer === null && pass.answer) writes.push(["first-answer", live, pass.answer]);
  if (againAt < NEVER) writes.push(["later", job, againAt]);
  return [...writes, ["handled", due]];
}

export function runSubject(repository: number, run: number): string {
  return `${repository}/run/${run}`;
}

function giveUpOn({ repository, run }: RunJob, deliveries: Delivery<RunNotice>[], now: number): Commit {
  if (deliveries.some(({ receivedAt }) => now < receivedAt + LAG)) throw new Error(`GitHub knows no run ${run}`);
  return [
    ["ledger", [{ subject: runSubject(repository, run), event: { type: "run-vanished", run } }]],
    ["handled", deliveries],
  ];
}

async function mayBeSending({ state, appLogin }: Ports, live: LiveRun): Promise<boolean> {
  if (live.actor.login !== (await appLogin()) || live.attempt !== 1) return false;
  return (await state.unfinishedDispatches(live.workflow)).some((dispatch) => dispatch.state !== "claimed");
}

/** A finished attempt waits for no environment, so the question may be a re-run's that GitHub does not show yet. */
function isEarly({ notice, receivedAt }: Delivery<RunNotice>, live: LiveRun, now: number): boolean {
  return notice.kind === "protection-asked" && live.status === "completed" && now < receivedAt + RERUN_LAG;
}

async function readFacts(ports: Ports, live: LiveRun, answer: RunAnswer | null, delivered: boolean): Promise<Facts> {
  const { state } = ports;
  const [{ policy, mode }, source] = await readCurrentPolicy(ports);
  return {
    live,
    stored: await state.loadRun(live.run),
    answer,
    sent: (await state.loadRunAnswer({ run: live.run, attempt: 1 }))?.action ?? null,
    delivered,
    appLogin: await ports.appLogin(),
    policy,
    observing: mode === "observe",
    gated: live.branch !== null && isGatedByAll(live.branch, source?.defaultBranch.name ?? "", policy),
    defaultTip: source?.defaultBranch.tip ?? live.commit,
  };
}

async function answerSteps(ports: Ports, from: RunPass, notices: RunNotice[]): Promise<RunPass> {
  const { github, state } = ports;
  const { run } = from.live;
  const context: GateContext = {
    answerOf: lookup((attempt: number) => state.loadRunAnswer({ run, attempt })),
    conclusionOf: lookup(async (attempt: number) => (await github.readAttempt({ run, attempt }))?.conclusion ?? null),
    actionOf: lookup(async (question: GateQuestion) => {
      const reading = await dispatchActionAt(ports, question, question.inputs, "received");
      return "action" in reading && (await state.isRedacted(reading.action)) ? { problem: REDACTED } : reading;
    }),
  };
  let pass = await fetching(() => inheritApproval(from, context));
  for (const notice of notices.filter((one) => one.kind === "gate-asked")) {
    // After a rotation of the key, the step's next question counts as a new one.
    const inputs = ports.decrypt(notice.inputs);
    if (inputs) pass = await fetching(() => answerStep(pass, { ...notice, inputs }, context));
  }
  return pass;
}

async function readAskingEnvironments({ github }: Ports, pass: RunPass, notices: RunNotice[]): Promise<string[]> {
  const { live, stored, delivered } = pass;
  // With no delivery and a new status it was the sweep that found the run, so the rule's question may be lost too.
  if (live.status === "waiting" && !delivered && stored?.status !== live.status)
    return github.readWaitingEnvironments(live.run);
  return notices.filter((one) => one.kind === "protection-asked").map(({ environment }) => environment);
}

async function stopBypass(ports: Ports, pass: RunPass, defaultTip: Oid): Promise<RunPass> {
  const { github } = ports;
  const { run, workflow, commit } = pass.live;
  const context: BypassContext = {
    gating: lookup(() => readGating(github, workflow, commit, defaultTip)),
    hint: lookup(() => takeHint(ports, pass.live)),
    actionOf: lookup((hint: DispatchHint) => dispatchActionAt(ports, { ...hint, commit }, hint.inputs, "received")),
    sealedDigestOf: lookup((hint: DispatchHint) => readSealedDigest(ports, hint, commit)),
  };
  const found = await fetching(() => detectBypass(pass, ports.now(), context));
  const taken = found.request !== undefined && (await github.cancelRun(run, found.request));
  const now = ports.now();
  return fetching(() => recordBypass(found, taken, now, context));
}

/** It is removed at once, so that the job of a run that was dispatched at the same time takes another. */
async function takeHint(ports: Ports, live: LiveRun): Promise<DispatchHint | null> {
  const held = likeliestHint(await ports.state.loadHints(), live);
  if (!held) return null;
  await ports.commit([["hint-taken", held.id]]);
  const inputs = ports.decrypt(held.hint.inputs);
  return inputs && { ...held.hint, inputs };
}

/** Its news is asked for first: what has been handled by then is in the state. */
async function loadMerged({ github, state, repository }: Ports, commit: Oid): Promise<PullRequest | null> {
  const [{ number } = {}] = await github.readMergedAs(commit);
  if (number === undefined) return null;
  const unread = await state.pendingDeliveries({ kind: "pull-request", repository, number });
  const pullRequest = await state.loadPullRequest(number);
  return unread.length === 0 && pullRequest?.merged ? pullRequest : null;
}

async function answerEnvironments(ports: Ports, from: RunPass, asking: string[]): Promise<RunPass> {
  const { github } = ports;
  const { branch, commit, workflow } = from.live;
  const context: MergeContext = {
    merged: lookup(() => loadMerged(ports, commit)),
    movements: lookup(() => github.readBranchActivity(branch as string)),
    workflowText: lookup(async () => (await github.readWorkflowTexts(commit, [workflow]))[0] ?? ""),
  };
  let { pass, environments, refusal } = await fetching(() => reviewEnvironments(from, asking, ports.now(), context));
  const { run, attempt } = pass.live;
  const review = refusal
    ? { state: "rejected" as const, comment: refusal }
    : { state: "approved" as const, comment: "Countersign lets this run go on." };
  for (const environment of environments) {
    if ((await github.reviewDeployment(run, environment, review)) && refusal)
      pass = withEvent(pass, { type: "run-refused", run, attempt, approved: null, computed: null, cause: refusal });
  }
  return pass;
}

function writesOf({ repository }: RunJob, { live, state, events, reports, noted }: RunPass): Commit {
  const { run, attempt, workflow, commit } = live;
  const subject = runSubject(repository, run);
  const workflowJob = { kind: "workflow", repository, workflow } as const;
  const place = { proposal: subject, repository, number: NO_THREAD, ...ownPlace(commit, "workflow_dispatch", subject) };
  const standing: Standing | null = noted
    ? { verdict: { kind: "noted" }, lines: [], text: renderNotedRun(noted) }
    : null;
  return [
    ["ledger", events.map((event) => ({ subject, event }))],
    ...(standing ? [["standing-placed", { ...place, live: true, standing }] satisfies Write] : []),
    ["run", run, state],
    ...reports.map((report): Write => ["delivery", `${run}/${attempt}`, workflowJob, report]),
  ];
}
