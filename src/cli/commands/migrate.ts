import { resolve } from "node:path";
import { Command } from "commander";
import { UserError } from "../../core/errors.ts";
import { withEnvFile } from "../../server/env-file.ts";
import { copyStore } from "../../store/database/copy-store.ts";
import { type DatabaseUrl, databaseUrl, withPgVariables } from "../../store/database/database-url.ts";
import { openStoreForReading } from "../../store/database/open-for-commands.ts";
import { openStore } from "../../store/database/open-store.ts";
import { requireIntact } from "../../store/ledger/ledger.ts";
import { configuredDatabase } from "../database.ts";

export function migrateCommand(): Command {
  return new Command("migrate")
    .description("copy the database at DATABASE_URL, with its ledger, into an empty one; stop the server first")
    .requiredOption("--to <URL>", "such as postgres://USER@HOST/NAME; PGPASSWORD keeps a password off the command line")
    .action(({ to }: { to: string }) =>
      migrate(configuredDatabase(), withPgVariables(to, withEnvFile(".env", process.env))),
    );
}

async function migrate(from: string, to: string): Promise<void> {
  const destination = databaseUrl(to, "--to");
  const { shown } = destination;
  if (placeOf(destination) === placeOf(databaseUrl(from))) {
    throw new UserError("--to names the database that DATABASE_URL does.");
  }
  const opened: { close(): Promise<void> }[] = [];
  try {
    // Opening it to read comes first, since that does not create a source that is missing.
    const source = await openStoreForReading(from);
    opened.push(source);
    opened.push(await openStore(from, "frozen"));
    const target = await openStore(to, "alone");
    opened.push(target);
    const { rows, entries } = await copyStore(source.db, target.db, async (copy) =>
      requireIntact(copy, "Nothing was copied."),
    );
    console.log(`Copied ${rows} rows to ${shown}, and verified the ledger's ${entries} entries there.`);
    console.log("Set DATABASE_URL to it and LEDGER_KEY_PATH to the ledger's key file, and start the server.");
    console.log("The old database is unchanged: run no server on it.");
  } finally {
    for (const store of opened) await store.close();
  }
}

function placeOf(url: DatabaseUrl): string {
  return url.engine === "sqlite" ? resolve(url.path) : url.shown;
}
