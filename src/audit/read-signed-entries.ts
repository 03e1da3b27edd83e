import { UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import type { LedgerEntry } from "../core/ledger/ledger-entry.ts";
import { isSignedBy, type Keyring, keyFromHex, STATEMENTS, sha256 } from "../core/ledger/signing.ts";
import { entryIn, type LedgerRow, readLedger } from "../store/read-ledger.ts";
import type { Db } from "../store/tables.ts";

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
