import { sql } from "kysely";
import type { SignatureMark } from "../core/signature/statement.ts";
import { findRow, saveRow } from "./rows.ts";
import type { Db } from "./tables.ts";

/** Moments that the whole installation of Countersign remembers. */
export type Mark =
  | "clock"
  | "pruned"
  | "deliveries-read"
  | "deliveries-pruned"
  | "probed"
  | SignatureMark
  | `bystander/${number}/${number}`
  | `rights/${number}`
  | `changed/${number}`
  | `unread/${number}`
  | `doubted/${string}`
  | `started/${string}`
  | `unlisted/${number}/${number}`
  | `watched/${number}/${number}`
  | `swept/${number}`;

export async function loadMark(db: Db, name: Mark): Promise<number> {
  return (await findRow(db, "marks", { name }))?.at ?? 0;
}

/** A mark never moves back. */
export async function advanceMark(db: Db, name: Mark, at: number): Promise<void> {
  await db
    .insertInto("marks")
    .values({ name, at })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ at }).where("marks.at", "<", at))
    .execute();
}

export function setMark(db: Db, name: Mark, at: number): Promise<void> {
  return saveRow(db, "marks", { name }, { at });
}

/** Forgets a mark, unless it lies after `until`. */
export async function dropMark(db: Db, name: Mark, until: number): Promise<void> {
  await db.deleteFrom("marks").where("name", "=", name).where("at", "<=", until).execute();
}

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

/**
 * Brings back the marks that a clock which was ahead left in the future. `now` is GitHub's time. When a repository was
 * really swept last is lost, so its next sweep looks back a day.
 */
export async function rewindMarks(db: Db, now: number): Promise<void> {
  await db
    .updateTable("marks")
    .set({ at: sql`case when name like 'swept/%' then cast(${now - DAY} as bigint) else ${now} end` })
    .where("at", ">", now + 10 * MINUTE)
    .where("name", "!=", "clock")
    .execute();
}

/** Rejects unless the database takes a write. */
export function probe(db: Db): Promise<void> {
  return setMark(db, "probed", Date.now());
}
