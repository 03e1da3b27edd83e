import { z } from "zod";
import { breathe } from "../../changes/turns.ts";
import { type Outline, StandIn, standInFor } from "../../core/action/action.ts";
import { ActionHash, type Divided, joinParts, type KnownParts, type Part, partText } from "../../core/action/parts.ts";
import type { Change, PullRequestAction } from "../../core/action/pull-request-action.ts";
import { asWritten } from "../../core/as-written.ts";
import { digest as digestOf } from "../../core/digest.ts";
import { BrokenRow } from "../../core/errors.ts";
import { Digest } from "../../core/ids.ts";
import { sha256 } from "../../core/ledger/signing.ts";
import { WireChanges, WireDocument } from "../../core/ledger/wire-documents.ts";
import { inBatches } from "../../core/lists.ts";
import { prepared } from "../prepared.ts";
import { addRows, findRow, parseColumn, saveRow } from "../rows.ts";
import type { Db } from "../tables.ts";

// The row of a large pull request's action is an index of its parts. Each part is a row too, under its own digest.

const Index = z.object({ kind: z.literal("pull_request"), base: z.string(), parts: z.array(Digest) });
type Index = z.infer<typeof Index>;

const StoredPart = asWritten(WireChanges) as z.ZodType<Change[]>;

/** Whatever a row may hold. */
export const StoredDocument = asWritten(z.union([WireDocument, StandIn, Index, WireChanges]));

const CHANGED = "it was changed, and no longer has that digest";
const PARTS_A_QUERY = 16;
/** About 10,000 changes. */
const MANY_PARTS = 25;

/** Keeps an action or a contract once, however many ledger entries name it. */
export async function saveDocument(db: Db, digest: Digest, value: object): Promise<void> {
  if (await isStored(db, digest)) return;
  const wire = WireDocument.parse(value);
  const text = JSON.stringify(wire);
  if (!hasDigest(wire, digest, text)) throw new Error(`The document ${digest} has a field that the format lacks`);
  // An execution's arguments are shown in the order in which they were given.
  const body = "changes" in wire ? text : JSON.stringify(value);
  await addRows(db, "documents", [{ digest, body }]);
}

/** Keeps a pull request's action. Of a large one, it adds only the parts that no other version has. */
export async function saveChanges(db: Db, { digest, action, parts }: Divided): Promise<void> {
  if (parts.length < 2) return saveDocument(db, digest, action);
  if (await isStored(db, digest)) return;
  await saveParts(db, parts);
  const index: Index = { kind: action.kind, base: action.base, parts: parts.map((part) => part.digest) };
  await addRows(db, "documents", [{ digest, body: JSON.stringify(index) }]);
}

const selectStored = prepared((db, digests: Digest[]) =>
  db.selectFrom("documents").select("digest").where("digest", "in", digests),
);

export async function saveParts(db: Db, parts: Part[]): Promise<void> {
  for (const some of inBatches(parts, PARTS_A_QUERY)) {
    const digests = some.map(({ digest }) => digest);
    const { rows: stored } = await selectStored(db, digests);
    const rows = some
      .filter(({ digest }) => !stored.some((row) => row.digest === digest))
      .map(({ digest, changes }) => ({ digest, body: partText(changes) }));
    await addRows(db, "documents", rows);
  }
}

/** Puts a stand-in in an action's place. It stays, since `saveDocument` replaces nothing. */
export async function withholdDocument(db: Db, digest: Digest, outline: Outline): Promise<void> {
  await saveRow(db, "documents", { digest }, { body: JSON.stringify(standInFor(outline)) });
}

/**
 * The document that has this digest, or its stand-in. It is made of the `known` parts where it can be, and adds its
 * others. `makeRoom` is asked before very many are read.
 */
export async function loadDocument<T>(
  db: Db,
  digest: Digest,
  known?: KnownParts,
  makeRoom?: () => Promise<void>,
): Promise<T> {
  return (await documentIn(db, digest, await loadBody(db, digest), known, makeRoom)) as T;
}

/** The same for a row that has been read. */
export async function documentIn(
  db: Db,
  digest: Digest,
  body: string,
  known: KnownParts = new Map(),
  makeRoom?: () => Promise<void>,
): Promise<object> {
  const document = parseColumn(StoredDocument, body, "documents", digest);
  if (!isIndex(document)) {
    if (StandIn.safeParse(document).success || hasDigest(document, digest, body)) return document;
    throw new BrokenRow("documents", digest, CHANGED);
  }
  if (document.parts.length > MANY_PARTS) await makeRoom?.();
  const hash = new ActionHash(document.base);
  const action = await assemble(db, document, (part, text) => {
    if (hash.add(text) !== part) throw new BrokenRow("documents", part, CHANGED);
    if (!known.has(part)) known.set(part, parseColumn(StoredPart, text, "documents", part));
    return known.get(part) as Change[];
  });
  if (hash.digest() !== digest) throw new BrokenRow("documents", digest, CHANGED);
  return action;
}

/** For an export, which gives what is stored and leaves the digest to `verify`. */
export async function loadUnverified(db: Db, digest: Digest): Promise<object> {
  const document = parseColumn(StoredDocument, await loadBody(db, digest), "documents", digest);
  if (!isIndex(document)) return document;
  return assemble(db, document, (part, text) => parseColumn(StoredPart, text, "documents", part));
}

function isIndex(document: object): document is Index {
  return "parts" in document && Index.safeParse(document).success;
}

async function assemble(
  db: Db,
  { base, parts }: Index,
  open: (part: Digest, text: string) => Change[],
): Promise<PullRequestAction> {
  const lists: Change[][] = [];
  for (const some of inBatches(parts, PARTS_A_QUERY)) {
    const rows = await db.selectFrom("documents").selectAll().where("digest", "in", some).execute();
    for (const part of some) {
      const row = rows.find(({ digest }) => digest === part);
      lists.push(open(part, bodyOf(row, part)));
      await breathe();
    }
  }
  return joinParts(base, lists);
}

async function isStored(db: Db, digest: Digest): Promise<boolean> {
  return (await selectStored(db, [digest])).rows.length > 0;
}

async function loadBody(db: Db, digest: Digest): Promise<string> {
  return bodyOf(await findRow(db, "documents", { digest }), digest);
}

function bodyOf(row: { body: string } | undefined, digest: Digest): string {
  if (!row) throw new BrokenRow("documents", digest, "it is missing");
  return row.body;
}

/** Where `body` is in canonical form already, as a pull request's changes are, its hash saves the sorting. */
function hasDigest(document: object, digest: Digest, body: string): boolean {
  return sha256(body) === digest || digestOf(document) === digest;
}
