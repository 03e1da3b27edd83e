import { Logger, runMigrations } from "graphile-worker";
import { Kysely, Migrator, PostgresDialect, sql } from "kysely";
import type pg from "pg";
import { UserError } from "../../core/errors.ts";
import { migrations } from "../database/migrations.ts";
import { OFFER_SCHEMA, offerMigrations } from "../queue/offers.ts";
import { PostgresDispatcher } from "../queue/postgres-dispatcher.ts";
import { type Access, migrates, type Store } from "../store.ts";
import type { Db, Tables } from "../tables.ts";
import { postgresPool, SESSIONS } from "./postgres-pool.ts";

/** SQL_ASCII stores whatever bytes it is given. */
const ENCODINGS = ["UTF8", "SQL_ASCII"];

export async function openPostgres({ url, shown }: { url: string; shown: string }, access: Access): Promise<Store> {
  const pool = await postgresPool(url, SESSIONS[access]);
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) });
  try {
    const copying = access === "alone" || access === "frozen";
    if (await isConnected(db, copying ? "server" : "alone")) {
      throw new UserError(
        copying
          ? `A server is using ${shown}. Stop every replica first.`
          : `${shown} is being copied to or from. Try again when that has ended.`,
      );
    }
    if (migrates(access)) {
      await requireUnicode(db, shown);
      const unhurried = await postgresPool(url, { ...SESSIONS[access], limit: 0 });
      await migrate(unhurried).finally(() => unhurried.end());
    }
  } catch (error) {
    await pool.end();
    throw error;
  }
  return {
    db,
    lock,
    longestWait: pool.longestWait,
    dispatch: (runner) => new PostgresDispatcher(pool, db, runner),
    close: () => pool.end(),
  };
}

async function migrate(pool: pg.Pool): Promise<void> {
  await runMigrations({ pgPool: pool, schema: OFFER_SCHEMA, logger: new Logger(() => () => {}) });
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) });
  const getMigrations = async () => ({ ...migrations, ...offerMigrations });
  const { error } = await new Migrator({ db, provider: { getMigrations } }).migrateToLatest();
  if (error) throw error;
}

async function requireUnicode(db: Db, shown: string): Promise<void> {
  const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(db);
  const encoding = rows[0]?.server_encoding ?? "";
  if (ENCODINGS.includes(encoding)) return;
  throw new UserError(
    `${shown} has the encoding ${encoding}, which cannot hold a check's text. Use a database made with ` +
      "`createdb --encoding=UTF8 --template=template0`. `countersign migrate` copies your rows there.",
  );
}

async function isConnected(db: Db, access: Access): Promise<boolean> {
  const { rows } = await sql`
    select from pg_stat_activity
    where datname = current_database() and application_name = ${SESSIONS[access].name}`.execute(db);
  return rows.length > 0;
}

/** Always in one order, so that two transactions cannot wait for each other. */
async function lock(transaction: Db, repositories: number[]): Promise<void> {
  const ordered = repositories.toSorted((a, b) => a - b);
  await sql`select pg_advisory_xact_lock(id) from unnest(${ordered}::bigint[]) as id`.execute(transaction);
}
