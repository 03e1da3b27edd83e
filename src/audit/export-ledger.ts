import { createHash } from "node:crypto";
import { canonicalJson } from "../core/digest.ts";
import type { Digest } from "../core/ids.ts";
import { documentsOf, FIRST_PREV, type LedgerEntry } from "../core/ledger-entry.ts";
import type { Repository } from "../core/repository.ts";
import { STATEMENTS, sha256, signWith } from "../core/signing.ts";
import { UserError } from "../core/user-error.ts";
import { loadDocument } from "../store/documents.ts";
import type { KeyFile } from "../store/key-file.ts";
import { positionOf } from "../store/ledger.ts";
import { type LedgerRow, readChainHead, readLedger } from "../store/read-ledger.ts";
import { Scratch } from "../store/scratch.ts";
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
  yield signed("header", { format: FORMAT, v: 1, repository, exported, keys: keyring.succession });
  const given = new Scratch();
  try {
    for await (const row of readLedger(db, { repository: id }, head.seq)) {
      for (const [digest, json] of await newDocuments(db, row, given))
        yield line(`{"document":${json},"digest":"${digest}"}`);
      const { body, hash, signer, signature } = row;
      yield line(`{"entry":${body},"hash":"${hash}","key":${positionOf(signer, keyring)},"signature":"${signature}"}`);
      onEntry(row.seq, head.seq);
    }
  } finally {
    given.close();
  }
  yield signed("trailer", { entries: head.seq, head: head.hash, lines: sent.copy().digest("hex") });
}

async function newDocuments(db: Db, { seq, body }: LedgerRow, given: Scratch): Promise<[Digest, string][]> {
  const documents: [Digest, string][] = [];
  try {
    for (const digest of documentsOf((JSON.parse(body) as LedgerEntry).event)) {
      if (given.has(digest)) continue;
      given.set(digest, "");
      documents.push([digest, canonicalJson(await loadDocument(db, digest))]);
    }
  } catch (cause) {
    throw new UserError(
      `Entry ${seq}, or a document that it names, cannot be read from the database: ${(cause as Error).message}. ` +
        "If this happens again, the database was changed: compare it with a backup.",
      { cause },
    );
  }
  return documents;
}
