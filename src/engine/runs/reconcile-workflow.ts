import { WORKFLOWS } from "../../core/action/workflow.ts";
import { doubtOf } from "../../core/doubt.ts";
import { GitHubError } from "../../core/errors.ts";
import type { Job } from "../../core/jobs.ts";
import type { Contract } from "../../core/policy/contract.ts";
import type { Dispatch, DispatchEnding, DispatchIn, DispatchStep } from "../../core/run/dispatch.ts";
import {
  answerForOwnRun,
  hasDrifted,
  inSendingOrder,
  isOutdated,
  stepFromClaimed,
  stepFromListing,
  stepFromReply,
  stepFromRun,
} from "../../core/run/dispatch.ts";
import type { RunReport, ThreadNotice } from "../../core/thread/notice.ts";
import { isAboutPushes, isRunNews } from "../../core/thread/order.ts";
import type { Execution } from "../../core/thread/state.ts";
import { exact, paragraphs } from "../../markdown/markdown.ts";
import { gateIssueMarker } from "../../markdown/markers.ts";
import { fetching, lookup } from "../lookups.ts";
import type { Commit, Delivery, Ports, Write } from "../ports.ts";
import { changesHeard } from "../repository/reconcile-repository.ts";
import { runSubject } from "./reconcile-run.ts";

const LOOK_AGAIN = 2000;
const MAX_COMMENTS = 500;

type WorkflowJob = Extract<Job, { kind: "workflow" }>;

/** What must happen one at a time for a workflow: opening the issue where its runs ask, and dispatching it. */
export async function reconcileWorkflow(ports: Ports, job: WorkflowJob): Promise<Commit> {
  // A run is refused in its thread, so getting its question there is part of stopping it.
  await ports.paced({ need: "stop" }, () => forwardReports(ports, job));
  for (const dispatch of inSendingOrder(await ports.state.unfinishedDispatches(job.workflow))) {
    if (!(await carryOut(ports, dispatch))) return [["later", job, ports.now() + LOOK_AGAIN]];
  }
  return [];
}

/** Committed at once, so that a dispatch that fails does not hold the reports back. */
async function forwardReports(ports: Ports, job: WorkflowJob): Promise<void> {
  const { repository, workflow } = job;
  const deliveries = await ports.state.pendingDeliveries<RunReport>(job);
  if (deliveries.length === 0) return;
  const number = await findGateIssue(ports, workflow);
  const forward = ({ id, notice }: Delivery<RunReport>): Write =>
    number === null
      ? withoutIssue(repository, notice)
      : ["delivery", id, { kind: "issue", repository, number }, notice];
  await ports.commit([...deliveries.map(forward), ["handled", deliveries]]);
}

/** Looked up each time, so that an issue whose creation went unanswered is found, and one that was closed is replaced. */
async function findGateIssue({ github, appLogin }: Ports, workflow: string): Promise<number | null> {
  const marker = gateIssueMarker(workflow);
  const issues = await github.readOpenIssuesBy(await appLogin());
  const open = issues.find(({ body, comments }) => body.startsWith(marker) && comments < MAX_COMMENTS);
  const name = workflow.slice(WORKFLOWS.length);
  const body = paragraphs(
    `${marker}\nRuns of ${exact(name)} that an agent dispatched ask for approval here.`,
    "Closing this issue ends the proposals that are open on it. The next run opens another.",
  );
  const title = `Countersign: dispatches of ${name.replace(/[^\w. -]/g, "?").slice(0, 100)}`;
  return open?.number ?? github.createIssue(title, body);
}

function withoutIssue(repository: number, report: RunReport): Write {
  const { by, run, attempt } = report;
  if (report.kind === "unapproved") {
    const { cancelled } = report;
    const event = { type: "bypassed", how: "dispatch", by, digest: null, run, attempt, cancelled } as const;
    return ["ledger", [{ subject: runSubject(repository, run), event }]];
  }
  const message =
    "This repository has issues turned off, so there is nowhere to approve. Use /dispatch on a pull request.";
  return ["run-answer", { run, attempt }, { status: "refused", message }];
}

/** Takes a dispatch as far as it can go. False while it waits for an objective's news, or for its run to show up. */
async function carryOut(ports: Ports, from: Dispatch): Promise<boolean> {
  let dispatch: Dispatch | null = from;
  if (dispatch.state === "claimed") dispatch = await send(ports, dispatch);
  if (dispatch?.state === "sending") dispatch = await lookUp(ports, dispatch);
  if (dispatch?.state === "started") dispatch = await verify(ports, dispatch);
  return dispatch === null;
}

async function send(ports: Ports, claimed: DispatchIn<"claimed">): Promise<Dispatch | null> {
  const { github, state } = ports;
  const { action } = claimed;
  const runs = await github.readDispatchedRuns(action.workflow, await ports.appLogin());
  const [where] = await github.resolveRef(action.ref);
  // In this order, a denial is either still unread or has been obeyed.
  const unread = await hasUnreadNews(ports, claimed);
  const execution = await state.loadExecution(claimed.proposal);
  const objectives = await objectivesNow(ports, execution);
  const outdated = isOutdated(claimed, await changesHeard(ports), ports.now());
  const cleared = !unread && !outdated && execution?.cleared === true && objectives !== "ended";
  const step = stepFromClaimed(claimed, { runs, commit: where?.commit, cleared }, ports.now());
  // A claim that went back would be taken again at once.
  if (objectives === "unread" && !("ending" in step)) return claimed;
  const sending = await takeStep(ports, claimed, step);
  if (sending?.state !== "sending") return sending;
  const reply = await github.sendDispatch(action).catch((error: unknown) => {
    if (error instanceof GitHubError) return error;
    throw error;
  });
  const next = await takeStep(ports, sending, stepFromReply(sending, reply));
  // A rate limit pauses the whole installation.
  if (reply instanceof GitHubError && reply.pause !== null) throw reply;
  return next;
}

/** Whether a no may wait in its thread or its objective's. The claim then goes back, to be judged after that. */
async function hasUnreadNews({ state }: Ports, { thread }: Dispatch): Promise<boolean> {
  const notices = (await state.pendingDeliveries<ThreadNotice>(thread)).map(({ notice }) => notice);
  // A closed pull request keeps these unread until it is reopened, and they say nothing of a dispatch.
  const others = notices.filter((notice) => !isAboutPushes(notice) && !isRunNews(notice));
  if (others.some((notice) => doubtOf(notice) !== "none")) return true;
  return (await state.waitsInDoubt(thread)) || (await state.objectivesInDoubt([thread.number])).length > 0;
}

/** What has become of the objectives under which it was claimed. Their jobs are asked first, so no end falls between. */
async function objectivesNow(
  { repository, state }: Ports,
  execution: Execution | null,
): Promise<"active" | "unread" | "ended"> {
  if (!execution?.contract || execution.objectives.length === 0) return "active";
  const unread = await state.anyInDoubt(execution.objectives.map((number) => ({ kind: "issue", repository, number })));
  for (const { issue, acceptance } of (await state.loadDocument<Contract>(execution.contract)).objectives) {
    const now = await state.loadObjective(issue);
    if (now?.status !== "active" || now.acceptance !== acceptance) return "ended";
  }
  return unread ? "unread" : "active";
}

async function lookUp(ports: Ports, sending: DispatchIn<"sending">): Promise<Dispatch | null> {
  const askedAt = ports.now();
  const runs = await ports.github.readDispatchedRuns(sending.action.workflow, await ports.appLogin());
  const hasAnswer = lookup(async (run: number) => (await ports.state.loadRunAnswer({ run, attempt: 1 })) !== null);
  return takeStep(ports, sending, await fetching(() => stepFromListing(sending, runs, askedAt, hasAnswer)));
}

async function verify(ports: Ports, started: DispatchIn<"started">): Promise<Dispatch | null> {
  const step = stepFromRun(started, await ports.github.readRun(started.run), ports.now());
  if (hasDrifted(step)) await ports.github.cancelRun(started.run);
  return takeStep(ports, started, step);
}

/** Stores a step before anything follows from it. Null if the dispatch has ended. */
async function takeStep(ports: Ports, from: Dispatch, step: DispatchStep): Promise<Dispatch | null> {
  if ("ending" in step) {
    await ports.commit(endingWrites(from, step.ending, step.at));
    return null;
  }
  if (step.state === from.state) return from;
  const { proposal: subject, session, digest } = from;
  const writes: Commit = [["dispatch-advanced", from, step]];
  if (step.state === "sending") writes.push(["ledger", [{ subject, event: { type: "dispatching", session, digest } }]]);
  await ports.commit(writes);
  return step;
}

/** Tells the thread, and the run if there is one. */
function endingWrites(dispatch: Dispatch, fate: DispatchEnding, at?: number): Commit {
  const { proposal, session, thread, claimedAt } = dispatch;
  const givenBack = typeof fate === "string";
  const writes: Commit = [
    ["dispatch-advanced", dispatch, givenBack ? null : { ...dispatch, state: "done" }],
    ["delivery", `${session}/${claimedAt}`, thread, { kind: "dispatch-ended", proposal, session, fate, at }],
  ];
  if (givenBack || !("run" in fate)) return writes;
  return [...writes, ["run-answer", { run: fate.run, attempt: 1 }, answerForOwnRun(dispatch, fate)]];
}
