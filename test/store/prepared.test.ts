import { type RawBuilder, sql } from "kysely";
import { expect, test } from "vitest";
import { prepared } from "../../src/store/prepared.ts";
import { findRow, saveRow } from "../../src/store/rows.ts";
import { openTestStore } from "./open-test-store.ts";

test("a query is built once for each form of its arguments, and runs with each call's values", async () => {
  const { db } = await openTestStore();
  let built = 0;
  const select = prepared((db, { ids, not }: { ids: number[]; not?: string }, reversed: boolean) => {
    built += 1;
    const query = db.selectFrom("repositories").select("name").where("owner", "=", "acme");
    return (not ? query.where("name", "!=", not) : query)
      .where("id", "in", ids)
      .orderBy("id", reversed ? "desc" : "asc");
  });
  const names = async (...args: Parameters<typeof select>) => (await select(...args)).rows.map(({ name }) => name);
  expect(await names(db, { ids: [1] }, false)).toEqual(["r1"]);
  expect(await db.transaction().execute((within) => names(within, { ids: [2] }, false))).toEqual(["r2"]);
  expect(built).toBe(1);
  expect(await names(db, { ids: [1, 2] }, false)).toEqual(["r1", "r2"]);
  expect(await names(db, { ids: [1, 2] }, true)).toEqual(["r2", "r1"]);
  expect(await names(db, { ids: [1, 2], not: "r1" }, true)).toEqual(["r2"]);
  expect(await names(db, { not: "r2", ids: [1, 2] }, true)).toEqual(["r1"]);
});

test("a query that computes with a value is refused, since it would keep the first", async () => {
  const { db } = await openTestStore();
  const select = prepared((db, id: number) => db.selectFrom("repositories").selectAll().where("name", "=", `r${id}`));
  expect(() => select(db, 1)).toThrow("not compute with them");
});

test("a piece of SQL is refused as a value, since its own values would be lost", async () => {
  const { db } = await openTestStore();
  const select = prepared((db, id: RawBuilder<number>) =>
    db.selectFrom("repositories").selectAll().where("id", "=", id),
  );
  expect(() => select(db, sql`${1}`)).toThrow("only plain data");
});

test("null is stored, and undefined leaves a column as it is", async () => {
  const { db } = await openTestStore();
  const key = { proposal_id: "1/pull/1" };
  const save = async (fingerprint?: string | null) => {
    await saveRow(db, "status_comments", key, { fingerprint, uncertain: 0 });
    return (await findRow(db, "status_comments", key))?.fingerprint;
  };
  expect([await save("a"), await save(undefined), await save(null), await save("b")]).toEqual(["a", "a", null, "b"]);
});
