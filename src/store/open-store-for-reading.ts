import Sqlite from "better-sqlite3";
import { Kysely, PostgresDialect, SqliteDialect, sql } from "kysely";
import { UserError } from "../core/user-error.ts";
import { databaseUrl } from "./database-url.ts";
import { migrations } from "./migrations.ts";
import { postgresPool } from "./postgres/postgres-pool.ts";
import type { Db, Tables } from "./tables.ts";

export interface ReadableStore {
  /** Each transaction sees the database as it was at one moment. */
  db: Db;
  close(): Promise<void>;
}

const READ_ONLY = "-c default_transaction_read_only=on -c default_transaction_isolation=repeatable\\ read";

/** Opens a database that a server may be using. Creates nothing, and refuses every write. */
export async function openStoreForReading(url: string): Promise<ReadableStore> {
  const target = databaseUrl(url);
  const db = new Kysely<Tables>({
    dialect:
      target.engine === "sqlite"
        ? new SqliteDialect({ database: async () => new Sqlite(target.path, { readonly: true, fileMustExist: true }) })
        : new PostgresDialect({ pool: postgresPool(url, { max: 2, options: READ_ONLY }) }),
  });
  try {
    const { rows } = await sql<{ name: string }>`select name from kysely_migration`.execute(db);
    if (Object.keys(migrations).some((name) => !rows.some((row) => row.name === name))) {
      throw new Error("its schema is out of date");
    }
    return { db, close: () => db.destroy() };
  } catch (error) {
    await db.destroy().catch(() => {});
    const { message, code } = error as Error & { code?: string };
    throw new UserError(
      `The database ${target.shown} cannot be read: ${message || code}. ` +
        "Set DATABASE_URL to one that `countersign serve` has run on.",
    );
  }
}
