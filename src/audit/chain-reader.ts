import { createHash, type KeyObject } from "node:crypto";
import { z } from "zod";
import { Digest } from "../core/ids.ts";
import { type ChainHead, documentsOf, FIRST_PREV, LedgerEntry } from "../core/ledger/ledger-entry.ts";
import { isSignedBy, keyFromHex, keyToHex, STATEMENTS, sha256 } from "../core/ledger/signing.ts";
import { WireOutline } from "../core/ledger/wire-documents.ts";
import { readJson } from "../core/read-json.ts";
import type { Documents } from "./documents.ts";
import { FORMAT } from "./export-ledger.ts";
import { insist } from "./flaw.ts";

const SIGNED = /,"signature":"([0-9a-f]{128})"\}$/;
const NAMED = /,"digest":"([0-9a-f]{64})"\}$/;

/** What follows the value on each kind of line. */
const ENDINGS = {
  header: SIGNED,
  document: NAMED,
  withheld: NAMED,
  entry: /,"hash":"([0-9a-f]{64})","key":(0|[1-9]\d{0,8}),"signature":"([0-9a-f]{128})"\}$/,
  trailer: SIGNED,
};
const OPENING = /^\{"(header|document|withheld|entry|trailer)":/;
const MAX_ENDING = 256;

const link = z.object({ key: z.string().regex(/^[0-9a-f]{64}$/), endorsement: z.string().nullable() });
const Header = z.object({
  format: z.literal(FORMAT),
  v: z.int(),
  repository: z.object({ id: z.int(), name: z.string() }),
  exported: z.iso.datetime(),
  keys: z.array(link).min(1),
});
export type Header = z.infer<typeof Header>;

/** Checks an export line by line: its framing, hashes and signatures, but not what its entries say. */
export class ChainReader {
  header: Header | null = null;
  head: ChainHead = { seq: 0, hash: FIRST_PREV };
  ended = false;
  readonly #lines = createHash("sha256");
  #keys: KeyObject[] = [];
  #newestKey = 0;

  constructor(
    private readonly trusted: KeyObject,
    private readonly documents: Documents,
  ) {}

  /** The line's entry, if it holds one. */
  read(line: Buffer): LedgerEntry | null {
    if (this.ended) {
      insist(line.length === 0, "it follows the trailer");
      return null;
    }
    const [opening = "", name] = OPENING.exec(line.toString("latin1", 0, 16)) ?? [];
    const kind = name as keyof typeof ENDINGS | undefined;
    if (this.header === null)
      insist(kind === "header", "it is not the header of an export, or a receipt, saved as UTF-8");
    const [ending, ...fields] = (kind && ENDINGS[kind].exec(line.subarray(-MAX_ENDING).toString("latin1"))) ?? [];
    insist(kind && ending, "it is not a whole line of an export");
    const value = line.subarray(opening.length, -ending.length);
    const [first = "", key = "", signature = ""] = fields;
    if (kind === "header") this.#readHeader(value, first);
    if (kind === "document") this.#readDocument(value, first);
    if (kind === "withheld") this.#readWithheld(value, first as Digest);
    if (kind === "trailer") this.#readTrailer(value, first);
    this.#lines.update(line).update("\n");
    return kind === "entry" ? this.#readEntry(value, first, Number(key), signature) : null;
  }

  #readHeader(value: Buffer, signature: string): void {
    insist(this.header === null, "it is a second header");
    const header = parse(Header, value);
    const { keys } = header;
    const trusted = keys.findIndex(({ key }) => key === keyToHex(this.trusted));
    insist(trusted >= 0, "the key that was given is none of those that signed this export");
    this.#keys = keys.map(({ key }) => keyFromHex(key));
    for (const [position, { key, endorsement }] of [...keys.entries()].slice(trusted + 1)) {
      const endorser = this.#keys[position - 1] as KeyObject;
      insist(
        endorsement && isSignedBy(endorser, STATEMENTS.successor(position, key), endorsement),
        `the key ${key} is not endorsed by the one before it. If that one was lost, get the current key from the App's operator`,
      );
    }
    this.header = header;
    this.#insistSigned("header", value, signature);
  }

  #readDocument(value: Buffer, digest: string): void {
    insist(sha256(value) === digest, "it holds a document that does not match its digest, so it was changed");
    insist(!this.documents.has(digest as Digest), "it repeats a document");
    this.documents.add(digest as Digest, value.toString());
  }

  #readWithheld(value: Buffer, digest: Digest): void {
    insist(this.header?.v === 2, "it withholds a document, which version 1 of the format does not allow");
    insist(!this.documents.has(digest), "it repeats a document");
    this.documents.withheld.set(digest, parse(WireOutline, value, false));
  }

  #readEntry(value: Buffer, hash: string, key: number, signature: string): LedgerEntry {
    const { id } = (this.header as Header).repository;
    const seq = this.head.seq + 1;
    insist(sha256(value) === hash, "its content does not match its hash, so it was changed");
    const entry = parse(LedgerEntry, value);
    insist(entry.repository === id, "it belongs to another repository");
    insist(entry.seq === seq, `entry ${entry.seq} stands in its place, so entries were removed, added or moved`);
    insist(entry.prev === this.head.hash, "it does not follow from the entry before it");
    const signer = this.#keys[key];
    insist(signer && isSignedBy(signer, STATEMENTS.entry(id, seq, hash), signature), "the App did not sign it");
    insist(key >= this.#newestKey, "it is signed with a key that had been replaced");
    for (const digest of documentsOf(entry.event))
      insist(this.documents.has(digest), `it names the document ${digest}, which no line before it gives`);
    this.#newestKey = key;
    this.head = { seq, hash: hash as Digest };
    return entry;
  }

  #readTrailer(value: Buffer, signature: string): void {
    this.#insistSigned("trailer", value, signature);
    const { entries, head, lines } = parse(z.object({ entries: z.int(), head: Digest, lines: Digest }), value, false);
    const reached = entries === this.head.seq && head === this.head.hash;
    insist(reached, `it is missing: the trailer counts ${entries} entries`);
    insist(lines === this.#lines.copy().digest("hex"), "the lines above the trailer are not those that were exported");
    this.ended = true;
  }

  #insistSigned(kind: "header" | "trailer", value: Buffer, signature: string): void {
    const statement = STATEMENTS[kind]((this.header as Header).repository.id, sha256(value));
    insist(isSignedBy(this.#keys.at(-1) as KeyObject, statement, signature), `the App did not sign this ${kind}`);
  }
}

function parse<T>(schema: z.ZodType<T>, bytes: Buffer, versioned = true): T {
  const value = readJson(bytes.toString()) as { v?: unknown } | null | undefined;
  insist(value !== undefined, "it is not JSON");
  const known = !versioned || value?.v === 1 || value?.v === 2;
  insist(known, "it is not in version 1 or 2 of the format. A newer Countersign may read it");
  insist(schema.safeParse(value).success, "it is malformed: a field is missing, or is not as the format requires");
  return value as T;
}

/** More than the largest action that the App takes. */
const MAX_LINE_BYTES = 256 * 1024 * 1024;
const BOM = Buffer.from("\ufeff");
const [LF, CR] = [0x0a, 0x0d];

/** Each line's bytes, less what an editor may have added on saving: a byte order mark, and a CR before each LF. */
export async function* readLines(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let size = 0;
  let first = true;
  const take = (): Buffer => {
    const line = Buffer.concat(pieces);
    const start = first && line.subarray(0, BOM.length).equals(BOM) ? BOM.length : 0;
    [pieces, size, first] = [[], 0, false];
    return line.subarray(start, line.at(-1) === CR ? -1 : undefined);
  };
  for await (const chunk of chunks) {
    let from = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, from)) {
      pieces.push(chunk.subarray(from, end));
      from = end + 1;
      yield take();
    }
    pieces.push(chunk.subarray(from));
    size += chunk.length - from;
    insist(size <= MAX_LINE_BYTES, "it is longer than any line of an export");
  }
  if (size > 0) yield take();
}
