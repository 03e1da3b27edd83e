import Sqlite from "better-sqlite3";
import { Kysely, PostgresDialect, SqliteDialect, sql } from "kysely";
import { UserError } from "../core/errors.ts";
import { databaseUrl } from "./database/database-url.ts";
import { migrations } from "./database/migrations.ts";
import { postgresPool, SESSIONS } from "./postgres/postgres-pool.ts";
import { offerMigrations } from "./queue/offers.ts";
import type { Db, Tables } from "./tables.ts";

export interface ReadableStore {
  /** Each transaction sees the database as it was at one moment. */
  db: Db;
  close(): Promise<void>;
}

/** Opens a database that a server may be using. Creates nothing, and refuses every write. */
export async function openStoreForReading(url: string): Promise<ReadableStore> {
  const target = databaseUrl(url);
  const db = new Kysely<Tables>({
    dialect:
      target.engine === "sqlite"
        ? new SqliteDialect({ database: async () => new Sqlite(target.path, { readonly: true, fileMustExist: true }) })
        : new PostgresDialect({ pool: () => postgresPool(url, SESSIONS.reader) }),
  });
  try {
    const { rows } = await sql<{ name: string }>`select name from kysely_migration`.execute(db);
    if (rows.length === 0) throw new Error("it has no tables");
    // Readers make do with the tables that an older version made. A copy would drop those of a newer one.
    if (rows.some(({ name }) => !(name in migrations) && !(name in offerMigrations))) {
      throw new UserError(`The database ${target.shown} was made by a newer Countersign. Use that version.`);
    }
    return { db, close: () => db.destroy() };
  } catch (error) {
    await db.destroy().catch(() => {});
    if (error instanceof UserError) throw error;
    const { message, code } = error as Error & { code?: string };
    throw new UserError(
      `The database ${target.shown} cannot be read: ${message || code}. ` +
        "Set DATABASE_URL to one that `countersign serve` has run on.",
    );
  }
}
