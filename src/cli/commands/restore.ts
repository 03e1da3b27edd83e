import { Command } from "commander";
import { UserError } from "../../core/errors.ts";
import { copyStore } from "../../store/database/copy-store.ts";
import { databaseUrl } from "../../store/database/database-url.ts";
import { distrustGitHub } from "../../store/database/distrust-github.ts";
import { openStoreForReading } from "../../store/database/open-for-commands.ts";
import { openStore } from "../../store/database/open-store.ts";
import { requireIntact } from "../../store/ledger/ledger.ts";
import { configuredDatabase } from "../database.ts";

export function restoreCommand(): Command {
  return new Command("restore")
    .description("fill the empty database at DATABASE_URL from a backup")
    .argument("<FILE>", "a file that `countersign backup` wrote, from either kind of database")
    .action(restore);
}

async function restore(file: string): Promise<void> {
  const url = configuredDatabase();
  const source = await openStoreForReading(`sqlite:${file}`).catch((cause: Error) => {
    throw new UserError(
      `${file} cannot be read as a backup. Name a file that \`countersign backup\` wrote, in this version or an older one.`,
      {
        cause,
      },
    );
  });
  try {
    const target = await openStore(url, "alone");
    const { rows, entries } = await copyStore(source.db, target.db, async (copy, db) => {
      requireIntact(copy, "Nothing was restored. Use an earlier backup.");
      await distrustGitHub(db, Date.now());
    }).finally(target.close);
    console.log(
      `Restored ${rows} rows to ${databaseUrl(url).shown}, and verified the ledger's ${entries} entries there.`,
    );
    console.log(
      "When the server starts, it reads every open proposal again, and withdraws the greens that it has forgotten.",
    );
  } finally {
    await source.close();
  }
}
