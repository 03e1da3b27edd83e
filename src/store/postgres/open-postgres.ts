import { Logger, runMigrations } from "graphile-worker";
import { Kysely, Migrator, PostgresDialect, sql } from "kysely";
import { UserError } from "../../core/user-error.ts";
import { migrations } from "../migrations.ts";
import type { Access, Store } from "../store.ts";
import type { Db, Tables } from "../tables.ts";
import { offerMigration } from "./offers.ts";
import { PostgresDispatcher } from "./postgres-dispatcher.ts";
import { postgresPool } from "./postgres-pool.ts";

/** A replica that stalls inside a transaction holds its repository's lock for no longer than this. */
const STALL = 10_000;

const CONNECTIONS = {
  server: { max: 14, application_name: "countersign serve", idle_in_transaction_session_timeout: STALL },
  alone: { max: 2, application_name: "countersign copy" },
};

export async function openPostgres({ url, shown }: { url: string; shown: string }, access: Access): Promise<Store> {
  const pool = postgresPool(url, CONNECTIONS[access]);
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) });
  try {
    if (await isConnected(db, access === "server" ? "alone" : "server")) {
      throw new UserError(
        access === "server"
          ? `${shown} is being copied to or from. Start the server when that has ended.`
          : `A server is using ${shown}. Stop every replica first.`,
      );
    }
    await runMigrations({ pgPool: pool, logger: new Logger(() => () => {}) });
    const getMigrations = async () => ({ ...migrations, "001-offers": offerMigration });
    const { error } = await new Migrator({ db, provider: { getMigrations } }).migrateToLatest();
    if (error) throw error;
  } catch (error) {
    await pool.end();
    throw error;
  }
  return { db, lock, dispatch: (runner) => new PostgresDispatcher(pool, db, runner), close: () => pool.end() };
}

async function isConnected(db: Db, access: Access): Promise<boolean> {
  const { rows } = await sql`
    select from pg_stat_activity
    where datname = current_database() and application_name = ${CONNECTIONS[access].application_name}`.execute(db);
  return rows.length > 0;
}

/** Always in one order, so that two transactions cannot wait for each other. */
async function lock(transaction: Db, repositories: number[]): Promise<void> {
  const ordered = repositories.toSorted((a, b) => a - b);
  await sql`select pg_advisory_xact_lock(id) from unnest(${ordered}::bigint[]) as id`.execute(transaction);
}
