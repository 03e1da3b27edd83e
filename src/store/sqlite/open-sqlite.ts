import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { Migrator } from "kysely";
import { UserError } from "../../core/errors.ts";
import { migrations } from "../database/migrations.ts";
import { SqliteDispatcher } from "../queue/sqlite-dispatcher.ts";
import { type Access, migrates, type Store } from "../store.ts";
import { sqliteDb } from "./sqlite-db.ts";

/** One server has the file, and one connection in it, so transactions run one after another and need no lock. */
export async function openSqlite(path: string, access: Access): Promise<Store> {
  const opened: { close(): void }[] = [];
  const close = async (): Promise<void> => {
    for (const file of opened) file.close();
  };
  try {
    const beside = access === "beside";
    if (!beside) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // The lock is a file of its own, so that readers of the database are not held up by it.
    if (!beside) opened.unshift(lockFile(`${path}.lock`));
    const file = new Sqlite(path, { timeout: beside ? 60_000 : 5000, fileMustExist: beside });
    opened.unshift(file);
    file.pragma("journal_mode = WAL");
    // Text that was deleted or redacted must not linger in free pages.
    file.pragma("secure_delete = ON");
    // In KiB. The system caches the file too, and one large read would fill the default of 16 MB for good.
    file.pragma("cache_size = -4000");
    const { db, unsynced } = sqliteDb(file);
    if (migrates(access)) {
      const provider = { getMigrations: async () => migrations };
      const { error } = await new Migrator({ db, provider }).migrateToLatest();
      if (error) throw error;
    }
    return {
      db,
      lock: async () => {},
      longestWait: () => 0,
      dispatch: (runner) => new SqliteDispatcher(db, unsynced, runner),
      close,
    };
  } catch (error) {
    await close();
    if (opened.length > 0 || (error as { code?: string }).code !== "SQLITE_BUSY") throw error;
    throw new UserError(
      `Another server is using ${path}. A SQLite file serves one at a time: stop that server, or use PostgreSQL for replicas.`,
    );
  }
}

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
