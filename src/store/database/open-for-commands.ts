import Sqlite from "better-sqlite3";
import { Kysely, PostgresDialect, SqliteDialect, sql } from "kysely";
import { UserError } from "../../core/errors.ts";
import { offerMigrations } from "../queue/offers.ts";
import type { Store } from "../store.ts";
import type { Db, Tables } from "../tables.ts";
import { databaseUrl } from "./database-url.ts";
import { migrations } from "./migrations.ts";
import { openStore } from "./open-store.ts";

/** Opens a database that a server may be using. It creates nothing, refuses every write, and shows each transaction one moment. */
export async function openStoreForReading(url: string): Promise<Pick<Store, "db" | "close">> {
  const target = databaseUrl(url);
  const db = new Kysely<Tables>({
    dialect:
      target.engine === "sqlite"
        ? new SqliteDialect({ database: async () => new Sqlite(target.path, { readonly: true, fileMustExist: true }) })
        : new PostgresDialect({
            pool: () =>
              import("../postgres/postgres-pool.ts").then(({ postgresPool, SESSIONS }) =>
                postgresPool(url, SESSIONS.reader),
              ),
          }),
  });
  try {
    const applied = await appliedMigrations(db);
    if (applied.length === 0) throw new Error("it has no tables");
    // Readers make do with the tables that an older version made. A copy would drop those of a newer one.
    if (applied.some((name) => !(name in migrations) && !(name in offerMigrations))) {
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

/** For a command that writes beside a server. One of an older version would undo the work, so it has to be stopped. */
export async function openStoreToEdit(url: string): Promise<Store> {
  const reader = await openStoreForReading(url);
  const applied = await appliedMigrations(reader.db).finally(reader.close);
  return openStore(url, Object.keys(migrations).every((name) => applied.includes(name)) ? "beside" : "alone");
}

async function appliedMigrations(db: Db): Promise<string[]> {
  return (await sql<{ name: string }>`select name from kysely_migration`.execute(db)).rows.map(({ name }) => name);
}
