import Sqlite from "better-sqlite3";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { sqliteDb } from "../../src/store/sqlite/sqlite-db.ts";
import type { Db } from "../../src/store/tables.ts";

function open(): ReturnType<typeof sqliteDb> {
  const file = new Sqlite(":memory:").exec("create table seen (n integer primary key on conflict rollback)");
  onTestFinished(() => void file.close());
  return sqliteDb(file);
}

const add = (db: Db, n: number): Promise<unknown> => sql`insert into seen values (${n})`.execute(db);
const seen = async (db: Db): Promise<number[]> =>
  (await sql<{ n: number }>`select n from seen`.execute(db)).rows.map(({ n }) => n);

test("keeps other statements and transactions out of a transaction, and so out of its rollback", async () => {
  const { db, unsynced } = open();
  const failing = db.transaction().execute(async (db) => {
    await add(db, 1);
    await new Promise(setImmediate);
    throw new Error("undone");
  });
  const others = Promise.all([seen(db), add(unsynced, 2), db.transaction().execute((db) => add(db, 3))]);
  await expect(failing).rejects.toThrow("undone");
  expect((await others)[0]).toEqual([]);
  expect(await seen(db)).toEqual([2, 3]);
});

test("runs nothing for a transaction that has ended, also while another is open", async () => {
  const { db } = open();
  const ended = await db.transaction().execute(async (db) => db);
  await db.transaction().execute(() => expect(add(ended, 1)).rejects.toThrow("has ended"));
  expect(await seen(db)).toEqual([]);
});

test("commits no part of a transaction that SQLite has rolled back, though the error was caught", async () => {
  const { db } = open();
  const careless = db.transaction().execute(async (db) => {
    for (const n of [1, 1, 2]) await add(db, n).catch(() => {});
  });
  await expect(careless).rejects.toThrow();
  expect(await seen(db)).toEqual([]);
});

test("waits for the disk again after an unsynced write", async () => {
  const { db, unsynced } = open();
  const level = async (db: Db): Promise<unknown> => (await sql`pragma synchronous`.execute(db)).rows;
  const levels = await Promise.all([level(unsynced), db.transaction().execute(level), level(unsynced), level(db)]);
  expect(levels).toEqual([1, 2, 1, 2].map((synchronous) => [{ synchronous }]));
});
