import Sqlite from "better-sqlite3";

/** Throws `SQLITE_BUSY` if another process holds the lock. The system releases it however the process ends. */
export function lockFile(path: string): { close(): void } {
  const file = new Sqlite(path, { timeout: 0 });
  try {
    return file.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    file.close();
    throw error;
  }
}
