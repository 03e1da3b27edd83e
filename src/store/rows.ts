import { type Compilable, type Insertable, type Kysely, type QueryResult, type RawBuilder, sql } from "kysely";
import type { z } from "zod";
import { BrokenRow } from "../core/errors.ts";
import { inBatches } from "../core/lists.ts";
import { readJson } from "../core/read-json.ts";
import { prepared } from "./prepared.ts";
import type { Db, Tables } from "./tables.ts";

// The queries that most tables need, which find rows by columns that have given values. Any other is written in Kysely.

const ROWS = 100;

export type Row = Record<string, string | number | null>;
type Table = keyof Tables;
type Some<T extends Table> = Partial<Tables[T]>;

/** Kysely cannot type a query on a table that is a parameter, so the functions' own signatures do. */
function onAnyTable<A extends object[]>(
  build: (db: Kysely<Record<string, Row>>, table: string, ...args: A) => Compilable,
): (db: Db, table: Table, ...args: A) => Promise<QueryResult<unknown>> {
  const queries: Partial<Record<Table, (db: Db, ...args: A) => Promise<QueryResult<unknown>>>> = {};
  return (db, table, ...args) => {
    queries[table] ??= prepared((db, ...args: A) => build(db as never, table, ...args));
    return queries[table](db, ...args);
  };
}

function matching(values: object): RawBuilder<boolean> {
  const terms = Object.entries(values).map(([column, value]) => sql`${sql.ref(column)} = ${value}`);
  return sql`${sql.join(terms, sql` and `)}`;
}

const select = onAnyTable((db, table, where: object) => db.selectFrom(table).selectAll().where(matching(where)));

export async function findRows<T extends Table>(db: Db, table: T, where: Some<T>): Promise<Tables[T][]> {
  return (await select(db, table, where)).rows as Tables[T][];
}

export async function findRow<T extends Table>(db: Db, table: T, key: Some<T>): Promise<Tables[T] | undefined> {
  return (await select(db, table, key)).rows[0] as Tables[T] | undefined;
}

const insert = onAnyTable((db, table, rows: Row[]) =>
  db
    .insertInto(table)
    .values(rows)
    .onConflict((conflict) => conflict.doNothing()),
);

/** Leaves a row that has the same key as it is. Gives how many were new. */
export async function addRows<T extends Table>(db: Db, table: T, rows: Insertable<Tables[T]>[]): Promise<number> {
  let added = 0;
  for (const batch of inBatches(rows as Row[], ROWS)) added += Number((await insert(db, table, batch)).numAffectedRows);
  return added;
}

const upsert = onAnyTable((db, table, key: object, current: object, first: object) =>
  db
    .insertInto(table)
    .values({ ...key, ...current, ...first })
    .onConflict((conflict) => conflict.columns(Object.keys(key)).doUpdateSet(current as Row)),
);

/** Adds the row, or changes `current` in the one that has this key. `first` is for a new row only. */
export async function saveRow<T extends Table>(
  db: Db,
  table: T,
  key: Some<T>,
  current: Some<T>,
  first: Some<T> = {},
): Promise<void> {
  await upsert(db, table, key, current, first);
}

const update = onAnyTable((db, table, where: object, set: object) =>
  db
    .updateTable(table)
    .where(matching(where))
    .set(set as Row),
);

/** Gives how many there were. */
export async function updateRows<T extends Table>(db: Db, table: T, where: Some<T>, set: Some<T>): Promise<number> {
  return Number((await update(db, table, where, set)).numAffectedRows);
}

const remove = onAnyTable((db, table, where: object) => db.deleteFrom(table).where(matching(where)));

/** Gives how many there were. */
export async function deleteRows<T extends Table>(db: Db, table: T, where: Some<T>): Promise<number> {
  return Number((await remove(db, table, where)).numAffectedRows);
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
