import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { UserError } from "../core/user-error.ts";

/** Two sandboxes would give out the same ids in one journal. The system releases the lock however the process ends. */
export function lockDataFolder(dataDir: string): { close(): void } {
  mkdirSync(dataDir, { recursive: true });
  try {
    return new Sqlite(join(dataDir, "sandbox.lock"), { timeout: 0 }).exec(
      "PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE",
    );
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const problem =
      code === "SQLITE_BUSY" ? `Another sandbox is using ${dataDir}` : `Cannot use ${dataDir}: ${message}`;
    throw new UserError(`${problem}. Give --data another folder.`, { cause });
  }
}
