import Sqlite from "better-sqlite3";

/** A map that keeps a few megabytes in memory and the rest in a temporary file, which goes when it is closed. */
export class Scratch {
  readonly #database = new Sqlite("").exec(
    "PRAGMA journal_mode = MEMORY; CREATE TABLE map (key TEXT PRIMARY KEY, value TEXT NOT NULL); BEGIN",
  );
  readonly #has = this.#database.prepare<[string]>("SELECT 1 FROM map WHERE key = ?");
  readonly #get = this.#database.prepare<[string], string>("SELECT value FROM map WHERE key = ?").pluck();
  readonly #set = this.#database.prepare<[string, string]>(
    "INSERT INTO map VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
  );

  has(key: string): boolean {
    return this.#has.get(key) !== undefined;
  }

  get(key: string): string | undefined {
    return this.#get.get(key);
  }

  set(key: string, value: string): void {
    this.#set.run(key, value);
  }

  close(): void {
    this.#database.close();
  }
}
