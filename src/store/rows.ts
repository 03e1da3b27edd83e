import { type Insertable, type Kysely, type RawBuilder, sql } from "kysely";
import type { z } from "zod";
import { BrokenRow } from "../core/errors.ts";
import { inBatches } from "../core/lists.ts";
import { readJson } from "../core/read-json.ts";
import type { Db, Tables } from "./tables.ts";

// The queries that most tables need, which find rows by columns that have given values. Any other is written in Kysely.

const ROWS = 100;

export type Row = Record<string, string | number | null>;
type Table = keyof Tables;
type Some<T extends Table> = Partial<Tables[T]>;

/** Kysely cannot type a query on a table that is a parameter, so the functions' own signatures do. */
const untyped = (db: Db): Kysely<Record<string, Row>> => db as never;

function matching(values: object): RawBuilder<boolean> {
  const terms = Object.entries(values).map(([column, value]) => sql`${sql.ref(column)} = ${value}`);
  return sql`${sql.join(terms, sql` and `)}`;
}

export async function findRows<T extends Table>(db: Db, table: T, where: Some<T>): Promise<Tables[T][]> {
  return (await untyped(db).selectFrom<string>(table).selectAll().where(matching(where)).execute()) as Tables[T][];
}

export async function findRow<T extends Table>(db: Db, table: T, key: Some<T>): Promise<Tables[T] | undefined> {
  return (await findRows(db, table, key))[0];
}

/** Leaves a row that has the same key as it is. Gives how many were new. */
export async function addRows<T extends Table>(db: Db, table: T, rows: Insertable<Tables[T]>[]): Promise<number> {
  let added = 0;
  for (const batch of inBatches(rows as Row[], ROWS)) {
    const insert = untyped(db)
      .insertInto<string>(table)
      .values(batch)
      .onConflict((conflict) => conflict.doNothing());
    added += Number((await insert.executeTakeFirst()).numInsertedOrUpdatedRows);
  }
  return added;
}

/** Adds the row, or changes `current` in the one that has this key. `first` is for a new row only. */
export async function saveRow<T extends Table>(
  db: Db,
  table: T,
  key: Some<T>,
  current: Some<T>,
  first: Some<T> = {},
): Promise<void> {
  await untyped(db)
    .insertInto<string>(table)
    .values({ ...key, ...current, ...first } as Row)
    .onConflict((conflict) => conflict.columns(Object.keys(key)).doUpdateSet(current as Row))
    .execute();
}

/** Gives how many there were. */
export async function updateRows<T extends Table>(db: Db, table: T, where: Some<T>, set: Some<T>): Promise<number> {
  const update = untyped(db).updateTable<string>(table).where(matching(where));
  return Number((await update.set(set as Row).executeTakeFirst()).numUpdatedRows);
}

/** Gives how many there were. */
export async function deleteRows<T extends Table>(db: Db, table: T, where: Some<T>): Promise<number> {
  const deletion = untyped(db).deleteFrom<string>(table).where(matching(where));
  return Number((await deletion.executeTakeFirst()).numDeletedRows);
}

/** A row's table, and then its key. */
export type RowName = [table: keyof Tables, ...key: (string | number)[]];

/** What the schema makes of a column's JSON. Whatever in it is hashed or signed needs `asWritten`. */
export function parseColumn<T>(schema: z.ZodType<T>, json: string, ...[table, ...key]: RowName): T {
  const { data, error } = schema.safeParse(readJson(json));
  if (!error) return data;
  const path = error.issues[0]?.path.join(".");
  const problem = path ? `its field ${path} does not fit` : "it does not hold what it should";
  throw new BrokenRow(table, key.join("/"), problem);
}

/** Null for a damaged row. A scan uses it, so that one row does not hold up the work on all the others. */
export function parseOrNull<T>(schema: z.ZodType<T>, json: string): T | null {
  return schema.safeParse(readJson(json)).data ?? null;
}

/** Narrows a search through stored JSON. SQLite ignores letter case here, so the caller checks each row again. */
export function contains(column: string, text: string): RawBuilder<boolean> {
  return sql`${sql.ref(column)} like ${`%${text.replace(/[!%_]/g, "!$&")}%`} escape '!'`;
}
