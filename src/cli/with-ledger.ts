import { resolve } from "node:path";
import type { Repository } from "../core/repository.ts";
import { withEnvFile } from "../server/env-file.ts";
import { readSiteSettings, type SiteSettings } from "../server/settings.ts";
import { findRepository } from "../store/find-repository.ts";
import type { KeyFile } from "../store/key-file.ts";
import { keyFileOf } from "../store/open-key-file.ts";
import { openStoreForReading } from "../store/open-store-for-reading.ts";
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
