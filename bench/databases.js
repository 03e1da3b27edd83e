import { randomBytes } from "node:crypto";
import { join } from "node:path";
import pg from "pg";

/** Calls `use` with an empty SQLite database, and then with an empty one on TEST_DATABASE_URL's server. */
export async function onEachDatabase(folder, use) {
  await use("SQLite", `sqlite:${join(folder, "countersign.db")}`);
  await onPostgres((url) => use("PostgreSQL", url));
}

export async function onPostgres(use) {
  if (!process.env.TEST_DATABASE_URL) return console.log("PostgreSQL: skipped, since TEST_DATABASE_URL is not set.");
  const url = new URL(process.env.TEST_DATABASE_URL);
  const admin = new pg.Client(url.href);
  await admin.connect();
  const name = `countersign_bench_${randomBytes(8).toString("hex")}`;
  await admin.query(`create database ${name}`);
  url.pathname = name;
  try {
    return await use(url.href);
  } finally {
    await admin.query(`drop database ${name} with (force)`).finally(() => admin.end());
  }
}
