import type { Job } from "../../core/jobs.ts";
import { jobKey } from "../../core/jobs.ts";
import { readOverview } from "../../github/read-overview.ts";
import { readPolicySource } from "../../github/read-repository.ts";
import { addToBacklog } from "../../store/backlog.ts";
import { livePlaces } from "../../store/live-places.ts";
import { advanceMark, loadMark, watchedSince } from "../../store/marks.ts";
import { activeObjectives } from "../../store/objectives.ts";
import { openThreads } from "../../store/proposals.ts";
import { enqueueAll } from "../../store/queue.ts";
import type { Gate } from "../gate.ts";
import { readPolicy } from "../policy/read-policy.ts";
import { findLostPushes } from "./find-lost-pushes.ts";
import { findLostRuns } from "./find-lost-runs.ts";
import { forwardAgentPushes } from "./forward-agent-pushes.ts";

/** How far each sort of thread is put back. One that has waited longer than this goes ahead of newly added greens. */
const DELAY = { green: 0, changed: 60_000, other: 3_600_000 };

/** Each sweep looks this far behind the last, for GitHub's listings can lag and its clock can differ. */
const OVERLAP = 600_000;

/**
 * Finds the pushes and runs that no webhook announced, and lists the threads in which a lost webhook could hide
 * something, to be read again as the rate limit allows.
 */
export async function sweepRepository(gate: Gate): Promise<void> {
  const { github, repository } = gate;
  const began = gate.now();
  // GitHub's times are whole seconds.
  const watched = Math.floor((await watchedSince(gate.db, repository, began)) / 1000) * 1000;
  const since = Math.max(watched, (await loadMark(gate.db, `swept/${repository}`)) - OVERLAP);
  const { heads, defaultBranch, pushedAt, hasWorkflows } = await readOverview(github);
  const pushed = defaultBranch !== null && (pushedAt ?? 0) >= since;
  const failures: unknown[] = [];
  // The threads are swept even if one of these listings cannot be read.
  const orNone = <T>(search: Promise<T[]>): Promise<T[]> =>
    search.catch((error: unknown) => {
      failures.push(error);
      return [];
    });
  const pushes = pushed ? await orNone(findLostPushes(gate, defaultBranch, since)) : [];
  const runs = hasWorkflows || pushed ? await orNone(findLostRuns(gate, watched, since)) : [];
  const anyJudged = (await openThreads(gate.db, repository)).length > 0;
  const readAt = gate.now();
  const inForce =
    anyJudged || pushes.length > 0 ? await readPolicy(gate, await readPolicySource(github), readAt, true) : null;
  await gate.finish(async (db) => {
    const now = gate.now();
    if (inForce) await enqueueAll(db, await openThreads(db, repository, inForce.key), now);
    if (inForce) await forwardAgentPushes(db, repository, pushes, inForce.policy, now);
    await enqueueAll(db, runs, now);
    if (failures.length === 0) await advanceMark(db, `swept/${repository}`, began);

    const places = await livePlaces(db, repository);
    const greens = new Set(places.filter(({ green }) => green).map(({ number }) => number));
    const steady = new Set(
      places.filter(({ number, commit }) => heads.get(number) === commit).map(({ number }) => number),
    );
    const delayOf = (job: Job): number => {
      if (job.kind !== "pull-request") return DELAY.changed;
      return greens.has(job.number) ? DELAY.green : steady.has(job.number) ? DELAY.other : DELAY.changed;
    };
    const threads: Job[] = [
      ...[...heads.keys()].map((number): Job => ({ kind: "pull-request", repository, number })),
      ...(await openThreads(db, repository)),
      ...(await activeObjectives(db, repository)).map((number): Job => ({ kind: "issue", repository, number })),
    ];
    const entries = new Map(threads.map((job) => [jobKey(job), { job, turn: now + delayOf(job) }]));
    await addToBacklog(db, github.repository.installation, [...entries.values()]);
  });
  if (failures.length > 0) throw failures[0];
}
