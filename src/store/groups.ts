import type { Oid } from "../core/ids.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { Db } from "./tables.ts";

/** What was read of a merge group. Its commit fixes all of this, until a pull request ahead of it merges. */
export interface Group {
  commit: Oid;
  base: string;
  check: string;
  mode: Policy["mode"];
  members: { number: number; head: Oid }[];
  /** Paths where the group has something that none of its pull requests proposes. */
  stray: string[];
}

export async function loadGroups(db: Db, repository: number): Promise<Group[]> {
  const rows = await db.selectFrom("merge_groups").select("state").where("repository_id", "=", repository).execute();
  return rows.map(({ state }) => JSON.parse(state));
}

export async function saveGroup(db: Db, repository: number, group: Group): Promise<void> {
  const state = JSON.stringify(group);
  await db
    .insertInto("merge_groups")
    .values({ repository_id: repository, commit_id: group.commit, state })
    .onConflict((conflict) => conflict.columns(["repository_id", "commit_id"]).doUpdateSet({ state }))
    .execute();
}

export async function deleteGroup(db: Db, repository: number, commit: Oid): Promise<void> {
  await db.deleteFrom("merge_groups").where("repository_id", "=", repository).where("commit_id", "=", commit).execute();
}
