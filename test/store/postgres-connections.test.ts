import { sql } from "kysely";
import { describe, expect, it, onTestFinished } from "vitest";
import { withPgVariables } from "../../src/store/database/database-url.ts";
import { openStoreForReading } from "../../src/store/database/open-for-commands.ts";
import { openStore } from "../../src/store/database/open-store.ts";
import { advanceMark, loadMark } from "../../src/store/marks.ts";
import { connectionOptions } from "../../src/store/postgres/connection-options.ts";
import { postgresPool, SESSIONS } from "../../src/store/postgres/postgres-pool.ts";
import type { Db } from "../../src/store/tables.ts";
import {
  administer,
  POSTGRES,
  SESSION_POOLER,
  TLS_POSTGRES,
  TRANSACTION_POOLER,
  testDatabase,
} from "../support/test-database.ts";

const CERTIFICATE = process.env.TEST_TLS_CERTIFICATE as string;

function changed(url: string | undefined, parts: Partial<URL>): string {
  return Object.assign(new URL(url as string), parts).href;
}

async function newDatabase(): Promise<string> {
  const { url, drop } = await testDatabase("");
  onTestFinished(drop);
  return url;
}

async function closedLater<T extends { close(): Promise<void> }>(opening: Promise<T>): Promise<T> {
  const store = await opening;
  onTestFinished(store.close);
  return store;
}

async function setting(db: Db, name: string): Promise<string | undefined> {
  return (await sql<{ value: string }>`select current_setting(${name}) as value`.execute(db)).rows[0]?.value;
}

async function expectSnapshot(writer: Db, reader: Db): Promise<void> {
  await reader.transaction().execute(async (db) => {
    const before = await loadMark(db, "probed");
    await advanceMark(writer, "probed", before + 1);
    expect(await loadMark(db, "probed")).toBe(before);
  });
  await expect(advanceMark(reader, "probed", 9)).rejects.toThrow("read-only");
}

describe("a PostgreSQL URL", () => {
  it("is filled in from libpq's variables, and wins over them", () => {
    const env = { PGHOST: "other", PGPORT: "6432", PGUSER: "other", PGPASSWORD: "p&s +%41/#", PGDATABASE: "gate" };
    expect(
      connectionOptions(withPgVariables("postgres://me@db?sslmode=disable", { ...env, PGSSLMODE: "require" })),
    ).toMatchObject([{ host: "db", port: 6432, user: "me", password: env.PGPASSWORD, database: "gate", ssl: false }]);
  });

  it("may have an IPv6 address, escapes and a bare percent sign", () => {
    expect(connectionOptions("postgres://m%C3%A9:50%%2F@[::1]:1/my%20db")[0]).toMatchObject({
      host: "::1",
      user: "mé",
      password: "50%/",
      database: "my db",
    });
  });

  it("asks for no TLS on a Unix socket", () => {
    expect(connectionOptions("postgres:///gate?host=/nowhere&sslmode=require")).toMatchObject([{ ssl: false }]);
  });

  it("is refused with a mistyped sslmode", () => {
    expect(() => connectionOptions("postgres://db/gate?sslmode=verify_full")).toThrow("sslmode must be one of");
  });
});

describe.skipIf(!POSTGRES)("on PostgreSQL", () => {
  const UNGUARDED = [
    "default_transaction_isolation=serializable",
    "default_transaction_read_only=off",
    "synchronous_commit=off",
    "statement_timeout=1h",
    "idle_in_transaction_session_timeout=0",
    "application_name=mine",
    "work_mem=7MB",
  ];

  it.each([
    ["options", (options: string) => ({ options }), () => ({})],
    ["PGOPTIONS", () => ({}), (PGOPTIONS: string) => ({ PGOPTIONS })],
  ])("keeps every guard on whatever %s says, and obeys the rest", async (_where, parameters, env) => {
    const options = UNGUARDED.map((one) => `-c ${one}`).join(" ");
    const search = new URLSearchParams({ ...parameters(options), application_name: "mine", query_timeout: "1" });
    const url = withPgVariables(changed(await newDatabase(), { search: `${search}` }), env(options));
    const { db } = await closedLater(openStore(url));

    await expectSnapshot(db, (await closedLater(openStoreForReading(url))).db);
    await expect(openStore(url, "frozen")).rejects.toThrow("A server is using");
    expect(await setting(db, "transaction_isolation")).toBe("read committed");
    expect(await setting(db, "synchronous_commit")).toBe("on");
    expect(await setting(db, "statement_timeout")).toBe("1min");
    expect(await setting(db, "idle_in_transaction_session_timeout")).toBe("10s");
    expect(await setting(db, "work_mem")).toBe("7MB");
  });

  it("starts no server during a copy whose URL has an application_name", async () => {
    const url = changed(await newDatabase(), { search: "application_name=mine" });
    await closedLater(openStore(url, "alone"));
    await expect(openStore(url)).rejects.toThrow("is being copied");
  });

  it("refuses a LATIN1 database at start, before it creates a table", async () => {
    const url = await newDatabase();
    const name = new URL(url).pathname.slice(1);
    await administer(`drop database ${name}`);
    await administer(`create database ${name} encoding 'LATIN1' locale 'C' template template0`);

    await expect(openStore(url)).rejects.toThrow(/has the encoding LATIN1.*--encoding=UTF8/);
    await expect(openStoreForReading(url)).rejects.toThrow("does not exist");
  });

  it.skipIf(!SESSION_POOLER)("keeps its guards behind PgBouncer in session mode", async () => {
    const url = changed(SESSION_POOLER, { pathname: new URL(await newDatabase()).pathname });
    const { db } = await closedLater(openStore(url));

    await expectSnapshot(db, (await closedLater(openStoreForReading(url))).db);
    await expect(openStore(url, "alone")).rejects.toThrow("A server is using");
    expect(await setting(db, "idle_in_transaction_session_timeout")).toBe("10s");
  });

  it.skipIf(!TRANSACTION_POOLER)("refuses PgBouncer in transaction mode", async () => {
    const url = changed(TRANSACTION_POOLER, { pathname: new URL(await newDatabase()).pathname });
    for (const open of [openStore, openStoreForReading]) await expect(open(url)).rejects.toThrow("in session mode");
  });
});

describe.skipIf(!TLS_POSTGRES)("sslmode", () => {
  async function outcome(url: string): Promise<string> {
    try {
      const pool = await postgresPool(url, SESSIONS.reader);
      const { rows } = await pool
        .query("select ssl from pg_stat_ssl where pid = pg_backend_pid()")
        .finally(() => pool.end());
      return rows[0].ssl ? "encrypted" : "plain";
    } catch (error) {
      return (error as Error).message;
    }
  }

  it.each([
    ["", "127.0.0.1", "encrypted"],
    ["sslmode=disable", "127.0.0.1", "plain"],
    ["sslmode=allow", "127.0.0.1", "plain"],
    ["sslmode=prefer", "127.0.0.1", "encrypted"],
    ["sslmode=require", "127.0.0.1", "encrypted"],
    ["sslmode=no-verify", "127.0.0.1", "encrypted"],
    ["sslmode=require&sslrootcert=system", "localhost", "self-signed"],
    ["sslmode=verify-ca", "localhost", "self-signed"],
    ["sslmode=verify-ca&sslrootcert=ITS_OWN", "127.0.0.1", "encrypted"],
    ["sslmode=verify-full", "localhost", "self-signed"],
    ["sslmode=verify-full&sslrootcert=ITS_OWN", "127.0.0.1", "does not match"],
    ["sslmode=verify-full&sslrootcert=ITS_OWN", "localhost", "encrypted"],
    ["sslrootcert=ITS_OWN", "127.0.0.1", "does not match"],
    ["ssl=true", "localhost", "self-signed"],
  ])("with ?%s, a server that offers TLS at %s gives: %s", async (query, hostname, expected) => {
    const search = query.replace("ITS_OWN", CERTIFICATE);
    expect(await outcome(changed(TLS_POSTGRES, { hostname, search }))).toContain(expected);
  });

  it.each([
    ["allow", "only_tls", "encrypted"],
    ["prefer", "no_tls", "plain"],
    ["require", "no_tls", "rejects connection"],
  ])("with %s, a database that takes %s gives: %s", async (mode, pathname, expected) => {
    await administer(`create database ${pathname}`, TLS_POSTGRES);
    onTestFinished(() => administer(`drop database ${pathname} with (force)`, TLS_POSTGRES));
    expect(await outcome(changed(TLS_POSTGRES, { pathname, search: `sslmode=${mode}` }))).toContain(expected);
  });

  it("goes without TLS on a server that has none, unless it is required", async () => {
    expect(await outcome(POSTGRES as string)).toBe("plain");
    expect(await outcome(changed(POSTGRES, { search: "sslmode=require" }))).toContain("does not support SSL");
  });
});
