import { UserError } from "../../core/errors.ts";
import type { Access, Store } from "../store.ts";
import { databaseUrl } from "./database-url.ts";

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
