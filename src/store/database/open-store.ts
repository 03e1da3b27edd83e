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
    throw cannotOpen(url, error);
  }
}

/** The error to show for a failure in opening the database, or in the first work on it. */
export function cannotOpen(url: string, error: unknown): UserError {
  if (error instanceof UserError) return error;
  const { message, code } = error as Error & { code?: string };
  const locked = code?.startsWith("SQLITE_BUSY")
    ? " Another program has a transaction open on it: end that, and try again."
    : "";
  return new UserError(`The database ${databaseUrl(url).shown} cannot be opened: ${message || code}.${locked}`);
}
