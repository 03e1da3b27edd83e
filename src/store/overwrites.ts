import type { Digest } from "../core/ids.ts";
import type { Place } from "../core/verdict/standing.ts";
import { enqueue } from "./queue/queue.ts";
import type { Db } from "./tables.ts";

/** Has the place's `check` job take the arguments of this digest out of the check runs that it posted earlier. */
export async function addOverwrite(
  db: Db,
  repository: number,
  place: Place,
  digest: Digest,
  now: number,
): Promise<void> {
  const { commit, name } = place;
  await db
    .insertInto("overwrites")
    .values({ repository_id: repository, commit_id: commit, name, digest })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await enqueue(db, { kind: "check", repository, commit, name }, now);
}

export async function loadOverwrites(db: Db, repository: number, place: Place): Promise<Digest[]> {
  const rows = await db
    .selectFrom("overwrites")
    .select("digest")
    .where(({ and }) => and(keyOf(repository, place)))
    .execute();
  return rows.map(({ digest }) => digest as Digest);
}

export async function finishOverwrites(db: Db, repository: number, place: Place, digests: Digest[]): Promise<void> {
  await db
    .deleteFrom("overwrites")
    .where(({ and }) => and(keyOf(repository, place)))
    .where("digest", "in", digests)
    .execute();
}

function keyOf(
  repository: number,
  { commit, name }: Place,
): { repository_id: number; commit_id: string; name: string } {
  return { repository_id: repository, commit_id: commit, name };
}
