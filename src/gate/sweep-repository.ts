import { readOpenHeads } from "../github/read-open-heads.ts";
import { readPolicySource } from "../github/read-repository.ts";
import { addToBacklog } from "../store/backlog.ts";
import { livePlaces } from "../store/live-places.ts";
import { activeObjectives } from "../store/objectives.ts";
import { openThreads } from "../store/proposals.ts";
import { enqueueAll, type Job, jobKey } from "../store/queue.ts";
import type { Gate } from "./gate.ts";
import { readPolicy } from "./read-policy.ts";

/** How far each sort of thread is put back. One that has waited longer than this goes ahead of newly added greens. */
const DELAY = { green: 0, changed: 60_000, other: 3_600_000 };

/** Lists the threads in which a lost webhook could hide something, to be read again as the rate limit allows. */
export async function sweepRepository(gate: Gate): Promise<void> {
  const { github, repository } = gate;
  const heads = await readOpenHeads(github);
  const anyJudged = (await openThreads(gate.db, repository)).length > 0;
  const readAt = gate.now();
  const inForce = anyJudged ? await readPolicy(gate, await readPolicySource(github), readAt) : null;
  await gate.finish(async (db) => {
    const now = gate.now();
    if (inForce) await enqueueAll(db, await openThreads(db, repository, inForce.key), now);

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
}
