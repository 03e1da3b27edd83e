import type { Job } from "../../core/jobs.ts";
import type { EventOf } from "../../core/ledger/events.ts";
import { isAgent, isKnownAgent } from "../../core/policy/agents.ts";
import { DEFAULT_POLICY } from "../../core/policy/policy.ts";
import { isNoCommit } from "../../core/provenance/trail.ts";
import type { BranchMoved } from "../../core/thread/notice.ts";
import { createIssue, readOpenIssuesBy } from "../../github/gate-issues.ts";
import { type Movement, readBranchActivity } from "../../github/read-branch-activity.ts";
import { readPolicySource } from "../../github/read-repository.ts";
import { paragraphs } from "../../markdown/markdown.ts";
import { PUSHES_MARKER } from "../../markdown/markers.ts";
import { renderBypassedPush } from "../../markdown/render-bypass.ts";
import { loadAnswers, saveAnswer } from "../../store/answers.ts";
import { type Delivery, finishDeliveries, pendingDeliveries } from "../../store/deliveries.ts";
import { appendToLedger } from "../../store/ledger.ts";
import { enqueue, enqueueLater } from "../../store/queue.ts";
import { readLedger } from "../../store/read-ledger.ts";
import { loadPolicy } from "../../store/repositories.ts";
import type { Db } from "../../store/tables.ts";
import type { Gate } from "../gate.ts";
import { policyBefore } from "../policy/policy-before.ts";

/** How long GitHub's record of a branch may lag behind a delivery. */
const LAG = 120_000;
const SOON = 10_000;
export const MAX_PAGES = 30;
const MAX_COMMENTS = 500;

/** Records bots' pushes to the default branch, apart from those that a merge caused, and reports those of known agents. */
export async function reconcilePushes(gate: Gate): Promise<void> {
  const job: Job = { kind: "pushes", repository: gate.repository };
  const done: Delivery<BranchMoved>[] = [];
  const deliveries = await pendingDeliveries<BranchMoved>(gate.db, job);
  for (const delivery of deliveries) {
    const overdue = gate.now() > delivery.receivedAt + LAG;
    const movements = await findMovements(gate, delivery.notice, overdue ? MAX_PAGES : 1);
    if (movements.length === 0 && !overdue) continue;
    // A push that was undone can be made again, with the same two commits.
    const times = movements.length === 0 ? 1 : movements.filter(({ merge }) => !merge).length;
    if (!movements[0]?.merge) await recordPush(gate, delivery.notice, times);
    done.push(delivery);
  }
  await gate.finish(async (db) => {
    await finishDeliveries(db, done);
    if (done.length < deliveries.length) await enqueueLater(db, job, gate.now() + SOON);
  });
}

async function findMovements({ github }: Gate, push: BranchMoved, pages: number): Promise<Movement[]> {
  const activity = await readBranchActivity(github, push.branch, pages);
  return activity.filter(({ before, after }) => before === push.before && after === push.after);
}

/** Each step looks first whether it was taken, since a push can be delivered twice and a job can fail halfway. */
async function recordPush(
  gate: Gate,
  { by, branch, after, forced, ...push }: BranchMoved,
  times: number,
): Promise<void> {
  const { db, github, repository } = gate;
  const before = isNoCommit(push.before) ? null : push.before;
  const source = await readPolicySource(github);
  const inForce = source && before && (await policyBefore(gate, source, { name: branch, tip: before }));
  const { lastValid } = await loadPolicy(db, repository);
  const policies = [inForce?.policy ?? DEFAULT_POLICY, ...(lastValid ? [lastValid] : [])];
  // With no valid policy from before the push, nothing shows that a person's account was not listed then.
  const unsure = inForce?.invalid !== null;
  if (!unsure && !policies.some((policy) => isAgent(by, policy))) return;
  const bypassed = !by.bot || policies.some((policy) => isKnownAgent(by, policy) || policy.govern === "everyone");
  const observed = inForce?.policy.mode === "observe" && inForce.invalid === null;
  const facts = { how: "push", by, branch, before, after, forced } as const;
  const event = bypassed ? ({ type: "bypassed", ...facts, observed } as const) : ({ type: "noted", ...facts } as const);
  const subject = pushSubject(repository, { before: push.before, after });
  const fresh = await db.transaction().execute(async (db) => {
    if ((await timesRecorded(db, subject)) >= times) return false;
    await appendToLedger(db, repository, [{ subject, event }], gate.now(), gate.key);
    return true;
  });
  if (event.type === "bypassed" && !observed) await report(gate, subject, event, { times, fresh });
}

export function pushSubject(repository: number, { before, after }: Pick<Movement, "before" | "after">): string {
  return `${repository}/push/${before}..${after}`;
}

export async function timesRecorded(db: Db, subject: string): Promise<number> {
  let recorded = 0;
  for await (const _ of readLedger(db, { subject })) recorded += 1;
  return recorded;
}

async function report(
  gate: Gate,
  subject: string,
  event: Extract<EventOf<"bypassed">, { how: "push" }>,
  { times, fresh }: { times: number; fresh: boolean },
): Promise<void> {
  const { github, repository } = gate;
  const key = times > 1 ? `${subject}/${times}` : subject;
  const text = paragraphs(renderBypassedPush(event), times > 1 && `This same push has now been made ${times} times.`);
  const issues = await readOpenIssuesBy(github, await gate.appLogin());
  const open = issues.find(({ body, comments }) => body.startsWith(PUSHES_MARKER) && comments < MAX_COMMENTS);
  if (!open) {
    const body = paragraphs(PUSHES_MARKER, text, "While this issue is open, further such pushes are listed here.");
    await createIssue(github, "Countersign: an agent's push bypassed the gate", body);
    return;
  }
  // Anyone with write access can edit the issue, so its text counts only where the App may have written it already.
  if (!fresh && open.body.includes(text)) return;
  const { number } = open;
  await gate.db.transaction().execute(async (db) => {
    if ((await loadAnswers(db, repository, number)).some(({ comment }) => comment === key)) return;
    const createdAt = gate.now();
    await saveAnswer(db, repository, number, {
      comment: key,
      nodeId: "",
      account: 0,
      reply: text,
      state: "due",
      createdAt,
    });
    await enqueue(db, { kind: "thread", repository, number }, createdAt);
  });
}
