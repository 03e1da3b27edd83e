import { z } from "zod";
import { type Outline, StandIn, standInFor } from "../../core/action/action.ts";
import { asWritten } from "../../core/as-written.ts";
import { digest as digestOf } from "../../core/digest.ts";
import { BrokenRow } from "../../core/errors.ts";
import type { Digest } from "../../core/ids.ts";
import { sha256 } from "../../core/ledger/signing.ts";
import { WireDocument } from "../../core/ledger/wire-documents.ts";
import { addRows, findRow, parseColumn, saveRow } from "../rows.ts";
import type { Db } from "../tables.ts";

export const StoredDocument = asWritten(z.union([WireDocument, StandIn]));

/** Keeps an action or a contract once, however many ledger entries name it. */
export async function saveDocument(db: Db, digest: Digest, value: object): Promise<void> {
  if (await db.selectFrom("documents").select("digest").where("digest", "=", digest).executeTakeFirst()) return;
  const wire = WireDocument.parse(value);
  const text = JSON.stringify(wire);
  if (!hasDigest(wire, digest, text)) throw new Error(`The document ${digest} has a field that the format lacks`);
  // An execution's arguments are shown in the order in which they were given.
  const body = "changes" in wire ? text : JSON.stringify(value);
  await addRows(db, "documents", [{ digest, body }]);
}

/** Puts a stand-in in an action's place. It stays, since `saveDocument` replaces nothing. */
export async function withholdDocument(db: Db, digest: Digest, outline: Outline): Promise<void> {
  await saveRow(db, "documents", { digest }, { body: JSON.stringify(standInFor(outline)) });
}

/** The document that has this digest, or its stand-in. */
export async function loadDocument<T>(db: Db, digest: Digest): Promise<T> {
  return documentIn(digest, await loadBody(db, digest)) as T;
}

export function documentIn(digest: Digest, body: string): object {
  const document = parseColumn(StoredDocument, body, "documents", digest);
  if (!StandIn.safeParse(document).success && !hasDigest(document, digest, body))
    throw new BrokenRow("documents", digest, "it was changed, and no longer has that digest");
  return document;
}

/** For an export, which gives what is stored and leaves the digest to `verify`. */
export async function loadUnverified(db: Db, digest: Digest): Promise<object> {
  return parseColumn(StoredDocument, await loadBody(db, digest), "documents", digest);
}

async function loadBody(db: Db, digest: Digest): Promise<string> {
  const row = await findRow(db, "documents", { digest });
  if (!row) throw new BrokenRow("documents", digest, "it is missing");
  return row.body;
}

/** Where `body` is in canonical form already, as a pull request's changes are, its hash saves the sorting. */
function hasDigest(document: object, digest: Digest, body: string): boolean {
  return sha256(body) === digest || digestOf(document) === digest;
}
