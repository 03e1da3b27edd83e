import { PostgresAdapter, sql } from "kysely";
import { UserError } from "../../core/errors.ts";
import { type Chains, checkChains } from "../ledger/ledger.ts";
import type { Row } from "../rows.ts";
import type { Db, Tables } from "../tables.ts";
import { RENAMED } from "./migrations.ts";

const ROWS = 200;

type Table = keyof Tables;

export interface Copy extends Chains {
  rows: number;
}

/**
 * Copies every table, as it is at one moment, into an empty database of either kind. It is one transaction there, so
 * the target stays empty if anything fails or `accept` throws.
 */
export function copyStore(source: Db, target: Db, accept: (copy: Copy, db: Db) => Promise<void>): Promise<Copy> {
  return source
    .transaction()
    .setIsolationLevel("repeatable read")
    .execute((from) =>
      target.transaction().execute(async (to) => {
        const tables = await tablesOf(to);
        for (const table of tables) {
          if (await to.selectFrom(table).selectAll().limit(1).executeTakeFirst()) {
            throw new UserError(`The target database is not empty: its table ${table} has rows. Name a new one.`);
          }
        }
        let rows = 0;
        for await (const batch of readRows(from)) {
          if (!tables.includes(batch.table)) continue;
          await to.insertInto(batch.table).values(batch.rows).execute();
          rows += batch.rows.length;
        }
        await to.updateTable("jobs").set({ holder: null }).where("holder", "is not", null).execute();
        const copy = { rows, ...(await checkChains(to)) };
        await accept(copy, to);
        return copy;
      }),
    );
}

/** Every row, a few at a time, under today's names for its table and columns. Call it in a transaction. */
export async function* readRows(db: Db): AsyncGenerator<{ table: Table; rows: Row[] }> {
  for (const stored of await tablesOf(db)) {
    const { name: table, columns = {} } = RENAMED.get(stored) ?? { name: stored };
    const rename = (row: object): Row =>
      Object.fromEntries(Object.entries(row).map(([name, value]) => [columns[name] ?? name, value]));
    for await (const rows of readTable(db, stored)) yield { table, rows: rows.map(rename) };
  }
}

async function tablesOf(db: Db): Promise<Table[]> {
  const own = isPostgres(db)
    ? (await sql<{ name: string }>`select current_schema() as name`.execute(db)).rows[0]
    : null;
  const tables = await db.introspection.getTables();
  return tables.filter(({ schema, isView }) => !isView && schema === own?.name).map(({ name }) => name as Table);
}

async function* readTable(db: Db, table: Table): AsyncGenerator<Tables[Table][]> {
  if (isPostgres(db)) await sql`declare copying no scroll cursor for select * from ${sql.table(table)}`.execute(db);
  for (let after = 0; ; ) {
    const next = isPostgres(db)
      ? sql`fetch ${sql.lit(ROWS)} from copying`
      : sql`select rowid as _row, * from ${sql.table(table)} where rowid > ${after} order by rowid limit ${ROWS}`;
    const rows = (await next.execute(db)).rows as (Tables[Table] & { _row?: number })[];
    if (rows.length === 0) break;
    after = rows.at(-1)?._row ?? 0;
    yield rows.map(({ _row, ...row }) => row);
  }
  if (isPostgres(db)) await sql`close copying`.execute(db);
}

function isPostgres(db: Db): boolean {
  return db.getExecutor().adapter instanceof PostgresAdapter;
}
