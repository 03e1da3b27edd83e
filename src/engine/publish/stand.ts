import type { Place, Standing } from "../../core/verdict/standing.ts";
import { passes } from "../../core/verdict/verdict.ts";
import { loadCheck } from "../../store/checks.ts";
import { enqueue } from "../../store/queue/queue.ts";
import { findStandings, type PlacedStanding, saveStanding } from "../../store/standings.ts";
import type { Db } from "../../store/tables.ts";

export type Owner = Pick<PlacedStanding, "proposal" | "repository" | "number">;

/**
 * Makes `next` the proposal's one live standing, or leaves it none, and queues the publishing. At each place that it
 * leaves, `departure` gives what takes over from the standing there.
 */
export async function stand(
  db: Db,
  owner: Owner,
  next: (Place & { standing: Standing }) | null,
  departure: (left: PlacedStanding) => Standing,
  now: number,
): Promise<void> {
  const left = (await findStandings(db, { proposal: owner.proposal }))
    .filter(({ live, commit, name }) => live && (commit !== next?.commit || name !== next.name))
    .map((placed) => ({ ...placed, live: false, standing: departure(placed) }));
  for (const placed of next ? [...left, { ...owner, ...next, live: true }] : left) {
    const { repository, commit, name, standing } = placed;
    await saveStanding(db, placed);
    const urgent = !passes(standing.conclusion) && (await loadCheck(db, repository, placed)).passing;
    await enqueue(db, { kind: "check", repository, commit, name }, now, { urgent });
  }
  const speaks = [next, ...left].some((placed) => placed?.standing.statusComment);
  if (speaks) await enqueue(db, { kind: "thread", repository: owner.repository, number: owner.number }, now);
}
