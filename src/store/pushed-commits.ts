import type { Oid } from "../core/ids.ts";
import type { Trace } from "../core/provenance/governance.ts";
import { type Push, pushKey } from "../core/provenance/trail.ts";
import type { Db } from "./tables.ts";

const ROWS = 100;
const IDS = 1000;

/** With `inherits` it stands for a pull request's merge, whose commits carry on that pull request's traces. */
export type RecordedPush = Push & { inherits?: Trace[] };

/** Remembers for good which commits a push brought to the repository. Its head's row says that the push is known. */
export async function savePushedCommits(db: Db, repository: number, push: RecordedPush, brought: Oid[]): Promise<void> {
  const common = { repository_id: repository, push_id: pushKey(push), push: JSON.stringify(push) };
  const rows = [...new Set(brought)].map((id) => ({ ...common, commit_id: id, brought: 1 }));
  if (!brought.includes(push.after)) rows.push({ ...common, commit_id: push.after, brought: 0 });
  for (let start = 0; start < rows.length; start += ROWS) {
    await db
      .insertInto("pushed_commits")
      .values(rows.slice(start, start + ROWS))
      .onConflict((conflict) =>
        push.update
          ? conflict.columns(["repository_id", "commit_id", "push_id"]).doUpdateSet({ push: common.push })
          : conflict.doNothing(),
      )
      .execute();
  }
}

export interface PushedCommit {
  commit: Oid;
  push: RecordedPush;
  brought: boolean;
}

export async function loadPushedCommits(db: Db, repository: number, commits: Oid[]): Promise<PushedCommit[]> {
  const found: PushedCommit[] = [];
  for (let start = 0; start < commits.length; start += IDS) {
    const rows = await db
      .selectFrom("pushed_commits")
      .select(["commit_id", "push", "brought"])
      .where("repository_id", "=", repository)
      .where("commit_id", "in", commits.slice(start, start + IDS))
      .orderBy("push_id")
      .execute();
    for (const row of rows)
      found.push({ commit: row.commit_id as Oid, push: JSON.parse(row.push), brought: row.brought === 1 });
  }
  return found;
}

/** Lists an open pull request under the commits with which it passed, so that a late record of one can find it. */
export async function replaceUnclaimed(db: Db, repository: number, number: number, commits: Oid[]): Promise<void> {
  await db
    .deleteFrom("unclaimed_commits")
    .where("repository_id", "=", repository)
    .where("number", "=", number)
    .execute();
  const rows = commits.map((id) => ({ repository_id: repository, commit_id: id, number }));
  for (let start = 0; start < rows.length; start += ROWS)
    await db
      .insertInto("unclaimed_commits")
      .values(rows.slice(start, start + ROWS))
      .execute();
}

/** The numbers of the pull requests that are listed under any of these commits. */
export async function holdersOf(db: Db, repository: number, commits: Oid[]): Promise<Set<number>> {
  const numbers = new Set<number>();
  for (let start = 0; start < commits.length; start += IDS) {
    const rows = await db
      .selectFrom("unclaimed_commits")
      .select("number")
      .where("repository_id", "=", repository)
      .where("commit_id", "in", commits.slice(start, start + IDS))
      .execute();
    for (const { number } of rows) numbers.add(number);
  }
  return numbers;
}
