/**
 * How installations share a server. Each has a lane of the queue, and the App's own chores have another. A dispatcher
 * looks at the head of every lane, so a long lane hides no other, and starts a job only where `hasRoom` says.
 */

import { type RawBuilder, sql } from "kysely";
import type { Work } from "../../core/jobs.ts";

/** How many jobs a server runs at once for one lane, how many more if those may take a green away, and how many in all. */
export const SLOTS = { ordinary: 8, urgent: 2, all: 24 };

export const CHORES_LANE = 0;

/**
 * `running` has the lane of each job that this server runs. A lane takes a slot only while more are free than it holds,
 * so lanes that hang or flood get 10, 7, 4, 2 and 1, and always leave some for the next.
 */
export function hasRoom(running: number[], lane: number, pressing: boolean): boolean {
  const held = running.filter((one) => one === lane).length;
  const kept = pressing ? 0 : SLOTS.urgent;
  return held + kept < Math.min(SLOTS.ordinary + SLOTS.urgent, SLOTS.all - running.length);
}

/** The lane of a job that is about no stored repository. */
export function ownLane(job: Work): number {
  return (job.repository === 0 && "number" in job ? job.number : undefined) ?? CHORES_LANE;
}

export function laneOf(repository: number, own: number): RawBuilder<number> {
  return sql`coalesce((select installation_id from repositories where id = ${repository}), ${own})`;
}

/** A table of the lanes that have jobs, as `id`. It steps through the index, and so costs nothing for a lane's length. */
export const LANES = sql<{ id: number }>`(
  with recursive found(id) as (
    select min(lane) from jobs
    union all select (select min(lane) from jobs where lane > found.id) from found where id is not null
  ) select id from found
)`;
