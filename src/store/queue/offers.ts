import type { DatabaseConnection, Driver, Migration, QueryResult, RawBuilder } from "kysely";
import { CompiledQuery, Kysely, PostgresDialect, SelectQueryNode, sql } from "kysely";
import type pg from "pg";
import type { Db, Tables } from "../tables.ts";
import { AFTER_DEATH } from "./crashes.ts";
import { dueJobs, headOfLane, type Lease, LeaseLost, PRESSING, selectLeases } from "./leases.ts";
import { CHORES_LANE, hasRoom, LANES } from "./shares.ts";

/**
 * On PostgreSQL, graphile-worker shares the jobs out. An offer names a due job. The library's job keys keep one offer
 * for each job, its priorities order them, its flags keep a replica from the lanes that have their share there, and it
 * tells every replica of a new one. The rest cannot be the library's:
 *
 * - The `jobs` table. SQLite, backups and the jobs themselves read it, and a job has to leave it in the transaction of
 *   its own writes, whereas the library removes an offer only after its task has ended.
 * - When a job is due. That goes by the App's clock and by rate limits, so `run_at` only orders the offers.
 * - The lease. The library's lock lasts four hours, and does not stop the writes of a worker that stalls and wakes.
 * - One run at a time for a key, which the lease gives. It would take a named queue for each job, and the library locks
 *   every free queue at each fetch, and deletes none by itself.
 */

/** Named to graphile-worker, which would otherwise take it from the environment. */
export const OFFER_SCHEMA = "graphile_worker";

/** Those of PostgreSQL alone. The first made triggers that offered jobs, and the migrator has to know its name. */
export const offerMigrations: Record<string, Migration> = {
  "001-offers": { async up() {} },
  "002-without-triggers": {
    async up(db) {
      await sql`drop function if exists offer_changed_job, offer_job cascade`.execute(db);
    },
  },
};

/** Only the head of each lane is offered, so a look costs the same however long the lanes are. */
const HEAD = 20;

/** The flags of the offers that a replica has no room for. `running` has the lane of each of its jobs. */
export function flagsWithoutRoom(running: number[]): string[] {
  const newcomer = CHORES_LANE - 1;
  return ["urgent", "ordinary"].flatMap((task) =>
    [newcomer, ...new Set(running)]
      .filter((lane) => !hasRoom(running, lane, task === "urgent"))
      .map((lane) => (lane === newcomer ? task : `${task}/${lane}`)),
  );
}

/**
 * Offers the most pressing due jobs that have no offer waiting at their priority. An offer that is locked does not
 * count: its worker may have finished with the job, or died before it took the lease.
 */
export async function offerDueJobs(db: Db, now: number): Promise<void> {
  const head = headOfLane(db, now, HEAD).select("jobs.key");
  await sql`
    with unoffered as (
      select key, lane, priority, due_at, case when priority <= ${PRESSING} then 'urgent' else 'ordinary' end as task
      from jobs
      where key = any(array(select key from ${LANES} lanes, lateral ${head} head)) and not exists (
        select from graphile_worker.jobs offer
        where offer.key = jobs.key and offer.priority = jobs.priority and offer.run_at <= clock_timestamp()
          and offer.locked_at is null and offer.attempts < offer.max_attempts
      )
      for update skip locked
    )
    select graphile_worker.add_jobs(array_agg((
      task, -- identifier
      json_build_object('key', key, 'lane', lane), -- payload
      null, -- queue_name
      least(now(), to_timestamp(due_at / 1000.0)), -- run_at
      null, -- max_attempts
      key,
      priority,
      array[task, task || '/' || lane] -- flags
    )::graphile_worker.job_spec))
    from unoffered having count(*) > 0`.execute(db);
}

/** Who holds a job's lease. */
export interface Hold {
  key: string;
  /** `<graphile-worker pool>/<offer>`, which no other run of any job has. */
  holder: string;
}

/** Leases go by the database's clock, the only one that all replicas share. */
const after = (milliseconds: number): RawBuilder<number> =>
  sql`(extract(epoch from clock_timestamp()) * 1000)::bigint + ${milliseconds}`;

/** Longer than `LEASE_SECONDS` can be. A lease that seems to last longer was given before that clock went back. */
const LONGEST_LEASE = 660_000;

/** Null if the job is done, not due, paused or held. */
export async function takeLease(db: Db, { key, holder }: Hold, now: number, length: number): Promise<Lease | null> {
  const due = dueJobs(db, now).select("jobs.key").where("jobs.key", "=", key);
  const { numUpdatedRows } = await db
    .updateTable("jobs")
    .set({ holder, held_until: after(length) })
    .where("key", "in", due)
    .where("holder", "is", null)
    .executeTakeFirst();
  if (numUpdatedRows === 0n) return null;
  const held = db
    .selectFrom("jobs")
    .leftJoin("repositories", "repositories.id", "jobs.repository_id")
    .where("key", "=", key)
    .where("holder", "=", holder);
  return (await selectLeases(db, held, now))[0] ?? null;
}

export async function renewLease(db: Db, { key, holder }: Hold, length: number): Promise<void> {
  await db
    .updateTable("jobs")
    .set({ held_until: after(length) })
    .where("key", "=", key)
    .where("holder", "=", holder)
    .execute();
}

/** Frees the jobs of replicas that fell silent, and has graphile-worker unlock their offers for the others. */
export async function endExpiredLeases(db: Db): Promise<string[]> {
  const { rows } = await sql<Hold>`
    with expired as (
      select key, holder from jobs
      where holder is not null and held_until not between ${after(0)} and ${after(LONGEST_LEASE)}
      for update skip locked
    )
    update jobs set holder = null, crashes = ${AFTER_DEATH} from expired where jobs.key = expired.key
    returning jobs.key, expired.holder`.execute(db);
  if (rows.length > 0) {
    const pools = rows.map(({ holder }) => holder.split("/")[0]);
    await sql`select graphile_worker.force_unlock_workers(${pools}::text[])`.execute(db);
    // An offer that was replaced while it was locked is never run or removed.
    await sql`
      select graphile_worker.complete_jobs(array(select id from graphile_worker.jobs where key is null))`.execute(db);
  }
  return rows.map(({ key }) => key);
}

type Fence = Hold & { repository: number };

/**
 * The database as one run of a job sees it. Every transaction, and every write outside one, first takes the
 * repository's lock and then checks the lease, so a repository's transactions run one after another as on SQLite.
 */
export function fencedDb(pool: pg.Pool, fence: Fence): Db {
  class FencedDialect extends PostgresDialect {
    override createDriver(): Driver {
      const driver = super.createDriver();
      return {
        init: () => driver.init(),
        acquireConnection: async () => new FencedConnection(await driver.acquireConnection(), fence),
        beginTransaction: (connection: FencedConnection) => connection.begin(),
        commitTransaction: (connection: FencedConnection) => connection.end("commit"),
        rollbackTransaction: (connection: FencedConnection) => connection.end("rollback"),
        releaseConnection: (connection: FencedConnection) => driver.releaseConnection(connection.inner),
        destroy: async () => {},
      };
    }
  }
  return new Kysely<Tables>({ dialect: new FencedDialect({ pool }) });
}

class FencedConnection implements DatabaseConnection {
  #inTransaction = false;

  constructor(
    readonly inner: DatabaseConnection,
    private readonly fence: Fence,
  ) {}

  async begin(): Promise<void> {
    const { repository, key, holder } = this.fence;
    await this.#orRollBack(async () => {
      await this.inner.executeQuery(CompiledQuery.raw("begin"));
      await this.inner.executeQuery(CompiledQuery.raw("select pg_advisory_xact_lock($1)", [repository]));
      // The row's lock keeps the lease from being ended before this transaction is.
      const held = CompiledQuery.raw("select from jobs where key = $1 and holder = $2 for update", [key, holder]);
      if ((await this.inner.executeQuery(held)).rows.length === 0) throw new LeaseLost(key);
    });
    this.#inTransaction = true;
  }

  async end(statement: "commit" | "rollback"): Promise<void> {
    this.#inTransaction = false;
    await this.inner.executeQuery(CompiledQuery.raw(statement));
  }

  async executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    if (this.#inTransaction || SelectQueryNode.is(query.query)) return this.inner.executeQuery(query);
    await this.begin();
    const result = await this.#orRollBack(() => this.inner.executeQuery<Row>(query));
    await this.end("commit");
    return result;
  }

  streamQuery<Row>(query: CompiledQuery, chunkSize?: number): AsyncIterableIterator<QueryResult<Row>> {
    return this.inner.streamQuery(query, chunkSize);
  }

  async #orRollBack<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      await this.end("rollback");
      throw error;
    }
  }
}
