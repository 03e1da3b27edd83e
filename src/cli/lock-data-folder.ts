import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../core/errors.ts";
import { lockFile } from "../store/sqlite/lock-file.ts";

/** Two sandboxes would give out the same ids in one journal. */
export function lockDataFolder(dataDir: string): { close(): void } {
  mkdirSync(dataDir, { recursive: true });
  try {
    return lockFile(join(dataDir, "sandbox.lock"));
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const problem =
      code === "SQLITE_BUSY" ? `Another sandbox is using ${dataDir}` : `Cannot use ${dataDir}: ${message}`;
    throw new UserError(`${problem}. Give --data another folder.`, { cause });
  }
}
