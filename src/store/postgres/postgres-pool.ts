import pg from "pg";

const { INT8, NUMERIC } = pg.types.builtins;

/** A pool that reads whole numbers as numbers, as SQLite does, and outlives the loss of any connection. */
export function postgresPool(url: string, config: pg.PoolConfig = {}): pg.Pool {
  const types = new pg.TypeOverrides();
  for (const type of [INT8, NUMERIC]) types.setTypeParser(type, Number);
  const pool = new pg.Pool({
    connectionString: url,
    types,
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    ...config,
  });
  // Whoever uses a lost connection gets the error from their query. An event with no listener would end the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  return pool;
}
