import type { Digest } from "../core/ids.ts";
import type { LedgerEntry } from "../core/ledger-entry.ts";
import { isSignedBy, type Keyring, keyFromHex, STATEMENTS, sha256 } from "../core/signing.ts";
import { UserError } from "../core/user-error.ts";
import { readLedger } from "../store/read-ledger.ts";
import type { Db } from "../store/tables.ts";

export type SignedEntry = LedgerEntry & { hash: Digest };

/** The entries about one subject, each checked, so that nothing is signed again on the database's word. */
export async function readSignedEntries(db: Db, subject: string, { succession }: Keyring): Promise<SignedEntry[]> {
  const keys = new Map(succession.map(({ key }) => [key, keyFromHex(key)]));
  const repository = Number.parseInt(subject, 10);
  const entries: SignedEntry[] = [];
  for await (const { seq, body, signer, signature } of readLedger(db, { subject })) {
    const [key, hash] = [keys.get(signer), sha256(body)];
    const entry = key && isSignedBy(key, STATEMENTS.entry(repository, seq, hash), signature) && JSON.parse(body);
    if (!entry || entry.proposal !== subject) {
      throw new UserError(
        `Entry ${seq} in the database is not as the App signed it. Export the ledger and run \`countersign verify\`.`,
      );
    }
    entries.push({ ...entry, hash });
  }
  return entries;
}
