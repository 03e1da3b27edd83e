import { WORKFLOWS } from "../../core/action/workflow.ts";
import type { Job } from "../../core/jobs.ts";
import type { RunReport } from "../../core/thread/notice.ts";
import { createIssue, readOpenIssuesBy } from "../../github/gate-issues.ts";
import { exact, paragraphs } from "../../markdown/markdown.ts";
import { gateIssueMarker } from "../../markdown/markers.ts";
import { finishDeliveries, pendingDeliveries, storeDelivery } from "../../store/deliveries.ts";
import { unfinishedDispatches } from "../../store/dispatches.ts";
import { appendToLedger } from "../../store/ledger.ts";
import { enqueue, enqueueLater } from "../../store/queue.ts";
import { saveRunAnswer } from "../../store/run-answers.ts";
import type { Gate } from "../gate.ts";
import { carryOut } from "./carry-out.ts";

const LOOK_AGAIN = 2000;
const MAX_COMMENTS = 500;

/**
 * What must happen one at a time for a workflow: opening the issue where its runs ask, and dispatching it, so that a
 * run whose id GitHub did not tell can only be the last one sent.
 */
export async function reconcileWorkflow(gate: Gate, workflow: string): Promise<void> {
  const { db, repository } = gate;
  const job: Job = { kind: "workflow", repository, workflow };
  await forwardReports(gate, job, workflow);
  const dispatches = await unfinishedDispatches(db, repository, workflow);
  for (const dispatch of dispatches.toSorted((a, b) => Number(a.state === "claimed") - Number(b.state === "claimed"))) {
    if (!(await carryOut(gate, dispatch))) return gate.finish((db) => enqueueLater(db, job, gate.now() + LOOK_AGAIN));
  }
}

async function forwardReports(gate: Gate, job: Job, workflow: string): Promise<void> {
  const { repository } = gate;
  const deliveries = await pendingDeliveries<RunReport>(gate.db, job);
  if (deliveries.length === 0) return;
  const number = await findGateIssue(gate, workflow);
  await gate.db.transaction().execute(async (db) => {
    const now = gate.now();
    for (const { id, notice } of deliveries) {
      const { by, run, attempt } = notice;
      if (number !== null) await storeDelivery(db, id, { kind: "issue", repository, number }, notice, now);
      else if (notice.kind === "unapproved") {
        const event = {
          type: "bypassed",
          how: "dispatch",
          by,
          digest: null,
          run,
          attempt,
          cancelled: notice.cancelled,
        } as const;
        await appendToLedger(db, repository, [{ subject: `${repository}/run/${run}`, event }], now, gate.key);
      } else {
        const message =
          "This repository has issues turned off, so there is nowhere to approve. Use /dispatch on a pull request.";
        await saveRunAnswer(db, repository, notice, { status: "refused", message });
        await enqueue(db, { kind: "run", repository, run }, now);
      }
    }
    await finishDeliveries(db, deliveries);
  });
}

/** Looked up each time, so that an issue whose creation went unanswered is found, and one that was closed is replaced. */
async function findGateIssue({ github, appLogin }: Gate, workflow: string): Promise<number | null> {
  const marker = gateIssueMarker(workflow);
  const issues = await readOpenIssuesBy(github, await appLogin());
  const open = issues.find(({ body, comments }) => body.startsWith(marker) && comments < MAX_COMMENTS);
  const name = workflow.slice(WORKFLOWS.length);
  const body = paragraphs(
    `${marker}\nRuns of ${exact(name)} that an agent dispatched ask for approval here.`,
    "Closing this issue ends the proposals that are open on it. The next run opens another.",
  );
  return (
    open?.number ??
    createIssue(github, `Countersign: dispatches of ${name.replace(/[^\w. -]/g, "?").slice(0, 100)}`, body)
  );
}
