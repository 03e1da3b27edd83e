import { findStray, type Proposed } from "../../changes/find-stray.ts";
import type { PullRequestAction } from "../../core/action/pull-request-action.ts";
import { PutOff } from "../../core/errors.ts";
import type { Digest, Oid } from "../../core/ids.ts";
import type { Job } from "../../core/jobs.ts";
import type { GroupNotice } from "../../core/thread/notice.ts";
import { pullRequestId } from "../../core/thread/state.ts";
import { checkAlone, groupVerdict, groupWaits } from "../../core/verdict/check-at.ts";
import type { Group, PlacedStanding, Standing } from "../../core/verdict/standing.ts";
import { checkName, groupId, REQUIRED_CHECK } from "../../core/verdict/standing.ts";
import { renderGroup } from "../../markdown/render-check.ts";
import { readPolicy } from "../policy/read-policy.ts";
import type { Commit, Ports, QueuedMember } from "../ports.ts";
import { Heads } from "../provenance/heads.ts";
import { somePaths } from "../provenance/read-ahead.ts";
import { NO_THREAD, type Owner, stand } from "../publish/place.ts";
import { causeOf, departure, lastMode, unevaluated } from "../publish/standings.ts";

/**
 * A merge group is a commit that GitHub's merge queue builds from several pull requests. This job reads who they are,
 * has each read again, and gives the commit a standing made of theirs. What that concludes is in `check-at.ts`.
 */

/** How long the queue may lag behind the delivery that announced a group. */
const LAG = 60_000;
const SOON = 2000;

type GroupJob = Extract<Job, { kind: "group" }>;

export async function reconcileGroup(ports: Ports, job: GroupJob): Promise<Commit> {
  const { state, github } = ports;
  const stored = await state.loadGroup(job.commit);
  ports.onFailure(async (error) => {
    // A group that has no check yet waits for one, where a red would take it out of the queue.
    if (error instanceof PutOff && (await state.liveStandings(ownerOf(job, stored).proposal)).length === 0) return [];
    return shutGroup(ports, job, stored, error);
  });
  const deliveries = await state.pendingDeliveries<GroupNotice>(job);
  const current =
    stored &&
    deliveries.length === 0 &&
    stored.mode === (await lastMode(state)) &&
    (await readMembers(ports, stored)).found.length === stored.members.length;
  if (current) return judge(ports, job, stored, false);

  const readAt = ports.now();
  const { members, baseTip, source } = await github.readGroup(job.base, job.commit);
  if (members && baseTip) {
    const { policy, mode } = await readPolicy(ports, source, readAt);
    const group: Group = {
      commit: job.commit,
      base: job.base,
      check: checkName(job.base, source?.defaultBranch.name ?? "", policy),
      mode,
      members: members.map(({ number, head }) => ({ number, head })),
      stray: await readStray(ports, job, members, baseTip),
    };
    return [["group", group], ["handled", deliveries], ...(await judge(ports, job, group, stored === null))];
  }
  const early =
    !stored &&
    deliveries.every(({ notice }) => notice.kind === "group-created") &&
    deliveries.some(({ receivedAt }) => readAt < receivedAt + LAG);
  if (early) return [["later", job, readAt + SOON]];
  const landed = stored && baseTip && (await github.readAncestor(job.commit, baseTip));
  const owner = ownerOf(job, stored);
  const earlier = await state.liveStandings(owner.proposal);
  return [
    ...stand(owner, earlier, null, (left) => (landed ? left.standing : dequeued(left))),
    ["group-gone", job.commit],
    ["handled", deliveries],
  ];
}

export async function shutGroup(ports: Ports, job: GroupJob, stored: Group | null, error: unknown): Promise<Commit> {
  return place(ports, job, stored, unevaluated(causeOf(error), await lastMode(ports.state)));
}

/** The paths where the group has something that none of its members proposes. */
async function readStray(ports: Ports, job: GroupJob, members: QueuedMember[], baseTip: Oid): Promise<string[]> {
  const { base, commit } = job;
  const heads = new Heads(ports, { name: base, tip: baseTip });
  const changesOf = async (found: Digest): Promise<PullRequestAction["changes"]> => (await heads.action(found)).changes;
  const proposed: Proposed[] = [];
  for (const { number, head, layer } of members) {
    const state = await ports.state.loadPullRequest(number);
    const known = state?.trail?.head === head && state.base === base ? state : null;
    const changes = await changesOf(known?.digest ?? (await heads.changes(head)).digest);
    proposed.push({ changes, layer, governed: known?.governed !== null });
  }
  const paths = proposed.flatMap(({ changes }) => somePaths(changes));
  await ports.objects.history.readAhead(await heads.comparison(commit), { paths });
  const landing = await changesOf((await heads.changes(commit)).digest);
  return findStray(ports.objects, (await heads.comparison(commit)).mergeBase.tree, landing, proposed);
}

/** A member's pass that is due, or that ends before this commit, makes this job due again. So nothing is lost by an `unless`. */
async function judge(ports: Ports, job: GroupJob, group: Group, isNew: boolean): Promise<Commit> {
  const { repository } = job;
  const rereads = group.members.map(({ number }): Job => ({ kind: "pull-request", repository, number }));
  // Whoever approved may have lost the right since, and GitHub does not announce every such loss.
  if (isNew) return [["due", rereads]];
  const { read, found } = await readMembers(ports, group);
  const verdict = groupVerdict(group, found);
  const members = found.map((one) => ({ ...one, ...checkAlone(one.standing.verdict) }));
  const standing: Standing = verdict
    ? { verdict, lines: [], text: renderGroup(members, group.stray, checkAlone(verdict).conclusion) }
    : unevaluated("A pull request in this group is no longer open at the head that was queued", group.mode);
  const placing = await place(ports, job, group, standing);
  const writes: Commit = groupWaits(verdict) ? [["unless", ["in-doubt", rereads], placing]] : placing;
  return [["unless", ["standings-differ", read], writes]];
}

/** `found` has the standings of those members that stand at the head that was queued. */
async function readMembers(
  { repository, state }: Ports,
  group: Group,
): Promise<{ read: Record<string, PlacedStanding[]>; found: PlacedStanding[] }> {
  const read: Record<string, PlacedStanding[]> = {};
  const found: PlacedStanding[] = [];
  for (const { number, head } of group.members) {
    const proposal = pullRequestId(repository, number);
    read[proposal] = await state.liveStandings(proposal);
    found.push(...read[proposal].filter(({ commit, name }) => commit === head && name === group.check));
  }
  return { read, found };
}

async function place({ state }: Ports, job: GroupJob, group: Group | null, standing: Standing): Promise<Commit> {
  const owner = ownerOf(job, group);
  const earlier = await state.liveStandings(owner.proposal);
  const repeated = earlier[0]?.standing.text.summary === standing.text.summary;
  const members = group?.members ?? [];
  const event = { type: "group-decided", head: job.commit, members, ...checkAlone(standing.verdict) } as const;
  return [
    ["ledger", repeated ? [] : [{ subject: owner.proposal, event }]],
    ...stand(owner, earlier, { commit: job.commit, name: group?.check ?? REQUIRED_CHECK, standing }, dequeued),
  ];
}

function ownerOf({ repository, commit }: GroupJob, group: Group | null): Owner {
  return { proposal: groupId(repository, commit), repository, number: group?.members.at(-1)?.number ?? NO_THREAD };
}

function dequeued({ number }: PlacedStanding): Standing {
  return departure(number, "dequeued");
}
