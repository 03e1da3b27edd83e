import { type RawBuilder, sql } from "kysely";
import type { z } from "zod";
import { BrokenRow } from "../core/errors.ts";
import type { Tables } from "./tables.ts";

/** A row's table, and then its key. */
export type RowName = [table: keyof Tables, ...key: (string | number)[]];

/** What the schema makes of a column's JSON. Whatever in it is hashed or signed needs `asWritten`. */
export function parseColumn<T>(schema: z.ZodType<T>, json: string, ...[table, ...key]: RowName): T {
  const { data, error } = schema.safeParse(readJson(json));
  if (!error) return data;
  const path = error.issues[0]?.path.join(".");
  throw new BrokenRow(
    table,
    key.join("/"),
    path ? `its field ${path} does not fit` : "it does not hold what it should",
  );
}

/** Null for a damaged row. A scan uses it, so that one row does not hold up the work on all the others. */
export function parseOrNull<T>(schema: z.ZodType<T>, json: string): T | null {
  return schema.safeParse(readJson(json)).data ?? null;
}

/** Undefined, which fits no column, for what is not JSON. The parser's own message would quote the text. */
function readJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** Narrows a search through stored JSON. SQLite ignores letter case here, so the caller checks each row again. */
export function contains(column: string, text: string): RawBuilder<boolean> {
  return sql`${sql.ref(column)} like ${`%${text.replace(/[!%_]/g, "!$&")}%`} escape '!'`;
}
