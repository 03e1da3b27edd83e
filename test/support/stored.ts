import { spawnSync } from "node:child_process";
import { sql } from "kysely";
import { databaseUrl } from "../../src/store/database/database-url.ts";
import { openStoreForReading } from "../../src/store/database/open-for-commands.ts";

/** The tables, and with SQLite the files, in which this text can be read. */
export async function whereStored(url: string, text: string): Promise<string[]> {
  const found: string[] = [];
  const { db, close } = await openStoreForReading(url);
  try {
    for (const { name, schema } of await db.introspection.getTables()) {
      const { rows } = await sql`select * from ${sql.table(schema ? `${schema}.${name}` : name)}`.execute(db);
      if (JSON.stringify(rows).includes(text)) found.push(name);
    }
  } finally {
    await close();
  }
  const database = databaseUrl(url);
  if (database.engine !== "sqlite") return found;
  // Closing a file that this process has opened would drop the locks that its own App holds on it.
  const holds = (ending: string): boolean =>
    spawnSync("grep", ["-qsaF", "--", text, database.path + ending]).status === 0;
  return [...found, ...["", "-wal", "-journal"].filter(holds).map((ending) => `file${ending}`)];
}
