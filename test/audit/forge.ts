import { createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import type { Outline } from "../../src/core/action/action.ts";
import { canonicalJson, digest } from "../../src/core/digest.ts";
import type { Digest } from "../../src/core/ids.ts";
import type { EventOf, LedgerEvent } from "../../src/core/ledger/events.ts";
import { FIRST_PREV, type LedgerEntry } from "../../src/core/ledger/ledger-entry.ts";
import { keyToHex, STATEMENTS, sha256, signWith } from "../../src/core/ledger/signing.ts";
import { entriesIn } from "../support/ledger.ts";
import { EXPORT } from "./fixture.ts";

/** A ledger, by default the fixture's, to be changed and then signed soundly with another key, as an App with a fault would. */
export class Forgery {
  readonly entries: LedgerEntry[];
  readonly withheld = new Map<Digest, Outline>();
  readonly #privateKey = generateKeyPairSync("ed25519").privateKey;
  readonly key: KeyObject = createPublicKey(this.#privateKey);
  readonly #documents: Map<Digest, object>;

  constructor(private readonly original = EXPORT) {
    this.entries = entriesIn(original).map(({ hash: _, ...entry }) => entry);
    const lines = original.split("\n").filter((line) => line.startsWith('{"document":'));
    this.#documents = new Map(lines.map((line) => JSON.parse(line)).map(({ digest, document }) => [digest, document]));
  }

  /** The entries of one type in a thread. */
  find<T extends LedgerEvent["type"]>(thread: number, type: T): (LedgerEntry & { event: EventOf<T> })[] {
    return this.entries.filter(
      (entry): entry is LedgerEntry & { event: EventOf<T> } =>
        entry.proposal.split("/")[2] === String(thread) && entry.event.type === type,
    );
  }

  remove(...entries: LedgerEntry[]): void {
    for (const entry of entries) this.entries.splice(this.entries.indexOf(entry), 1);
  }

  insertBefore(entry: LedgerEntry, event: LedgerEvent): LedgerEntry {
    const added = { ...entry, event };
    this.entries.splice(this.entries.indexOf(entry), 0, added);
    return added;
  }

  /** Adds a changed copy of a document, and gives its digest. */
  amend<T extends object>(original: Digest, change: (document: T) => void): Digest {
    const document = structuredClone(this.#documents.get(original)) as T;
    change(document);
    this.#documents.set(digest(document), document);
    return digest(document);
  }

  /** Names another document wherever this one is named. */
  replace(original: Digest, other: Digest): void {
    for (const entry of this.entries) entry.event = JSON.parse(JSON.stringify(entry.event).replaceAll(original, other));
  }

  text(v = this.withheld.size > 0 ? 2 : 1): string {
    const { header } = JSON.parse(this.original.slice(0, this.original.indexOf("\n")));
    const { id } = header.repository;
    const sign = (message: Buffer): string => signWith({ privateKey: this.#privateKey }, message);
    const signed = (kind: "header" | "trailer", value: object): string =>
      `{"${kind}":${canonicalJson(value)},"signature":"${sign(STATEMENTS[kind](id, digest(value)))}"}\n`;
    let text = signed("header", { ...header, v, keys: [{ key: keyToHex(this.key), endorsement: null }] });
    for (const [name, document] of this.#documents) {
      const outline = this.withheld.get(name);
      text += `{"${outline ? "withheld" : "document"}":${canonicalJson(outline ?? document)},"digest":"${name}"}\n`;
    }
    let prev = FIRST_PREV;
    for (const [index, entry] of this.entries.entries()) {
      const body = canonicalJson(Object.assign(entry, { seq: index + 1, prev }));
      prev = sha256(body);
      text += `{"entry":${body},"hash":"${prev}","key":0,"signature":"${sign(STATEMENTS.entry(id, entry.seq, prev))}"}\n`;
    }
    return text + signed("trailer", { entries: this.entries.length, head: prev, lines: sha256(text) });
  }
}
