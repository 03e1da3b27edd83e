import { createHash } from "node:crypto";
import { doubtOf } from "../core/doubt.ts";
import { type Job, jobKey } from "../core/jobs.ts";
import { Notice } from "../core/thread/notice.ts";
import { loadMark } from "./marks.ts";
import { prepared } from "./prepared.ts";
import type { Cause } from "./queue/causes.ts";
import { enqueueAll } from "./queue/queue.ts";
import { withoutRedacted } from "./redactions.ts";
import { addRows, findRow, parseColumn, parseOrNull, updateRows } from "./rows.ts";
import type { Db } from "./tables.ts";

export interface Delivery<N extends Notice> {
  id: string;
  receivedAt: number;
  /** It failed and was fetched later. `receivedAt` is then when GitHub sent it, in whole seconds by its own clock. */
  recovered: boolean;
  notice: N;
}

export interface Arrival {
  guid: string;
  job: Job;
  notice: Notice;
  /** For a delivery that failed and was fetched later, when GitHub had sent it. */
  sentAt?: number;
  /** Whose act it tells of. Left out, it is that of the job that stores it. */
  account?: number;
}

export const FINISHED = { done: 1, notice: "{}" };

/** GitHub's clock and this server's differ by less. */
const SKEW = 86_400_000;

export function storeDelivery(db: Db, guid: string, job: Job, notice: Notice, now: number): Promise<void> {
  return storeDeliveries(db, [{ guid, job, notice }], now);
}

/**
 * Stores what deliveries say and makes their jobs due. A repeat is known by its content, since the signature does not
 * cover the GUID. It is not stored again, but the job still runs: two real events can read the same.
 */
export async function storeDeliveries(db: Db, arrivals: Arrival[], now: number): Promise<void> {
  const anyOld = arrivals.some(({ notice }) => (countedAt(notice) ?? now) < now - SKEW);
  const pruned = anyOld ? await loadMark(db, "deliveries-pruned") : 0;
  const storable: Arrival[] = [];
  for (const arrival of arrivals) {
    const notice = await withoutRedacted(db, arrival.job.repository, arrival.notice);
    if (notice) storable.push({ ...arrival, notice });
  }
  const rows = storable.flatMap(({ guid, job, notice, sentAt }) => {
    const at = countedAt(notice);
    // Its first copy may have been pruned, so it cannot be told from a replay.
    if (at !== null && pruned > 0 && at < pruned + SKEW) return [];
    const [key, text] = [jobKey(job), JSON.stringify(notice)];
    const content = createHash("sha256").update(`${key}\n${text}`).digest("hex");
    // With the hash last, ids that arrive together sort together, and a batch writes few pages of the index.
    const id = `${at ?? guid}/${content}`;
    const recovered = Number(sentAt !== undefined);
    return [{ id, guid, job_key: key, notice: text, received_at: sentAt ?? now, recovered, done: 0 }];
  });
  await addRows(db, "deliveries", rows);
  const byCause = new Map<string, { cause: Partial<Cause>; jobs: Job[] }>();
  for (const { job, notice, account } of arrivals) {
    const cause = { account: notice.kind === "commented" ? notice.comment.by.id : account, doubt: doubtOf(notice) };
    const key = JSON.stringify(cause);
    byCause.set(key, { cause, jobs: [...(byCause.get(key)?.jobs ?? []), job] });
  }
  for (const { cause, jobs } of byCause.values()) await enqueueAll(db, jobs, now, cause);
}

/** When a push or a comment was made. Reading one twice would count it twice; any other notice only says where to look. */
function countedAt(notice: Notice): number | null {
  return notice.kind === "pushed" ? notice.push.at : notice.kind === "commented" ? notice.comment.at : null;
}

export async function wasRecovered(db: Db, guid: string): Promise<boolean> {
  return (await findRow(db, "recoveries", { guid })) !== undefined;
}

export async function saveRecovery(db: Db, guid: string, now: number): Promise<void> {
  await addRows(db, "recoveries", [{ guid, recovered_at: now }]);
}

const selectPending = prepared((db, key: string) =>
  db
    .selectFrom("deliveries")
    .select(["id", "received_at", "recovered", "notice"])
    .where("job_key", "=", key)
    .where("done", "=", 0)
    .orderBy("received_at"),
);

export async function pendingDeliveries<N extends Notice>(db: Db, job: Job): Promise<Delivery<N>[]> {
  const { rows } = await selectPending(db, jobKey(job));
  return rows.map((row) => ({
    id: row.id,
    receivedAt: row.received_at,
    recovered: row.recovered === 1,
    notice: noticeIn(row, job) as N,
  }));
}

/** A repository's job serves all its threads. So it takes a damaged notice for a lost one, which a sweep makes up for. */
function noticeIn({ id, notice }: { id: string; notice: string }, { kind }: Job): Notice {
  if (kind !== "repository") return parseColumn(Notice, notice, "deliveries", id);
  return parseOrNull(Notice, notice) ?? { kind: "sweep" };
}

/** Only the id is kept, to know a repeat by. What the notice said may hold arguments that were refused as a secret. */
export async function finishDeliveries(db: Db, deliveries: Delivery<Notice>[]): Promise<void> {
  for (const { id } of deliveries) await updateRows(db, "deliveries", { id }, FINISHED);
}
