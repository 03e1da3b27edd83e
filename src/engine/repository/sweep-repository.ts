import { unlessBroken } from "../../core/errors.ts";
import type { Oid } from "../../core/ids.ts";
import { type Job, jobKey } from "../../core/jobs.ts";
import { isUnheardMerge } from "../../core/watch/touched.ts";
import { readCurrentPolicy } from "../policy/read-policy.ts";
import type { Commit, Ports } from "../ports.ts";
import { findLostPushes } from "./direct-pushes.ts";
import { followPolicy, pullRequests, watchedSince } from "./reconcile-repository.ts";

/** How far each sort of thread is put back. One that has waited longer than this goes ahead of newly added greens. */
const DELAY = { green: 0, changed: 60_000, other: 3_600_000 };

/** Each sweep looks this far behind the last, for GitHub's listings can lag and its clock can differ. */
const OVERLAP = 600_000;

/**
 * Finds the pushes, merges and runs that no webhook announced, and lists the threads in which a lost webhook could hide
 * something, to be read again as the rate limit allows.
 */
export async function sweepRepository(ports: Ports): Promise<Commit> {
  const { github, state, repository } = ports;
  const began = ports.now();
  // GitHub's times are whole seconds.
  const watched = Math.floor((await watchedSince(ports)) / 1000) * 1000;
  const since = Math.max(watched, (await state.loadMark(`swept/${repository}`)) - OVERLAP);
  const { heads, merged, defaultBranch, pushedAt, hasWorkflows } = await github.readOverview(since);
  const pushed = defaultBranch !== null && (pushedAt ?? 0) >= since;
  const failures: unknown[] = [];
  // The threads are swept even if one of these listings cannot be read.
  const orNone = <T>(search: Promise<T[]>): Promise<T[]> =>
    search.catch((error: unknown) => {
      failures.push(error);
      return [];
    });
  const pushes = pushed ? await orNone(findLostPushes(ports, defaultBranch, since)) : [];
  const runs = hasWorkflows || pushed ? await orNone(findLostRuns(ports, watched, since)) : [];
  const worthReading = (await state.openThreads()).length > 0 || pushes.length > 0;
  const [inForce, source = null] = worthReading ? await readCurrentPolicy(ports, true) : [];
  const writes: Commit = [
    ...(inForce ? await followPolicy(ports, inForce, source, pushes) : []),
    ["due", runs],
    ["backlog", github.repository.installation, await listThreads(ports, heads)],
  ];
  for (const { number, reopened } of merged) {
    if (!isUnheardMerge(await unlessBroken(state.loadPullRequest(number)), reopened)) continue;
    writes.push(["delivery", `swept/${began}`, { kind: "pull-request", repository, number }, { kind: "merged" }]);
  }
  if (failures.length === 0) return [...writes, ["mark", `swept/${repository}`, began]];
  await ports.commit(writes);
  throw failures[0];
}

/** The jobs of the dispatched runs that have changed since `since` without a pass. None began before `watched`. */
async function findLostRuns({ github, state, repository }: Ports, watched: number, since: number): Promise<Job[]> {
  const jobs: Job[] = [];
  for (const { run, attempt, status, startedAt, updatedAt } of await github.readRecentRuns(since)) {
    if (startedAt < watched || updatedAt < since) continue;
    const seen = await state.loadRun(run);
    if (seen?.attempt !== attempt || seen.status !== status) jobs.push({ kind: "run", repository, run });
  }
  return jobs;
}

/** Every thread that is open on GitHub or here, once, with its turn. `heads` are the open pull requests' heads. */
async function listThreads(
  { state, repository, now }: Ports,
  heads: Map<number, Oid>,
): Promise<{ job: Job; turn: number; green: boolean }[]> {
  const places = await state.livePlaces();
  const greens = new Set(places.filter(({ green }) => green).map(({ number }) => number));
  const steady = new Set(
    places.filter(({ number, commit }) => heads.get(number) === commit).map(({ number }) => number),
  );
  const delayOf = (job: Job): number => {
    if (job.kind !== "pull-request") return DELAY.changed;
    return greens.has(job.number) ? DELAY.green : steady.has(job.number) ? DELAY.other : DELAY.changed;
  };
  // A green may rest on an objective, which its issue's thread can take back.
  const upholdsGreen = (job: Job): boolean => (job.kind === "pull-request" ? greens.has(job.number) : greens.size > 0);
  const threads: Job[] = [
    ...pullRequests(repository, [...heads.keys()]),
    ...(await state.openThreads()),
    ...(await state.activeObjectives()).map((number): Job => ({ kind: "issue", repository, number })),
  ];
  const at = now();
  return [
    ...new Map(
      threads.map((job) => [jobKey(job), { job, turn: at + delayOf(job), green: upholdsGreen(job) }]),
    ).values(),
  ];
}
