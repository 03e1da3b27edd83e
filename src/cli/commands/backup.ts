import { existsSync } from "node:fs";
import { chmod, mkdtemp, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { Command } from "commander";
import { sql } from "kysely";
import { UserError } from "../../core/errors.ts";
import { type Copy, copyStore } from "../../store/database/copy-store.ts";
import { openStoreForReading } from "../../store/database/open-for-commands.ts";
import { openStore } from "../../store/database/open-store.ts";
import { requireIntact } from "../../store/ledger/ledger.ts";
import type { Db } from "../../store/tables.ts";
import { configuredDatabase } from "../database.ts";

export function backupCommand(): Command {
  return new Command("backup")
    .description("write the database at DATABASE_URL, as it is at one moment, to a new file; the server may be running")
    .argument("<FILE>")
    .action(backup);
}

async function backup(file: string): Promise<void> {
  if (existsSync(file)) throw new UserError(`${file} exists, and a backup replaces nothing. Name a new file.`);
  const source = await openStoreForReading(configuredDatabase());
  const copy = await write(source.db, resolve(file))
    .catch((cause: Error) => {
      throw new UserError(`Cannot write ${file}: ${cause.message}.`, { cause });
    })
    .finally(source.close);
  requireIntact(copy, `${file} was written all the same. Keep your earlier backups.`);
  console.log(`Wrote ${copy.rows} rows to ${file}, and verified the ledger's ${copy.entries} entries there.`);
}

/** The file gets its name only once it is whole. */
async function write(source: Db, file: string): Promise<Copy> {
  const folder = await mkdtemp(join(dirname(file), ".countersign-backup-"));
  try {
    const draft = join(folder, "backup.db");
    const target = await openStore(`sqlite:${draft}`, "alone");
    const copy = await sql`pragma journal_mode = delete`
      .execute(target.db)
      .then(() => copyStore(source, target.db, async () => {}))
      .finally(target.close);
    await chmod(draft, 0o600);
    await rename(draft, file);
    return copy;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
