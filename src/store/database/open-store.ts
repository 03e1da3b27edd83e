import { sql } from "kysely";
import { UserError } from "../../core/errors.ts";
import { openStoreForReading } from "../open-store-for-reading.ts";
import type { Access, Store } from "../store.ts";
import { databaseUrl } from "./database-url.ts";
import { migrations } from "./migrations.ts";

/** Opens the database for writing. */
export async function openStore(url: string, access: Access = "server"): Promise<Store> {
  const target = databaseUrl(url);
  try {
    return target.engine === "sqlite"
      ? await (await import("../sqlite/open-sqlite.ts")).openSqlite(target.path, access)
      : await (await import("../postgres/open-postgres.ts")).openPostgres(target, access);
  } catch (error) {
    if (error instanceof UserError) throw error;
    const { message, code } = error as Error & { code?: string };
    throw new UserError(`The database ${target.shown} cannot be opened: ${message || code}.`);
  }
}

/** For a command that writes beside a server. One of an older version would undo the work, so it has to be stopped. */
export async function openStoreToEdit(url: string): Promise<Store> {
  const reader = await openStoreForReading(url);
  const { rows } = await sql<{ name: string }>`select name from kysely_migration`
    .execute(reader.db)
    .finally(reader.close);
  return openStore(
    url,
    Object.keys(migrations).every((one) => rows.some(({ name }) => name === one)) ? "beside" : "alone",
  );
}
