import { createHash } from "node:crypto";
import type { Notice } from "../core/notice.ts";
import { enqueue, type Job, jobKey } from "./queue.ts";
import type { Db } from "./tables.ts";

export interface Delivery<N extends Notice> {
  id: string;
  receivedAt: number;
  notice: N;
}

/**
 * Stores what a delivery says and makes its job due. A repeat is known by its content, since the signature does not
 * cover the GUID. It is not stored again, but the job still runs: two real events can read the same.
 */
export async function storeDelivery(db: Db, guid: string, job: Job, notice: Notice, now: number): Promise<void> {
  const key = jobKey(job);
  const text = JSON.stringify(notice);
  const id = createHash("sha256").update(`${key}\n${text}`).digest("hex");
  // Reading a push or a comment twice would count it twice. Any other notice only says where to look.
  const once = notice.kind === "pushed" || notice.kind === "commented";
  await db
    .insertInto("deliveries")
    .values({ id: once ? id : `${id}/${guid}`, guid, job_key: key, notice: text, received_at: now, done: 0 })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await enqueue(db, job, now);
}

export async function pendingDeliveries<N extends Notice>(db: Db, job: Job): Promise<Delivery<N>[]> {
  const rows = await db
    .selectFrom("deliveries")
    .select(["id", "received_at as receivedAt", "notice"])
    .where("job_key", "=", jobKey(job))
    .where("done", "=", 0)
    .orderBy("received_at")
    .execute();
  return rows.map((row) => ({ ...row, notice: JSON.parse(row.notice) }));
}

export async function finishDeliveries(db: Db, deliveries: Delivery<Notice>[]): Promise<void> {
  for (const { id } of deliveries) await db.updateTable("deliveries").set({ done: 1 }).where("id", "=", id).execute();
}
