import { findStray, type Proposed } from "../../changes/find-stray.ts";
import type { PullRequestAction } from "../../core/action/action.ts";
import { GitHubError } from "../../core/errors.ts";
import type { Digest, Oid } from "../../core/ids.ts";
import type { Job } from "../../core/jobs.ts";
import type { GroupNotice } from "../../core/thread/notice.ts";
import { checkName } from "../../core/verdict/required-check.ts";
import { REQUIRED_CHECK, type Standing } from "../../core/verdict/standing.ts";
import { passes } from "../../core/verdict/verdict.ts";
import { readAncestor } from "../../github/comparison.ts";
import { readGroup } from "../../github/merge-queue.ts";
import { GROUP_GONE, renderGroup } from "../../markdown/render-group.ts";
import { renderUnevaluated } from "../../markdown/render-standing.ts";
import { finishDeliveries, pendingDeliveries } from "../../store/deliveries.ts";
import { deleteGroup, type Group, loadGroups, saveGroup } from "../../store/groups.ts";
import { appendToLedger } from "../../store/ledger.ts";
import { loadProposal } from "../../store/proposals.ts";
import { anyQueued, enqueue, enqueueLater } from "../../store/queue/queue.ts";
import { findStandings } from "../../store/standings.ts";
import type { Db } from "../../store/tables.ts";
import type { Gate } from "../gate.ts";
import { modeInDoubt, readPolicy } from "../policy/read-policy.ts";
import type { LiveGroup, QueuedMember } from "../ports.ts";
import { Heads } from "../provenance/heads.ts";
import { type PullRequestState, pullRequestId } from "../threads/pull-request-state.ts";
import { stand } from "./stand.ts";

/** How long the queue may lag behind the delivery that announced a group. */
const LAG = 60_000;
const SOON = 2000;

type GroupJob = Extract<Job, { kind: "group" }>;

/** Gives a merge group the worst live verdict of its pull requests, each of which is read again once the group exists. */
export async function reconcileGroup(gate: Gate, job: GroupJob): Promise<void> {
  const stored = (await loadGroups(gate.db, gate.repository)).find(({ commit }) => commit === job.commit);
  try {
    await reconcile(gate, job, stored);
  } catch (error) {
    const standing = renderUnevaluated(
      error instanceof GitHubError ? error.message : "The App failed; its log says why",
      await modeInDoubt(gate.db, gate.repository),
    );
    await gate.db
      .transaction()
      .execute((db) => place(db, gate, job, stored, { ...standing, statusComment: undefined }));
    throw error;
  }
}

async function reconcile(gate: Gate, job: GroupJob, stored: Group | undefined): Promise<void> {
  const { db, github, repository } = gate;
  const deliveries = await pendingDeliveries<GroupNotice>(db, job);
  const current =
    stored &&
    deliveries.length === 0 &&
    stored.mode === (await modeInDoubt(db, repository)) &&
    (await memberStandings(db, repository, stored)).length === stored.members.length;
  const readAt = gate.now();
  const live = current ? null : await readGroup(github, job.base, job.commit);
  if (live && (live.members === null || live.baseTip === null)) {
    const early =
      !stored &&
      deliveries.every(({ notice }) => notice.kind === "group-created") &&
      deliveries.some(({ receivedAt }) => readAt < receivedAt + LAG);
    if (early) return gate.finish((db) => enqueueLater(db, job, readAt + SOON));
    const landed = stored && live.baseTip !== null && (await readAncestor(github, job.commit, live.baseTip)) !== null;
    return gate.finish(async (db) => {
      await stand(db, ownerOf(job, stored), null, ({ standing }) => (landed ? standing : GROUP_GONE), gate.now());
      await deleteGroup(db, repository, job.commit);
      await finishDeliveries(db, deliveries);
    });
  }
  const group = live ? await examine(gate, job, live, readAt) : (stored as Group);
  const rereads = group.members.map(({ number }): Job => ({ kind: "pull-request", repository, number }));
  await gate.finish(async (db) => {
    await saveGroup(db, repository, group);
    await finishDeliveries(db, deliveries);
    // Whoever approved may have lost the right since, and GitHub does not announce every such loss.
    if (!stored) for (const reread of rereads) await enqueue(db, reread, gate.now());
    const members = await memberStandings(db, repository, group);
    const known = members.length > 0 ? renderGroup(members, group.stray, group.mode) : null;
    const whole = members.length === group.members.length;
    if (known && !passes(known.conclusion) && stored) return place(db, gate, job, group, known);
    // Each of those passes makes this job due again.
    if (await anyQueued(db, rereads)) return;
    const missing = renderUnevaluated(
      "A pull request in this group is no longer open at the head that was queued",
      group.mode,
    );
    await place(db, gate, job, group, whole && known ? known : { ...missing, statusComment: undefined });
  });
}

async function examine(gate: Gate, { base, commit }: GroupJob, live: LiveGroup, readAt: number): Promise<Group> {
  const { policy, invalid } = await readPolicy(gate, live.source, readAt);
  const heads = new Heads({ gate, documents: new Map() }, { name: base, tip: live.baseTip as Oid });
  const changesOf = async (found: Digest): Promise<PullRequestAction["changes"]> => (await heads.action(found)).changes;
  const members = live.members as QueuedMember[];
  const proposed: Proposed[] = [];
  for (const { number, head, layer } of members) {
    const state = await loadProposal<PullRequestState>(gate.db, pullRequestId(gate.repository, number));
    const known = state?.trail?.head === head && state.base === base ? state : null;
    const changes = await changesOf(known?.digest ?? (await heads.changes(head)).digest);
    proposed.push({ changes, layer, governed: known?.governed !== null });
  }
  const landing = await changesOf((await heads.changes(commit)).digest);
  const stray = await findStray(gate, (await heads.comparison(commit)).mergeBase.tree, landing, proposed);
  return {
    commit,
    base,
    check: checkName(base, live.source?.defaultBranch.name ?? "", policy),
    mode: invalid ? "enforce" : policy.mode,
    members: members.map(({ number, head }) => ({ number, head })),
    stray,
  };
}

/** Of those members that stand at the head that was queued. */
async function memberStandings(
  db: Db,
  repository: number,
  group: Group,
): Promise<{ number: number; standing: Standing }[]> {
  const found = [];
  for (const { number, head } of group.members) {
    const standings = await findStandings(db, { proposal: pullRequestId(repository, number) });
    found.push(...standings.filter(({ live, commit, name }) => live && commit === head && name === group.check));
  }
  return found;
}

function ownerOf(
  { repository, commit }: GroupJob,
  group: Group | undefined,
): { proposal: string; repository: number; number: number } {
  return { proposal: `${repository}/group/${commit}`, repository, number: group?.members.at(-1)?.number ?? 0 };
}

async function place(db: Db, gate: Gate, job: GroupJob, group: Group | undefined, standing: Standing): Promise<void> {
  const owner = ownerOf(job, group);
  const last = (await findStandings(db, { proposal: owner.proposal })).find(({ live }) => live);
  if (last?.standing.summary !== standing.summary) {
    const { conclusion, report } = standing;
    const event = {
      type: "group-decided",
      head: job.commit,
      members: group?.members ?? [],
      conclusion,
      reasons: report.reasons,
    } as const;
    await appendToLedger(db, gate.repository, [{ subject: owner.proposal, event }], gate.now(), gate.key);
  }
  await stand(
    db,
    owner,
    { commit: job.commit, name: group?.check ?? REQUIRED_CHECK, standing },
    () => GROUP_GONE,
    gate.now(),
  );
}
