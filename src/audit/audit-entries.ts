import type { ExecutionAction } from "../core/action/action.ts";
import { isWithheld, type Outline, outlineOf } from "../core/action/withheld.ts";
import { canonicalJson } from "../core/digest.ts";
import { BrokenRow, UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import { documentsOf, redactionsOf } from "../core/ledger/ledger-entry.ts";
import type { Keyring } from "../core/ledger/signing.ts";
import type { Contract } from "../core/policy/contract.ts";
import { loadDocument } from "../store/documents.ts";
import type { Db } from "../store/tables.ts";
import { Auditor } from "./auditor.ts";
import { checkCarryOver } from "./check-carry-over.ts";
import { Documents } from "./documents.ts";
import { Flaw } from "./flaw.ts";
import { readSignedEntries, refusal, type SignedEntry } from "./read-signed-entries.ts";

/**
 * Holds some proposals' entries to all that `verify` asks of them without a clone. A signature shows only that the App
 * wrote an entry, and the App decides from records that no signature covers. Gives the actions that are withheld.
 */
export async function auditEntries(db: Db, entries: SignedEntry[], keyring: Keyring): Promise<Map<Digest, Outline>> {
  const documents = new Documents();
  const auditor = new Auditor(documents);
  try {
    const others = new Set<string>();
    for (const entry of entries) {
      await addDocuments(db, entry, documents);
      if (documents.withheld.size > 0) others.add(redactionsOf(entry.repository));
      if (entry.event.type !== "revised") continue;
      for (const { issue } of documents.get<Contract>(entry.event.contract).objectives)
        others.add(`${entry.repository}/objective/${issue}`);
    }
    let all = entries;
    for (const subject of others) {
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
    try {
      auditor.finish();
    } catch (cause) {
      throw new UserError(`In the database, ${(cause as Flaw).message}. Compare it with a backup.`, { cause });
    }
    return documents.withheld;
  } finally {
    documents.close();
    auditor.close();
  }
}

async function addDocuments(db: Db, { seq, event }: SignedEntry, documents: Documents): Promise<void> {
  for (const digest of documentsOf(event)) {
    if (documents.has(digest)) continue;
    const document = await loadDocument<ExecutionAction>(db, digest).catch((error: Error) => {
      throw error instanceof BrokenRow ? refusal(seq, `names the document ${digest}, which was changed`) : error;
    });
    if (isWithheld(document)) documents.withheld.set(digest, outlineOf(document));
    else documents.add(digest, canonicalJson(document));
  }
}
