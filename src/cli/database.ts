import { statSync } from "node:fs";
import { resolve } from "node:path";
import { InvalidArgumentError } from "commander";
import { UserError } from "../core/errors.ts";
import type { Repository } from "../core/repository.ts";
import { withEnvFile } from "../server/env-file.ts";
import { readSiteSettings, type SiteSettings } from "../server/settings.ts";
import { databaseUrl } from "../store/database/database-url.ts";
import { openStoreForReading } from "../store/database/open-for-commands.ts";
import type { KeyFile } from "../store/ledger/key-file.ts";
import { keyFileOf } from "../store/ledger/key-file.ts";
import { findRepository } from "../store/repositories.ts";
import type { Db } from "../store/tables.ts";

export const REPOSITORY_HELP = "the repository, by name or by id";

/** As `countersign serve` would read them in this folder. */
export function ledgerSettings(): SiteSettings {
  return readSiteSettings(withEnvFile(resolve(".env"), process.env));
}

/** Opens one repository's ledger for reading, whether or not a server is running on it. */
export async function withLedger<T>(
  name: string,
  use: (db: Db, repository: Repository, key: KeyFile) => Promise<T>,
): Promise<T> {
  const settings = ledgerSettings();
  const { db, close } = await openStoreForReading(settings.databaseUrl);
  try {
    return await use(db, await findRepository(db, name), keyFileOf(settings));
  } finally {
    await close();
  }
}

/** The database that `countersign serve` would use here. */
export function configuredDatabase(): string {
  return ledgerSettings().databaseUrl;
}

/** For `--output`, which replaces a file: never the ledger itself or its key, under any name. */
export function checkOutputFile(file: string): string {
  const settings = ledgerSettings();
  const database = databaseUrl(settings.databaseUrl);
  const stored = database.engine === "sqlite" ? ["", "-wal", "-shm"].map((suffix) => database.path + suffix) : [];
  const own = identity(file);
  if (own !== null && [...stored, keyFileOf(settings).path].some((path) => identity(path) === own)) {
    throw new UserError(`${file} holds the App's database or its key. Give --output another file.`);
  }
  return file;
}

function identity(path: string): string | null {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats ? `${stats.dev}/${stats.ino}` : null;
}

/** The number of a pull request, an issue or a run. */
export function parseNumber(text: string): number {
  if (!/^#?[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError("Give a number, such as 12.");
  return Number(text.replace("#", ""));
}
