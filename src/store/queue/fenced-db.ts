import type { DatabaseConnection, Driver, QueryResult } from "kysely";
import { CompiledQuery, Kysely, PostgresDialect, SelectQueryNode } from "kysely";
import type pg from "pg";
import type { Db, Tables } from "../tables.ts";
import { LeaseLost } from "./leases.ts";
import type { Hold } from "./offers.ts";

interface Fence extends Hold {
  repository: number;
}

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
