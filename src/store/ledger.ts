import { UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import type { LedgerEvent } from "../core/ledger/events.ts";
import { entryText, FIRST_PREV } from "../core/ledger/ledger-entry.ts";
import { type Keyring, STATEMENTS, sha256, signWith } from "../core/ledger/signing.ts";
import type { KeyFile } from "./key-file.ts";
import type { Db } from "./tables.ts";

/**
 * Adds entries to the repository's chain. Call it in the transaction that queues their effects. Each entry has a
 * signature of its own, so that appending to a chain that was rewritten in the database does not vouch for it.
 */
export async function appendToLedger(
  db: Db,
  repository: number,
  events: { subject: string; event: LedgerEvent }[],
  now: number,
  key: KeyFile,
): Promise<void> {
  if (events.length === 0) return;
  const head = await db
    .selectFrom("ledger")
    .select(["seq", "hash", "signer"])
    .where("repository_id", "=", repository)
    .orderBy("seq", "desc")
    .limit(1)
    .executeTakeFirst();
  // Read after the head, so that a key never signs after its successor has.
  const keyring = key.read();
  if (head) positionOf(head.signer, keyring);
  let { seq, hash } = head ?? { seq: 0, hash: FIRST_PREV };
  for (const { subject: proposal, event } of events) {
    seq += 1;
    const at = new Date(now).toISOString();
    const body = entryText({ repository, seq, prev: hash as Digest, at, proposal, event });
    hash = sha256(body);
    const signature = signWith(keyring, STATEMENTS.entry(repository, seq, hash));
    await db
      .insertInto("ledger")
      .values({ repository_id: repository, seq, proposal_id: proposal, body, hash, signer: keyring.key, signature })
      .execute();
  }
}

/** Which of the App's keys this is, counting from 0. */
export function positionOf(signer: string, { succession }: Keyring): number {
  const position = succession.findIndex(({ key }) => key === signer);
  if (position >= 0) return position;
  throw new UserError(
    `The ledger in this database is signed with the key ${signer}, which the key file does not list. ` +
      "Set LEDGER_KEY_PATH to this database's own key file, as of its last rotation.",
  );
}
