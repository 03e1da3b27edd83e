import { PostgresAdapter, sql } from "kysely";
import { UserError } from "../../core/errors.ts";
import { type Chains, checkChains } from "../ledger/check-chains.ts";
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
        // One that an older version made lacks the tables that were added since, and has other names for some.
        for (const table of await tablesOf(from)) {
          const { name, columns = {} } = RENAMED.get(table) ?? { name: table };
          if (!tables.includes(name)) continue;
          for await (const batch of readTable(from, table)) {
            const renamed = batch.map((row) => withColumns(row, columns));
            await to.insertInto(name).values(renamed).execute();
            rows += batch.length;
          }
        }
        await to.updateTable("jobs").set({ holder: null }).where("holder", "is not", null).execute();
        const copy = { rows, ...(await checkChains(to)) };
        await accept(copy, to);
        return copy;
      }),
    );
}

function withColumns<Row extends object>(row: Row, names: Record<string, string>): Row {
  return Object.fromEntries(Object.entries(row).map(([column, value]) => [names[column] ?? column, value])) as Row;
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
