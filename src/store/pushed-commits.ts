import type { Oid } from "../core/ids.ts";
import { inBatches } from "../core/lists.ts";
import { notBroughtBefore, type PushedCommit, RecordedPush } from "../core/provenance/attribute-commits.ts";
import { pushKey } from "../core/provenance/trail.ts";
import { dropMark, loadMark, setMark } from "./marks.ts";
import { prepared } from "./prepared.ts";
import { enqueue, enqueueAll, queuedJobs } from "./queue/queue.ts";
import { addRows, deleteRows, findRows, parseColumn } from "./rows.ts";
import type { Db, InTransaction, Tables } from "./tables.ts";

const ROWS = 100;
const IDS = 1000;

const replacePush = prepared((db, rows: Tables["pushed_commits"][], push: string) =>
  db
    .insertInto("pushed_commits")
    .values(rows)
    .onConflict((conflict) => conflict.columns(["repository_id", "commit_id", "push_id"]).doUpdateSet({ push })),
);

/** Remembers for good which commits a push brought to the repository. Its head's row says that the push is known. */
export async function savePushedCommits(db: Db, repository: number, push: RecordedPush, brought: Oid[]): Promise<void> {
  const common = { repository_id: repository, push_id: pushKey(push), push: JSON.stringify(push) };
  const rows = [...new Set(brought)].map((id) => ({ ...common, commit_id: id, brought: 1 }));
  if (!brought.includes(push.after)) rows.push({ ...common, commit_id: push.after, brought: 0 });
  if (!push.update) await addRows(db, "pushed_commits", rows);
  else for (const batch of inBatches(rows, ROWS)) await replacePush(db, batch, common.push);
}

const selectPushed = prepared((db, repository: number, commits: Oid[]) =>
  db
    .selectFrom("pushed_commits")
    .select(["commit_id", "push", "brought"])
    .where("repository_id", "=", repository)
    .where("commit_id", "in", commits)
    .orderBy("push_id"),
);

export async function loadPushedCommits(db: Db, repository: number, commits: Oid[]): Promise<PushedCommit[]> {
  const found: PushedCommit[] = [];
  for (const batch of inBatches(commits, IDS)) {
    for (const row of (await selectPushed(db, repository, batch)).rows) {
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

const selectHolders = prepared((db, repository: number, commits: Oid[]) =>
  db
    .selectFrom("passed_commits")
    .select("number")
    .where("repository_id", "=", repository)
    .where("commit_id", "in", commits),
);

/** Makes those pull requests due that passed with one of these commits, which have turned out to be an agent's. */
export async function wakeHolders({ db, repository, now }: InTransaction, commits: Oid[]): Promise<void> {
  const numbers = new Set<number>();
  for (const batch of inBatches(commits, IDS)) {
    for (const { number } of (await selectHolders(db, repository, batch)).rows) numbers.add(number);
  }
  for (const number of numbers) await enqueue(db, { kind: "pull-request", repository, number }, now);
}

/** Those of the commits that an agent's push may have brought, which waits unread for a rate limit. */
export async function commitsInDoubt(db: Db, repository: number, commits: Oid[]): Promise<Oid[]> {
  const since = commits.length > 0 ? await loadMark(db, `unread/${repository}`) : 0;
  return since > 0 ? notBroughtBefore(since, commits, await loadPushedCommits(db, repository, commits)) : [];
}

/** Notes when the oldest such push was made, or with 0 that there is none. Whoever that concerns is made due. */
export async function noteUnreadPushes(writing: InTransaction, since: number): Promise<void> {
  const { db, repository, now } = writing;
  const mark = `unread/${repository}` as const;
  const before = await loadMark(db, mark);
  await (since > 0 ? setMark(db, mark, since) : dropMark(db, mark, before));
  if (before > 0 && (since === 0 || since >= before))
    return enqueueAll(db, await queuedJobs(db, repository, "pull-request"), now, { doubt: "none" });
  const passed = await findRows(db, "passed_commits", { repository_id: repository });
  await wakeHolders(
    writing,
    await commitsInDoubt(
      db,
      repository,
      passed.map((row) => row.commit_id as Oid),
    ),
  );
}
