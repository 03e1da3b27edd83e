/**
 * Kysely on a server's one connection. Its own driver is written for pools, and spends some twenty promises on each
 * statement and more on each transaction, which is more than SQLite spends on most. Here a statement runs at once.
 */

import type Sqlite from "better-sqlite3";
import type { CompiledQuery, ConnectionBuilder, DatabaseConnection, KyselyProps, QueryResult } from "kysely";
import { DefaultQueryExecutor, Kysely, SqliteAdapter, SqliteDialect, Transaction, TransactionBuilder } from "kysely";
import { LRUCache } from "lru-cache";
import type { Db, Tables } from "../tables.ts";

type Execute = DatabaseConnection["executeQuery"];

/** The writes of `unsynced` outlast the process but not a loss of power, and do not wait for the disk. */
export function sqliteDb(file: Sqlite.Database): { db: Db; unsynced: Db } {
  const connection = new OneConnection(file);
  return { db: new SqliteDb(connection, "FULL"), unsynced: new SqliteDb(connection, "NORMAL") };
}

type Synchronous = "FULL" | "NORMAL";

class OneConnection {
  readonly #statements: LRUCache<string, Sqlite.Statement>;
  #synchronous: Synchronous | undefined;
  /** Resolves when the transaction that is open has ended. */
  #taken: Promise<void> | null = null;

  constructor(readonly file: Sqlite.Database) {
    this.#statements = new LRUCache({ max: 300, memoMethod: (text) => file.prepare(text) });
  }

  async execute<R>({ sql, parameters }: CompiledQuery, synchronous: Synchronous): Promise<QueryResult<R>> {
    while (this.#taken) await this.#taken;
    this.#set(synchronous);
    return this.#run(sql, parameters);
  }

  async transact<T>(work: (execute: Execute) => Promise<T>, synchronous: Synchronous): Promise<T> {
    while (this.#taken) await this.#taken;
    this.#set(synchronous);
    // A transaction that began by reading could not write once a command beside the server had.
    this.#run("begin immediate");
    let release = (): void => {};
    const own = new Promise<void>((resolve) => {
      release = resolve;
    });
    this.#taken = own;
    try {
      const result = await work(async ({ sql, parameters }) => {
        // SQLite rolls back by itself after some errors, and a later statement would then be committed alone.
        if (this.#taken !== own || !this.file.inTransaction) throw new Error("The transaction has ended");
        return this.#run(sql, parameters);
      });
      this.#run("commit");
      return result;
    } finally {
      this.#taken = null;
      release();
      if (this.file.inTransaction) this.#run("rollback");
    }
  }

  #set(synchronous: Synchronous): void {
    if (synchronous !== this.#synchronous) this.file.exec(`pragma synchronous = ${synchronous}`);
    this.#synchronous = synchronous;
  }

  #run<R>(sql: string, parameters: readonly unknown[] = []): QueryResult<R> {
    const statement = this.#statements.memo(sql);
    if (statement.reader) return { rows: statement.all(parameters) as R[] };
    return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
  }
}

/** Kysely runs SQLite's migrations outside a transaction unless told, and a kill would then leave half a schema. */
const adapter = new (class extends SqliteAdapter {
  override get supportsTransactionalDdl(): boolean {
    return true;
  }
})();

const refuse = (): never => {
  throw new Error("The server's connection to SQLite runs only whole statements and transactions");
};

const dialect = new SqliteDialect({ database: refuse });
const [driver, compiler] = [dialect.createDriver(), dialect.createQueryCompiler()];

class Executor extends DefaultQueryExecutor {
  constructor(override readonly executeQuery: Execute) {
    super(compiler, adapter, { provideConnection: (use) => use({ executeQuery, streamQuery: refuse }) });
  }
}

function propsOf(execute: Execute): KyselyProps {
  return { config: { dialect }, dialect, driver, executor: new Executor(execute) };
}

class SqliteDb extends Kysely<Tables> {
  readonly #transactions: TransactionBuilder<Tables>;

  constructor(connection: OneConnection, synchronous: Synchronous) {
    const props = propsOf((query) => connection.execute(query, synchronous));
    super(props);
    this.#transactions = new (class extends TransactionBuilder<Tables> {
      // Every transaction is serializable, and may write.
      override setIsolationLevel = (): this => this;
      override setAccessMode = (): this => this;
      override execute<T>(work: (transaction: Transaction<Tables>) => Promise<T>): Promise<T> {
        return connection.transact((execute) => work(new Transaction(propsOf(execute))), synchronous);
      }
    })(props);
  }

  override transaction(): TransactionBuilder<Tables> {
    return this.#transactions;
  }

  /** There is only the one. */
  override connection(): ConnectionBuilder<Tables> {
    return { execute: (work) => work(this) } as ConnectionBuilder<Tables>;
  }

  override startTransaction = refuse;
}
