import type { Oid } from "../core/ids.ts";
import { inBatches } from "../core/lists.ts";
import { type PushedCommit, RecordedPush } from "../core/provenance/attribute-commits.ts";
import { pushKey } from "../core/provenance/trail.ts";
import { enqueue } from "./queue/queue.ts";
import { addRows, deleteRows, parseColumn } from "./rows.ts";
import type { Db, InTransaction } from "./tables.ts";

const ROWS = 100;
const IDS = 1000;

/** Remembers for good which commits a push brought to the repository. Its head's row says that the push is known. */
export async function savePushedCommits(db: Db, repository: number, push: RecordedPush, brought: Oid[]): Promise<void> {
  const common = { repository_id: repository, push_id: pushKey(push), push: JSON.stringify(push) };
  const rows = [...new Set(brought)].map((id) => ({ ...common, commit_id: id, brought: 1 }));
  if (!brought.includes(push.after)) rows.push({ ...common, commit_id: push.after, brought: 0 });
  for (const batch of inBatches(rows, ROWS)) {
    await db
      .insertInto("pushed_commits")
      .values(batch)
      .onConflict((conflict) =>
        push.update
          ? conflict.columns(["repository_id", "commit_id", "push_id"]).doUpdateSet({ push: common.push })
          : conflict.doNothing(),
      )
      .execute();
  }
}

export async function loadPushedCommits(db: Db, repository: number, commits: Oid[]): Promise<PushedCommit[]> {
  const found: PushedCommit[] = [];
  const pushed = db.selectFrom("pushed_commits").select(["commit_id", "push", "brought"]).orderBy("push_id");
  for (const batch of inBatches(commits, IDS)) {
    for (const row of await pushed.where("repository_id", "=", repository).where("commit_id", "in", batch).execute()) {
      const push = parseColumn(RecordedPush, row.push, "pushed_commits", repository, row.commit_id);
      found.push({ commit: row.commit_id as Oid, push, brought: row.brought === 1 });
    }
  }
  return found;
}

/** Lists an open pull request under the commits with which it passed, so that a late record of one can find it. */
export async function replacePassedCommits(db: Db, repository: number, number: number, commits: Oid[]): Promise<void> {
  await deleteRows(db, "passed_commits", { repository_id: repository, number });
  const rows = commits.map((id) => ({ repository_id: repository, commit_id: id, number }));
  await addRows(db, "passed_commits", rows);
}

/** Makes those pull requests due that passed with one of these commits, which have turned out to be an agent's. */
export async function wakeHolders({ db, repository, now }: InTransaction, commits: Oid[]): Promise<void> {
  const numbers = new Set<number>();
  const passed = db.selectFrom("passed_commits").select("number").where("repository_id", "=", repository);
  for (const batch of inBatches(commits, IDS)) {
    for (const { number } of await passed.where("commit_id", "in", batch).execute()) numbers.add(number);
  }
  for (const number of numbers) await enqueue(db, { kind: "pull-request", repository, number }, now);
}
