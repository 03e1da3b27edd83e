import { type Outline, standInFor } from "../core/action/withheld.ts";
import type { Digest } from "../core/ids.ts";
import type { Db } from "./tables.ts";

/** Keeps an action or a contract once, however many ledger entries name it. */
export async function saveDocument(db: Db, digest: Digest, value: object): Promise<void> {
  if (await db.selectFrom("documents").select("digest").where("digest", "=", digest).executeTakeFirst()) return;
  await db
    .insertInto("documents")
    .values({ digest, body: JSON.stringify(value) })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Puts a stand-in in an action's place. It stays, since `saveDocument` replaces nothing. */
export async function withholdDocument(db: Db, digest: Digest, outline: Outline): Promise<void> {
  const body = JSON.stringify(standInFor(outline));
  await db
    .insertInto("documents")
    .values({ digest, body })
    .onConflict((conflict) => conflict.column("digest").doUpdateSet({ body }))
    .execute();
}

export async function loadDocument<T>(db: Db, digest: Digest): Promise<T> {
  const { body } = await db
    .selectFrom("documents")
    .select("body")
    .where("digest", "=", digest)
    .executeTakeFirstOrThrow();
  return JSON.parse(body);
}
