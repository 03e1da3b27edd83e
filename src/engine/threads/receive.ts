import { digest } from "../../core/digest.ts";
import { conclude, type Execution, requestOf } from "../../core/thread/execution.ts";
import type { RunReport, ThreadNotice } from "../../core/thread/notice.ts";
import { passedThrough } from "../../core/thread/proposal.ts";
import { code, paragraphs, who } from "../../markdown/markdown.ts";
import { renderFate } from "../../markdown/render-execution.ts";
import { releaseUses } from "../../store/proposals.ts";
import { loadPetition } from "../../store/run-answers.ts";
import type { Case, Docket } from "./docket.ts";
import { answerRun } from "./settle.ts";

/** Takes in what the App's other jobs have found out about runs and dispatches. */
export async function receive(docket: Docket, notice: ThreadNotice): Promise<void> {
  if (notice.kind === "approval-asked") await petition(docket, notice);
  else if (notice.kind === "unapproved") await reportUnapproved(docket, notice);
  else if (notice.kind === "dispatch-ended") {
    const execution = docket.all.find(({ id, session }) => id === notice.proposal && session === notice.session);
    if (execution?.stage !== "claimed") return;
    const one = await docket.caseOf(execution);
    if (typeof notice.fate !== "string") return conclude(execution, notice.fate, one.record);
    // Nothing was sent, so it is judged afresh.
    execution.stage = "pending";
    one.record({ type: "claim-returned", cause: notice.fate });
    docket.pass.write(async (db) => void (await releaseUses(db, docket.pass.gate.repository, notice.session)));
    await docket.resume(one);
  }
}

async function petition(docket: Docket, notice: Extract<RunReport, { kind: "approval-asked" }>): Promise<void> {
  const { action, by, run, attempt, until } = notice;
  const { db, repository } = docket.pass.gate;
  // A step can ask several times before its first answer, and a late repeat must not take a grant back.
  if ((await loadPetition(db, repository, notice))?.status === "granted") return;
  const one = await docket.propose({
    action,
    digest: digest(action),
    commit: action.commit,
    by,
    executor: { kind: "run" },
  });
  if ("cause" in one) {
    const message = one.cause === "cannot-propose" ? one.problem : "too many dispatches of this workflow are waiting";
    return answerRun(docket.pass, notice, {
      status: "refused",
      message: `Not proposed: ${message}.`,
      url: docket.thread.url,
    });
  }
  const { proposal: execution } = one;
  execution.waiters = [
    ...execution.waiters.filter((waiter) => waiter.run !== run),
    { run, attempt, until, fresh: true },
  ];
  await voidOthers(docket, one);
}

/** An agent that was approved for one thing and comes with another has lost that approval. Both digests are recorded. */
async function voidOthers(docket: Docket, one: Case): Promise<void> {
  const { proposal: execution } = one;
  const now = docket.pass.gate.now();
  const unused = (other: Execution): boolean =>
    other.executor.kind === "run" &&
    other.approvals.some(({ lost }) => lost.length === 0) &&
    other.waiters.every(({ until }) => until <= now);
  if (execution.approvals.some(({ lost }) => lost.length === 0)) return;
  for (const other of docket.pending.filter(unused)) {
    if (other === execution || other.name !== execution.name || other.author?.id !== execution.author?.id) continue;
    const standing = other.approvals.filter(({ lost, waives }) => lost.length === 0 && waives === null);
    const digests = [...other.digests];
    passedThrough(other, execution.digest, Number.POSITIVE_INFINITY, (await docket.caseOf(other)).record);
    // The new digest belongs to the new proposal alone.
    other.digests = digests;
    // The new proposal shows them as lost too, by their digest alone.
    execution.approvals.push(
      ...standing.map((approval) => ({
        ...approval,
        binding: {
          ...approval.binding,
          session: execution.session ?? approval.binding.session,
          revision: execution.revision,
        },
      })),
    );
  }
}

/** A run that asked nobody. If it was stopped in time, approving the proposal has the App dispatch the same thing properly. */
async function reportUnapproved(docket: Docket, notice: Extract<RunReport, { kind: "unapproved" }>): Promise<void> {
  const { pass, thread } = docket;
  const { action, by, run, attempt, cancelled } = notice;
  const fate = { kind: "unapproved", run, cancelled } as const;
  const one =
    action &&
    (await docket.propose({
      action,
      digest: digest(action),
      commit: action.commit,
      by,
      executor: { kind: "app", request: requestOf(action) },
    }));
  const recorded = one && !("cause" in one) ? one : null;
  if (recorded) {
    const { proposal: execution } = recorded;
    execution.fate = fate;
    if (!cancelled) conclude(execution, fate, recorded.record);
  }
  const record = recorded?.record ?? pass.recorder(`${pass.gate.repository}/run/${run}`);
  record({ type: "bypassed", how: "dispatch", by, digest: action && digest(action), run, attempt, cancelled });
  const problem = one && "problem" in one ? one.problem : notice.problem;
  const detail = recorded
    ? `Its digest is \`${recorded.proposal.digest}\`.`
    : problem
      ? `It cannot be proposed: ${code(problem)}.`
      : "GitHub did not tell its inputs, so it has no digest. Propose it with `/dispatch`.";
  const text = paragraphs(
    "### ❌ Countersign: a dispatch went round the gate",
    `${who(by)} started it. ${renderFate(fate, thread.repositoryUrl)} ${detail}`,
  );
  pass.conversation.announce(`run/${run}/${attempt}`, text);
}
