import type { Socket } from "node:net";
import pg from "pg";
import type { Store } from "../store.ts";
import { connectionOptions } from "./connection-options.ts";

const { INT8, NUMERIC } = pg.types.builtins;
/** In milliseconds. */
const WAIT_FOR_TURN = 10_000;
const CONNECT_WITHIN = 10_000;
const SILENCE = 10_000;

/** A pool that reads whole numbers as numbers, as SQLite does, and outlives the loss or the silence of any connection. */
export async function postgresPool(url: string, session: Session): Promise<pg.Pool & Pick<Store, "longestWait">> {
  const server = new Server(url, session.limit);
  await server.refuseSharedSessions();
  const clients = new Set<WatchedClient>();
  class PooledClient extends WatchedClient {
    readonly #way = server.way;

    constructor() {
      super(server.way, server);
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
class Server {
  readonly #ways: pg.ClientConfig[];

  /** After `limit` milliseconds a query is given up, even if the server is still at work on it. 0 is never. */
  constructor(
    url: string,
    readonly limit: number,
  ) {
    this.#ways = connectionOptions(url);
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

  /** With `track_activities` off, PostgreSQL never says so. */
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
    return use(client).finally(() => client.end());
  }
}

/** What a pool's connections are for. Times are in milliseconds, and 0 is no limit. */
interface Session {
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

const NO_PASSWORD = "it asks for a password, and none is in the URL or in PGPASSWORD";

/**
 * A connection that is destroyed when it falls silent, so that whoever waits on it gets an error. `pg`'s own
 * `query_timeout` would leave it in the pool, with every later query queued behind the lost one.
 */
class WatchedClient extends pg.Client {
  /** The id of its process on the server, which a pooler's handshake does not give. */
  backend: number | undefined;
  #waiting: { since: number; limit?: NodeJS.Timeout } | undefined;
  #lost: Error | undefined;

  constructor(
    config: pg.ClientConfig,
    private readonly server: Server,
  ) {
    super({ ...config, keepAlive: true, connectionTimeoutMillis: CONNECT_WITHIN });
    const answered = (): void => {
      clearTimeout(this.#waiting?.limit);
      this.#waiting = undefined;
    };
    // Whoever uses a lost connection gets the error from their query. An event with no listener would end the process.
    this.on("error", (error) => {
      this.#lost ??= error;
    });
    this.on("drain", answered).on("end", answered);
  }

  /** For how many milliseconds a query has been unanswered. */
  get waited(): number {
    return this.#waiting ? performance.now() - this.#waiting.since : 0;
  }

  async open(): Promise<void> {
    try {
      await super.connect();
    } catch (cause) {
      // `pg` leaves the socket open after an error of its own, and that keeps the process alive.
      this.#socket.destroy();
      throw /password must be a/.test((cause as Error).message) ? new Error(NO_PASSWORD, { cause }) : cause;
    }
    this.#socket.setTimeout(SILENCE).on("timeout", () => void this.#atSilence());
  }

  override query = ((...args: Parameters<pg.Client["query"]>): unknown => {
    // The rollback that follows a loss would otherwise hide its cause.
    if (this.#lost && typeof args.at(-1) !== "function") return Promise.reject(this.#lost);
    const { limit } = this.server;
    this.#waiting ??= {
      since: performance.now(),
      limit: limit > 0 ? setTimeout(() => this.#giveUp(), limit).unref() : undefined,
    };
    return super.query(...args);
  }) as pg.Client["query"];

  get #socket(): Socket {
    return this.connection.stream as Socket;
  }

  async #atSilence(): Promise<void> {
    const waiting = this.#waiting;
    if (this.#socket.writableEnded) return void this.#socket.destroy();
    if (!waiting) {
      // A connection that only listens would never notice. In a transaction, this would hide a stall from the server.
      if (this.getTransactionStatus() === "I") await this.query("select").catch(() => {});
      return;
    }
    const { bytesRead } = this.#socket;
    const atWork = this.backend !== undefined && (await this.server.isAtWork(this.backend).catch(() => false));
    if (waiting !== this.#waiting) return;
    if (atWork || this.#socket.bytesRead > bytesRead) this.#socket.setTimeout(SILENCE);
    else this.#giveUp();
  }

  #giveUp(): void {
    this.#socket.destroy(new Error(`The database left a query unanswered for ${Math.round(this.waited / 1000)} s`));
  }
}
