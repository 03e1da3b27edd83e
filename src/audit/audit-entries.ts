import type { Contract } from "../core/contract.ts";
import { canonicalJson } from "../core/digest.ts";
import type { Digest } from "../core/ids.ts";
import { documentsOf } from "../core/ledger-entry.ts";
import { type Keyring, sha256 } from "../core/signing.ts";
import { loadDocument } from "../store/documents.ts";
import type { Db } from "../store/tables.ts";
import { Auditor } from "./auditor.ts";
import { checkCarryOver } from "./check-carry-over.ts";
import { Documents } from "./documents.ts";
import { Flaw } from "./flaw.ts";
import { readSignedEntries, refusal, type SignedEntry } from "./read-signed-entries.ts";

/**
 * Holds some proposals' entries to all that `verify` asks of them without a clone. A signature shows only that the App
 * wrote an entry, and the App decides from records that no signature covers.
 */
export async function auditEntries(db: Db, entries: SignedEntry[], keyring: Keyring): Promise<void> {
  const documents = new Documents();
  const auditor = new Auditor(documents);
  try {
    const objectives = new Set<string>();
    for (const entry of entries) {
      await addDocuments(db, entry, documents);
      if (entry.event.type !== "revised") continue;
      for (const { issue } of documents.get<Contract>(entry.event.contract).objectives)
        objectives.add(`${entry.repository}/objective/${issue}`);
    }
    let all = entries;
    for (const subject of objectives) {
      if (!entries.some(({ proposal }) => proposal === subject))
        all = all.concat(await readSignedEntries(db, subject, keyring));
    }
    for (const entry of all.toSorted((a, b) => a.seq - b.seq)) {
      try {
        const { contract } = auditor.audit(entry);
        if (entry.event.type === "carried-over")
          await checkCarryOver(entry.event, documents.get(contract as Digest), documents, null);
      } catch (error) {
        throw error instanceof Flaw ? refusal(entry.seq, `does not hold: ${error.message}`) : error;
      }
    }
  } finally {
    documents.close();
    auditor.close();
  }
}

async function addDocuments(db: Db, { seq, event }: SignedEntry, documents: Documents): Promise<void> {
  for (const digest of documentsOf(event)) {
    if (documents.has(digest)) continue;
    const json = await loadDocument<object>(db, digest)
      .then(canonicalJson)
      .catch((cause: Error) => {
        throw refusal(seq, `names the document ${digest}, which cannot be read: ${cause.message}`);
      });
    if (sha256(json) !== digest) throw refusal(seq, `names the document ${digest}, which was changed`);
    documents.add(digest, json);
  }
}
