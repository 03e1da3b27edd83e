import type { ExecutionAction } from "../core/action/action.ts";
import { isWithheld, type Outline, outlineOf } from "../core/action/withheld.ts";
import { canonicalJson } from "../core/digest.ts";
import { BrokenRow, UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import type { LedgerEntry } from "../core/ledger/ledger-entry.ts";
import { documentsOf, redactionsOf } from "../core/ledger/ledger-entry.ts";
import type { Keyring } from "../core/ledger/signing.ts";
import { isSignedBy, keyFromHex, STATEMENTS, sha256 } from "../core/ledger/signing.ts";
import type { Contract } from "../core/policy/contract.ts";
import { loadDocument } from "../store/ledger/documents.ts";
import { entryIn, type LedgerRow, readLedger } from "../store/ledger/ledger.ts";
import type { Db } from "../store/tables.ts";
import { Auditor } from "./auditor.ts";
import { checkCarryOver } from "./check-carry-over.ts";
import { Documents } from "./documents.ts";
import { Flaw } from "./flaw.ts";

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

export type SignedEntry = LedgerEntry & { hash: Digest };

/**
 * The entries about one subject, each checked, so that nothing is signed again on the database's word. The chain is
 * read from the first of them to the last, since one that was deleted leaves the others' signatures valid.
 */
export async function readSignedEntries(db: Db, subject: string, { succession }: Keyring): Promise<SignedEntry[]> {
  const keys = new Map(succession.map(({ key }) => [key, keyFromHex(key)]));
  const repository = Number.parseInt(subject, 10);
  const open = (row: LedgerRow): SignedEntry => {
    const { seq, body, signer, signature } = row;
    const [key, hash] = [keys.get(signer), sha256(body)];
    if (!key || !isSignedBy(key, STATEMENTS.entry(repository, seq, hash), signature))
      throw refusal(seq, "is not as the App signed it");
    return { ...entryIn(row), hash };
  };
  let [first, last] = [0, 0];
  for await (const { seq } of readLedger(db, { subject })) [first, last] = [first || seq, seq];

  const entries: SignedEntry[] = [];
  let previous: SignedEntry | undefined;
  for await (const row of readLedger(db, { repository }, last, first)) {
    const entry = open(row);
    if (previous && entry.prev !== previous.hash) throw refusal(entry.seq - 1, "is missing or was replaced");
    previous = entry;
    if (entry.proposal === subject) entries.push(entry);
  }
  return entries;
}

export function refusal(seq: number, flaw: string): UserError {
  return new UserError(`Entry ${seq} in the database ${flaw}. Export the ledger and run \`countersign verify\`.`);
}
