import pg from "pg";
import { connectionOptions } from "./connection-options.ts";
import { type Watch, WatchedClient } from "./watched-client.ts";

const { INT8, NUMERIC } = pg.types.builtins;
const WAIT_FOR_TURN = 10_000;

export interface PostgresPool extends pg.Pool {
  /** For how many milliseconds the oldest query on any of its connections has been unanswered. */
  longestWait(): number;
}

/** A pool that reads whole numbers as numbers, as SQLite does, and outlives the loss or the silence of any connection. */
export async function postgresPool(url: string, session: Session): Promise<PostgresPool> {
  const server = new Server(url, session.limit);
  await server.refuseSharedSessions();
  const clients = new Set<WatchedClient>();
  class PooledClient extends WatchedClient {
    readonly #way: pg.ClientConfig;

    constructor() {
      const { way } = server;
      super(way, server);
      this.#way = way;
      for (const type of [INT8, NUMERIC]) this.setTypeParser(type, Number);
    }

    override connect = ((done: (error?: unknown) => void): void => {
      server.open(this, this.#way).then(() => {
        clients.add(this.once("end", () => clients.delete(this)));
        done();
      }, done);
    }) as pg.Client["connect"];
  }
  const pool = new pg.Pool({
    Client: PooledClient,
    max: session.connections,
    // The one that stays is how others see that the database is in use.
    min: 1,
    connectionTimeoutMillis: WAIT_FOR_TURN,
    onConnect: async (client) => {
      (client as WatchedClient).backend = await setUpSession(client, session);
    },
  });
  // graphile-worker warns about a pool that lacks either listener. Each client has its own.
  pool.on("error", () => {}).on("connect", () => {});
  return Object.assign(pool, { longestWait: () => Math.max(0, ...[...clients].map(({ waited }) => waited)) });
}

/** The server at a URL: how to connect to it, and what is asked of it outside the pool. */
class Server implements Watch {
  readonly limit: number;
  readonly #ways: pg.ClientConfig[];

  constructor(url: string, limit: number) {
    this.#ways = connectionOptions(url);
    this.limit = limit;
  }

  get way(): pg.ClientConfig {
    return this.#ways[0] as pg.ClientConfig;
  }

  /** Where `sslmode` leaves a choice, a refusal of TLS or of its absence has the next connection try the other. */
  async open(client: WatchedClient, way: pg.ClientConfig): Promise<void> {
    await client.open().catch((error: Error & { code?: string }) => {
      const noHbaEntry = error.code === "28000";
      if (way === this.way && (noHbaEntry || /\bSSL\b|certificate/.test(error.message))) this.#ways.reverse();
      throw error;
    });
  }

  isAtWork(backend: number): Promise<boolean> {
    const atWork =
      "select from pg_stat_activity where pid = $1 and state = 'active' and wait_event_type is distinct from 'Client'";
    return this.#alone(async (client) => (await client.query(atWork, [backend])).rowCount === 1);
  }

  /** A pooler in transaction mode lends one session to several clients, and then no setting of a session holds. */
  async refuseSharedSessions(): Promise<void> {
    const backendOf = async (client: pg.Client): Promise<number> =>
      (await client.query("select pg_backend_pid() as id")).rows[0].id;
    const shared = await this.#alone(async (one) => {
      const first = await backendOf(one);
      return first === (await this.#alone(backendOf)) || first !== (await backendOf(one));
    });
    if (shared) throw new Error("its pooler shares a session among clients. Put the pooler in session mode");
  }

  async #alone<T>(use: (client: pg.Client) => Promise<T>): Promise<T> {
    const connect = async (way: pg.ClientConfig): Promise<WatchedClient> => {
      const client = new WatchedClient(way, this);
      await this.open(client, way);
      return client;
    };
    const { way } = this;
    const client = await connect(way).catch((error: Error) =>
      way === this.way ? Promise.reject(error) : connect(this.way),
    );
    try {
      return await use(client);
    } finally {
      await client.end();
    }
  }
}

/** What a pool's connections are for. Times are in milliseconds, and 0 is no limit. */
export interface Session {
  /** How other processes recognise it in `pg_stat_activity`. */
  name: string;
  connections: number;
  /** The longest that one statement may take. */
  limit: number;
  /** The longest that a transaction may wait for its next statement, with its locks held. */
  stall: number;
  /** It writes nothing, and each transaction sees one moment. */
  snapshot?: boolean;
}

const COPY = { name: "countersign copy", connections: 2, limit: 0, stall: 0 };

export const SESSIONS = {
  server: { name: "countersign serve", connections: 14, limit: 60_000, stall: 10_000 },
  alone: COPY,
  frozen: COPY,
  beside: { ...COPY, name: "countersign redact" },
  reader: { ...COPY, name: "countersign read", snapshot: true },
} satisfies Record<string, Session>;

/**
 * Sets what the App relies on, and gives the id of the server's process. Done after connecting, it overrides the URL,
 * the environment and the defaults of the role and the database, and a pooler has no start-up parameter to refuse.
 */
async function setUpSession(client: pg.ClientBase, { name, limit, stall, snapshot }: Session): Promise<number> {
  const settings = {
    application_name: name,
    client_encoding: "UTF8",
    // A writer must see what was committed while it waited for its repository's lock.
    default_transaction_isolation: snapshot ? "repeatable read" : "read committed",
    statement_timeout: limit,
    idle_in_transaction_session_timeout: stall,
    idle_session_timeout: 0,
    lock_timeout: 0,
    transaction_timeout: 0,
    synchronous_commit: "on",
    ...(snapshot && { default_transaction_read_only: "on" }),
  };
  // Older servers lack some. Every level of `synchronous_commit` but `off` writes to disk, and is the admin's choice.
  const { rows } = await client.query(
    `select pg_backend_pid() as backend, count(set_config(key, value, false)) from json_each_text($1)
    where current_setting(key, true) is not null and (key != 'synchronous_commit' or current_setting(key, true) = 'off')`,
    [JSON.stringify(settings)],
  );
  return rows[0].backend;
}
