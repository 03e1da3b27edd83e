import { existsSync } from "node:fs";
import { chmod, mkdtemp, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { sql } from "kysely";
import { UserError } from "../../core/errors.ts";
import { withEnvFile } from "../../server/settings.ts";
import { type Copy, copyStore } from "../../store/database/copy-store.ts";
import { type DatabaseUrl, databaseUrl, withPgVariables } from "../../store/database/database-url.ts";
import { distrustGitHub } from "../../store/database/distrust-github.ts";
import { openStoreForReading } from "../../store/database/open-for-commands.ts";
import { openStore } from "../../store/database/open-store.ts";
import { requireIntact } from "../../store/ledger/ledger.ts";
import type { Db } from "../../store/tables.ts";
import { configuredDatabase, withDatabase } from "../database.ts";

export async function backup(file: string): Promise<void> {
  if (existsSync(file)) throw new UserError(`${file} exists, and a backup replaces nothing. Name a new file.`);
  const copy = await withDatabase(configuredDatabase(), (db) =>
    writeBackup(db, resolve(file)).catch((cause: Error) => {
      throw new UserError(`Cannot write ${file}: ${cause.message}.`, { cause });
    }),
  );
  requireIntact(copy, `${file} was written all the same. Keep your earlier backups.`);
  printCopy("Wrote", copy, file);
}

/** The file gets its name only once it is whole. */
async function writeBackup(source: Db, file: string): Promise<Copy> {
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

export async function restore(file: string): Promise<void> {
  const url = configuredDatabase();
  const source = await openStoreForReading(`sqlite:${file}`).catch((cause: Error) => {
    const advice = "Name a file that `countersign backup` wrote, in this version or an older one.";
    throw new UserError(`${file} cannot be read as a backup. ${advice}`, { cause });
  });
  const copy = await copyTo(url, source.db, async (copy, db) => {
    requireIntact(copy, "Nothing was restored. Use an earlier backup.");
    await distrustGitHub(db, Date.now());
  }).finally(source.close);
  printCopy("Restored", copy, databaseUrl(url).shown);
  console.log(
    "When the server starts, it reads every open proposal again, and withdraws the greens that it has forgotten.",
  );
}

async function copyTo(url: string, source: Db, check: Parameters<typeof copyStore>[2]): Promise<Copy> {
  const target = await openStore(url, "alone");
  return copyStore(source, target.db, check).finally(target.close);
}

export async function migrate(options: { to: string }): Promise<void> {
  const from = configuredDatabase();
  const to = withPgVariables(options.to, withEnvFile(".env", process.env));
  const destination = databaseUrl(to, "--to");
  if (placeOf(destination) === placeOf(databaseUrl(from))) {
    throw new UserError("--to names the database that DATABASE_URL does.");
  }
  const opened: { close(): Promise<void> }[] = [];
  try {
    // Opening it to read comes first, since that does not create a source that is missing.
    const source = await openStoreForReading(from);
    opened.push(source);
    opened.push(await openStore(from, "frozen"));
    const copy = await copyTo(to, source.db, async (copy) => requireIntact(copy, "Nothing was copied."));
    printCopy("Copied", copy, destination.shown);
    console.log("Set DATABASE_URL to it and LEDGER_KEY_PATH to the ledger's key file, and start the server.");
    console.log("The old database is unchanged: run no server on it.");
  } finally {
    for (const store of opened) await store.close();
  }
}

function placeOf(url: DatabaseUrl): string {
  return url.engine === "sqlite" ? resolve(url.path) : url.shown;
}

function printCopy(verb: string, { rows, entries }: Copy, place: string): void {
  console.log(`${verb} ${rows} rows to ${place}, and verified the ledger's ${entries} entries there.`);
}
