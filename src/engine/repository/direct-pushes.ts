import type { Job } from "../../core/jobs.ts";
import { isNoCommit } from "../../core/provenance/trail.ts";
import type { BranchMoved } from "../../core/thread/notice.ts";
import { judgeDirectPush, movementsLike, pushSubject } from "../../core/watch/direct-push.ts";
import { paragraphs } from "../../markdown/markdown.ts";
import { PUSHES_MARKER } from "../../markdown/markers.ts";
import { renderBypassedPush } from "../../markdown/render-reply.ts";
import { policyBefore } from "../policy/read-policy.ts";
import type { Commit, Delivery, Ports, StatePort } from "../ports.ts";
import { commentsDue } from "../publish/place.ts";

/** How long GitHub's record of a branch may lag behind a delivery. */
const LAG = 120_000;
const SOON = 10_000;
const PAGE = 100;
const MAX_PAGES = 30;
const MAX_COMMENTS = 500;

/** Records bots' pushes to the default branch, apart from those that a merge caused, and reports those of known agents. */
export async function reconcilePushes(ports: Ports, job: Job): Promise<Commit> {
  const done: Delivery<BranchMoved>[] = [];
  const deliveries = await ports.state.pendingDeliveries<BranchMoved>(job);
  for (const delivery of deliveries) {
    const { notice, receivedAt } = delivery;
    const overdue = ports.now() > receivedAt + LAG;
    const activity = await ports.github.readBranchActivity(notice.branch, overdue ? MAX_PAGES : 1);
    const movements = movementsLike(notice, activity);
    if (movements.length === 0 && !overdue) continue;
    const times = movements.length === 0 ? 1 : movements.filter(({ merge }) => !merge).length;
    if (!movements[0]?.merge) await recordPush(ports, notice, times);
    done.push(delivery);
  }
  const again: Commit = done.length < deliveries.length ? [["later", job, ports.now() + SOON]] : [];
  return [["handled", done], ...again];
}

/** The direct pushes to the default branch since this time that the ledger lacks, as the deliveries that they would have had. */
export async function findLostPushes(ports: Ports, branch: string, since: number): Promise<Delivery<BranchMoved>[]> {
  const { github, state, repository } = ports;
  const newest = await github.readBranchActivity(branch);
  const more = newest.length === PAGE && newest.every(({ at }) => at >= since);
  const pushes = (more ? await github.readBranchActivity(branch, MAX_PAGES) : newest).filter(({ merge }) => !merge);
  const lost: Delivery<BranchMoved>[] = [];
  for (const push of pushes.filter(({ at }) => at >= since).reverse()) {
    const { by, before, after, forced, at } = push;
    if (by === null) continue;
    if ((await timesRecorded(state, pushSubject(repository, push))) >= movementsLike(push, pushes).length) continue;
    const notice = { kind: "branch-moved", branch, isDefault: true, by, before, after, forced, effect: null } as const;
    lost.push({ id: `swept/${at}`, receivedAt: at, recovered: true, notice });
  }
  return lost;
}

/** Each step looks first whether it was taken, since a push can be delivered twice and a job can fail halfway. */
async function recordPush(ports: Ports, push: BranchMoved, times: number): Promise<void> {
  const { github, state, repository } = ports;
  const source = await github.readPolicySource();
  const branch = { name: push.branch, tip: push.before };
  const earlier = source && !isNoCommit(push.before) ? await policyBefore(ports, source, branch) : null;
  const event = judgeDirectPush(push, earlier, (await state.loadPolicy()).lastValid);
  if (!event) return;
  const subject = pushSubject(repository, push);
  const fresh = (await timesRecorded(state, subject)) < times;
  if (fresh) await ports.commit([["ledger", [{ subject, event }]]]);
  if (event.type !== "bypassed" || event.observed) return;
  const text = paragraphs(renderBypassedPush(event), times > 1 && `This same push has now been made ${times} times.`);
  await report(ports, times > 1 ? `${subject}/${times}` : subject, text, fresh);
}

async function timesRecorded(state: StatePort, subject: string): Promise<number> {
  let recorded = 0;
  for await (const _ of state.readLedger({ subject })) recorded += 1;
  return recorded;
}

/** Says it once for each `key`. `fresh` is false if an earlier try may have said it. */
async function report(ports: Ports, key: string, text: string, fresh: boolean): Promise<void> {
  const { github, state, repository, commit, appLogin, now } = ports;
  const issues = await github.readOpenIssuesBy(await appLogin());
  const open = issues.find(({ body, comments }) => body.startsWith(PUSHES_MARKER) && comments < MAX_COMMENTS);
  if (!open) {
    const body = paragraphs(PUSHES_MARKER, text, "While this issue is open, further such pushes are listed here.");
    await github.createIssue("Countersign: an agent's push bypassed the gate", body);
    return;
  }
  // Anyone with write access can edit the issue, so its text counts only where the App may have written it already.
  if (!fresh && open.body.includes(text)) return;
  const { number } = open;
  if ((await state.answersTo(number, [key])).length > 0) return;
  await commit([
    ["answer", number, { comment: key, nodeId: "", account: 0, reply: text, state: "due", createdAt: now() }],
    commentsDue({ repository, number }),
  ]);
}
