import { digest } from "../../core/digest.ts";
import type { Digest } from "../../core/ids.ts";
import type { SessionId } from "../../core/ids.ts";
import { type Attempt } from "../../core/thread/execution.ts";
import { claim } from "../../core/thread/execution.ts";
import { conclude } from "../../core/thread/execution.ts";
import { type Execution } from "../../core/thread/execution.ts";
import { inheritDenials } from "../../core/thread/execution.ts";
import { moveTo } from "../../core/thread/proposal.ts";
import { passedThrough } from "../../core/thread/proposal.ts";
import { approvalLines } from "../../core/verdict/next-step.ts";
import type { ReasonCode } from "../../core/verdict/verdict.ts";
import { readRun } from "../../github/runs.ts";
import { renderMoved } from "../../markdown/render-execution.ts";
import { addDispatch } from "../../store/dispatches.ts";
import { loadProposal } from "../../store/proposals.ts";
import { saveProposal } from "../../store/proposals.ts";
import { enqueue } from "../../store/queue/queue.ts";
import { enqueueLater } from "../../store/queue/queue.ts";
import { isRedacted } from "../../store/redactions.ts";
import { type Petition } from "../../store/run-answers.ts";
import { savePetition } from "../../store/run-answers.ts";
import { findStandings } from "../../store/standings.ts";
import { readDispatchAction } from "../runs/read-dispatch-action.ts";
import type { Case } from "./docket.ts";
import type { Docket } from "./docket.ts";
import type { Decision } from "./hearing.ts";
import type { Pass } from "./pass.ts";
import { placeCommit } from "./place-commit.ts";
import { checkAlone } from "../../core/verdict/check-at.ts";
import { placeExecution } from "../publish/place.ts";
import { executionStanding } from "../publish/standings.ts";

/** Reasons that waiting for an approval will not cure. */
const FINAL: ReasonCode[] = ["denied", "no-capability", "digest-mismatch"];
const LOOK_AGAIN = 30_000;

/** Decides one execution, claims it if its executor is ready, and has the pass store and publish the result. */
export async function settle(docket: Docket, one: Case): Promise<void> {
  const { pass, thread } = docket;
  const { proposal: execution } = one;
  const { repository } = pass.gate;
  if (execution.stage === "pending" && execution.approvals.some(({ lost }) => lost.length === 0))
    await recompute(docket, one);
  // With no approval to lose, a later denial elsewhere can wait until there is one.
  const matters = execution.decided === null || execution.approvals.length > 0;
  if (execution.stage === "pending" && execution.kind === "workflow_dispatch" && matters)
    await heedOtherThreads(pass, one);
  let decision = execution.stage === "pending" ? await judge(one) : null;
  if (decision?.verdict.outcome === "success") {
    if (execution.executor.kind === "app") await claimForApp(docket, one);
    if (execution.executor.kind === "run") await claimForRun(docket, one);
    decision = execution.stage === "pending" ? (execution.approvals.length > 0 ? decision : await judge(one)) : null;
  }
  const action = await docket.action(execution.digest as Digest);
  if (decision && action.kind === "workflow_dispatch") await placeCommit(docket, execution, action);
  const onIssue = thread.job.kind === "issue";
  const standing = executionStanding({ execution, action, decision, names: pass.people.names, onIssue, ...thread });

  const { lines } = standing;
  const { reasons } = checkAlone(standing.verdict);
  const waiting =
    decision !== null && execution.executor.kind === "run" && !FINAL.some((code) => reasons.includes(code));
  const message = `${standing.text.title} (${reasons.join(", ")}).`;
  for (const waiter of execution.waiters) {
    answerRun(pass, waiter, {
      status: waiting ? "waiting" : "refused",
      message,
      digest: execution.digest as Digest,
      url: thread.url,
      lines,
      until: waiter.until,
    });
  }
  execution.waiters = waiting
    ? execution.waiters.filter(({ until }) => until > pass.gate.now()).map((waiter) => ({ ...waiter, fresh: false }))
    : [];

  const placing = await placeExecution(pass.gate, pass.number, execution, standing);
  const deadline = Math.min(...(decision?.deadlines ?? []));
  pass.write(async (db, now) => {
    const open = execution.stage === "pending";
    await saveProposal(db, execution, {
      repository,
      number: pass.number,
      thread: thread.job.kind,
      open,
      base: null,
      policyKey: pass.inForce.key,
    });
    await pass.gate.write(db, placing);
    if (Number.isFinite(deadline)) await enqueueLater(db, thread.job, deadline);
  });
}

export function judge(one: Case): Promise<Decision> {
  const { invalid } = one.pass.inForce;
  return one.decide(one.proposal.commit, { governed: true, obstacles: invalid ? [invalid] : [] });
}

/** Tells a run where it stands. Its own job answers any protection rule that waits for that. */
export function answerRun(pass: Pass, attempt: Attempt, petition: Petition): void {
  const { repository } = pass.gate;
  pass.write(async (db, now) => {
    if (await savePetition(db, repository, attempt, petition))
      await enqueue(db, { kind: "run", repository, run: attempt.run }, now);
  });
}

/** The same dispatch may have been denied elsewhere, such as on a gate issue that has since been closed. */
async function heedOtherThreads({ gate, number }: Pass, { proposal: execution, record }: Case): Promise<void> {
  const { db, repository } = gate;
  const others: Execution[] = [];
  for (const placed of await findStandings(db, { repository, commit: execution.commit })) {
    if (placed.number === number || placed.standing.shows?.digest !== execution.digest) continue;
    const other = await loadProposal<Execution>(db, placed.proposal);
    if (other?.digest === execution.digest) others.push(other);
  }
  inheritDenials(execution, others, record);
}

/** The ref may have moved since the dispatch was proposed. */
async function recompute(docket: Docket, one: Case): Promise<void> {
  const { pass, thread } = docket;
  const { proposal: execution, record } = one;
  // One that is denied keeps its digest, so that asking for that digest again finds the denial.
  if (execution.executor.kind !== "app" || execution.denials.length > 0) return;
  const reading = await readDispatchAction(pass.gate, execution.executor.request, thread.defaultBranch);
  if ("problem" in reading) return conclude(execution, { kind: "rejected", message: reading.problem }, record);
  const { action } = reading;
  if (await isRedacted(pass.gate.db, pass.gate.repository, action))
    return conclude(execution, { kind: "redacted" }, record);
  const found = digest(action);
  if (found === execution.digest) return;
  pass.documents.set(found, action);
  const last = execution.approvals.at(-1)?.comment;
  // Two proposals with one digest would share their line, which would then be good for a run of each.
  const heir = docket.all.find((other) => other.digest === found) ?? execution;
  if (heir === execution) {
    execution.commit = action.commit;
    moveTo(execution, found, record);
  } else {
    passedThrough(execution, found, Number.POSITIVE_INFINITY, record);
    const message = `${action.ref} moved to a commit for which this thread has had the same dispatch proposed`;
    conclude(execution, { kind: "rejected", message }, record);
  }
  if (heir.stage !== "pending") return;
  const { assessment } = await (await docket.caseOf(heir)).view();
  pass.conversation.announce(`moved/${last}/${found}`, renderMoved(action.ref, approvalLines(heir, assessment)));
}

async function claimForApp(docket: Docket, one: Case): Promise<void> {
  const { pass, thread } = docket;
  const { proposal: execution, record } = one;
  const found = execution.digest as Digest;
  const action = await docket.action(found);
  if (action.kind !== "workflow_dispatch") return;
  claim(execution, "app", record);
  one.takeUses();
  const dispatch = {
    session: execution.session as SessionId,
    proposal: execution.id,
    thread: thread.job,
    action,
    digest: found,
  };
  pass.write(async (db, now) => {
    await addDispatch(db, { ...dispatch, state: "claimed", claimedAt: now });
    await enqueue(db, { kind: "workflow", repository: pass.gate.repository, workflow: action.workflow }, now);
  });
}

/** The first run that is still at its gate gets the one use. Any others need a new approval. */
async function claimForRun(docket: Docket, one: Case): Promise<void> {
  const { pass, thread } = docket;
  const { proposal: execution, record } = one;
  for (const waiter of execution.waiters.filter(({ until, fresh }) => fresh || until > pass.gate.now())) {
    const live = await readRun(pass.gate.github, waiter.run);
    // GitHub has shown this run before, so one that it does not find now keeps its place.
    if (live === null) {
      pass.write((db, now) => enqueueLater(db, thread.job, now + LOOK_AGAIN));
      continue;
    }
    execution.waiters = execution.waiters.filter(
      (other) => other !== waiter && (other.fresh || other.until > pass.gate.now()),
    );
    if (live.attempt !== waiter.attempt || live.status === "completed") continue;
    claim(execution, `run/${waiter.run}/${waiter.attempt}`, record);
    one.takeUses();
    conclude(execution, { kind: "admitted", run: waiter.run }, record);
    answerRun(pass, waiter, {
      status: "granted",
      message: "Approved.",
      digest: execution.digest as Digest,
      url: thread.url,
    });
    if (execution.waiters.length > 0) {
      execution.stage = "pending";
      await docket.renew(one);
    }
    return;
  }
}
