import { resolve } from "node:path";
import { readSiteSettings, type SiteSettings, withEnvFile } from "../server/settings.ts";
import { openStoreForReading } from "../store/database/open-for-commands.ts";
import type { Db } from "../store/tables.ts";

/** As `countersign serve` would read them in this folder. */
export function ledgerSettings(): SiteSettings {
  return readSiteSettings(withEnvFile(resolve(".env"), process.env));
}

/** Opens the database for reading, whether or not a server is running on it. */
export async function withDatabase<T>(url: string, use: (db: Db) => Promise<T>): Promise<T> {
  const { db, close } = await openStoreForReading(url);
  return use(db).finally(close);
}

/** The database that `countersign serve` would use here. */
export function configuredDatabase(): string {
  return ledgerSettings().databaseUrl;
}
