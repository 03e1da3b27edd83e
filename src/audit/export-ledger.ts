import { createHash } from "node:crypto";
import { type ExecutionAction, isWithheld, outlineOf } from "../core/action/action.ts";
import { canonicalJson } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import { documentsOf, FIRST_PREV } from "../core/ledger/ledger-entry.ts";
import { STATEMENTS, sha256, signWith } from "../core/ledger/signing.ts";
import type { Repository } from "../core/repository.ts";
import { loadUnverified } from "../store/ledger/documents.ts";
import { type KeyFile, positionOf } from "../store/ledger/key-file.ts";
import { entryIn, type LedgerRow, readChainHead, readLedger, readRedactions } from "../store/ledger/ledger.ts";
import { Scratch } from "../store/ledger/scratch.ts";
import type { Db } from "../store/tables.ts";

export const FORMAT = "countersign-ledger";

/** The chain as far as it reaches now, as the lines of docs/ledger.md. Entries go out as stored: judging them is for `verify`. */
export async function* exportLedger(
  db: Db,
  { id, owner, name }: Repository,
  key: KeyFile,
  onEntry: (seq: number, of: number) => void = () => {},
): AsyncGenerator<string> {
  const head = (await readChainHead(db, id)) ?? { seq: 0, hash: FIRST_PREV };
  const keyring = key.read();
  const sent = createHash("sha256");
  const line = (text: string): string => {
    sent.update(text).update("\n");
    return `${text}\n`;
  };
  const signed = (kind: "header" | "trailer", value: object): string => {
    const json = canonicalJson(value);
    return line(`{"${kind}":${json},"signature":"${signWith(keyring, STATEMENTS[kind](id, sha256(json)))}"}`);
  };

  const repository = { id, name: `${owner}/${name}` };
  const exported = new Date().toISOString();
  const redacted = new Set((await readRedactions(db, id, head.seq)).map(({ event }) => event.digest));
  const v = redacted.size > 0 ? 2 : 1;
  yield signed("header", { format: FORMAT, v, repository, exported, keys: keyring.succession });
  const given = new Scratch();
  try {
    for await (const row of readLedger(db, { repository: id }, head.seq)) {
      for (const text of await newDocuments(db, row, given, redacted)) yield line(text);
      const { body, hash, signer, signature } = row;
      yield line(`{"entry":${body},"hash":"${hash}","key":${positionOf(signer, keyring)},"signature":"${signature}"}`);
      onEntry(row.seq, head.seq);
    }
  } finally {
    given.close();
  }
  yield signed("trailer", { entries: head.seq, head: head.hash, lines: sent.copy().digest("hex") });
}

/** The lines for the documents that this entry is the first to name. */
async function newDocuments(db: Db, row: LedgerRow, given: Scratch, redacted: Set<Digest>): Promise<string[]> {
  const lines: string[] = [];
  try {
    for (const digest of documentsOf(entryIn(row).event)) {
      if (given.has(digest)) continue;
      given.set(digest, "");
      const document = await loadUnverified(db, digest);
      const withheld = isWithheld(document);
      if (withheld && !redacted.has(digest))
        throw new Error(`${digest} is withheld, and no entry said so at the start`);
      const value = canonicalJson(withheld ? outlineOf(document as ExecutionAction) : document);
      lines.push(`{"${withheld ? "withheld" : "document"}":${value},"digest":"${digest}"}`);
    }
  } catch (cause) {
    throw new UserError(
      `Entry ${row.seq}, or a document that it names, cannot be read from the database: ${(cause as Error).message} ` +
        "If this happens again, the database was changed: compare it with a backup.",
      { cause },
    );
  }
  return lines;
}
