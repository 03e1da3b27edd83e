import { sql } from "kysely";
import { UserError } from "../../core/errors.ts";
import type { Db, Tables } from "../tables.ts";
import type { DatabaseUrl } from "./database-url.ts";

/** The tables that can hold an action's arguments. */
const HOLDERS: (keyof Tables)[] = [
  "answers",
  "deliveries",
  "dispatch_hints",
  "dispatches",
  "documents",
  "jobs",
  "proposals",
  "run_answers",
  "runs",
  "standings",
];

/** Both databases leave a changed row's old bytes where they were, until the file that holds them is written anew. */
export async function eraseRemnants(db: Db, engine: DatabaseUrl["engine"]): Promise<void> {
  if (engine !== "sqlite") {
    // The planner's statistics hold samples of each column too.
    await sql`vacuum (full, analyze) ${sql.join(HOLDERS.map((table) => sql.table(table)))}`.execute(db);
    return;
  }
  await sql`vacuum`.execute(db);
  const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(db);
  if (rows[0]?.busy) throw new UserError("another process, such as a backup, is reading the database");
}
