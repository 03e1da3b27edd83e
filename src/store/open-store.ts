import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { Kysely, Migrator, SqliteAdapter, SqliteDialect } from "kysely";
import { UserError } from "../core/user-error.ts";
import { migrations } from "./migrations.ts";
import type { Db, Tables } from "./tables.ts";

export interface Store {
  db: Db;
  close(): Promise<void>;
}

/** Opens the database for a server, and brings its schema up to date. */
export async function openStore(url: string): Promise<Store> {
  const path = sqlitePath(url);
  const opened: Sqlite.Database[] = [];
  const open = (file: string, timeout: number): Sqlite.Database => {
    opened.unshift(new Sqlite(file, { timeout }));
    return opened[0] as Sqlite.Database;
  };
  const close = async (): Promise<void> => {
    for (const file of opened) file.close();
  };
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // The system releases this lock however the process ends, and readers of the database are not held up by it.
    open(`${path}.lock`, 0).exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    const database = open(path, 5000);
    database.pragma("journal_mode = WAL");
    database.pragma("synchronous = FULL");
    const db = new Kysely<Tables>({ dialect: new TransactionalSqlite({ database }) });
    const { error } = await new Migrator({ db, provider: { getMigrations: async () => migrations } }).migrateToLatest();
    if (error) throw error;
    return { db, close };
  } catch (error) {
    await close();
    const { code, message } = error as Error & { code?: string };
    if (code === "SQLITE_BUSY")
      throw new UserError(`Another server is using ${path}. A SQLite file serves one at a time.`);
    throw new UserError(`The database ${path} cannot be opened: ${message}.`);
  }
}

function sqlitePath(url: string): string {
  const path = /^sqlite:(?:\/\/)?(.+)$/i.exec(url)?.[1];
  if (!path || path === ":memory:") {
    throw new UserError("DATABASE_URL must name a SQLite file, as in sqlite:data/countersign.db.");
  }
  return path;
}

/** Kysely runs SQLite's migrations outside a transaction unless told, and a kill would then leave half a schema. */
class TransactionalSqlite extends SqliteDialect {
  override createAdapter(): SqliteAdapter {
    return new (class extends SqliteAdapter {
      override get supportsTransactionalDdl(): boolean {
        return true;
      }
    })();
  }
}
