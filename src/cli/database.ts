import { statSync } from "node:fs";
import { resolve } from "node:path";
import { UserError } from "../core/errors.ts";
import type { Repository } from "../core/repository.ts";
import { readSiteSettings, type SiteSettings, withEnvFile } from "../server/settings.ts";
import { databaseUrl } from "../store/database/database-url.ts";
import { type KeyFile, keyFileOf } from "../store/ledger/key-file.ts";
import type { Db } from "../store/tables.ts";

/** As `countersign serve` would read them in this folder. */
export function ledgerSettings(): SiteSettings {
  return readSiteSettings(withEnvFile(resolve(".env"), process.env));
}

/** Opens the database for reading, whether or not a server is running on it. */
export async function withDatabase<T>(url: string, use: (db: Db) => Promise<T>): Promise<T> {
  const { openStoreForReading } = await import("../store/database/open-for-commands.ts");
  const { db, close } = await openStoreForReading(url);
  return use(db).finally(close);
}

/** The database that `countersign serve` would use here. */
export function configuredDatabase(): string {
  return ledgerSettings().databaseUrl;
}

export function existingKey(): KeyFile {
  const key = keyFileOf(ledgerSettings());
  if (key.exists()) return key;
  throw new UserError(
    `There is no key at ${key.path}. \`countersign serve\` makes one at its first start. ` +
      "Run this with the server's DATABASE_URL and LEDGER_KEY_PATH.",
  );
}

export async function withLedger<T>(name: string, use: (db: Db, repository: Repository) => Promise<T>): Promise<T> {
  const { findRepository } = await import("../store/repositories.ts");
  return withDatabase(configuredDatabase(), async (db) => use(db, await findRepository(db, name)));
}

/** For `--output`, which replaces a file: never the ledger itself or its key, under any name. */
export function checkOutputFile(file: string | undefined): void {
  if (file === undefined) return;
  const settings = ledgerSettings();
  const database = databaseUrl(settings.databaseUrl);
  const stored = database.engine === "sqlite" ? ["", "-wal", "-shm"].map((suffix) => database.path + suffix) : [];
  const own = identity(file);
  if (own !== null && [...stored, keyFileOf(settings).path].some((path) => identity(path) === own)) {
    throw new UserError(`${file} holds the App's database or its key. Give --output another file.`);
  }
}

function identity(path: string): string | null {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats ? `${stats.dev}/${stats.ino}` : null;
}
