import { deepStrictEqual } from "node:assert";
import type { KeyObject } from "node:crypto";
import { exportLedger } from "../../src/audit/export-ledger.ts";
import { type Verified, type VerifyOptions, verifyLedger } from "../../src/audit/verify-ledger.ts";
import type { EventOf, LedgerEvent } from "../../src/core/ledger/events.ts";
import type { LedgerEntry } from "../../src/core/ledger/ledger-entry.ts";
import { keyFromHex } from "../../src/core/ledger/signing.ts";
import { openStoreForReading } from "../../src/store/database/open-for-commands.ts";
import { KeyFile } from "../../src/store/ledger/key-file.ts";
import { findRepository } from "../../src/store/repositories.ts";
import { reportOn } from "./report.ts";

type Env = Record<string, string>;

export async function exportOf({ env, repo }: { env: Env; repo: string }): Promise<string> {
  const { db, close } = await openStoreForReading(env.DATABASE_URL as string);
  try {
    const key = new KeyFile(env.LEDGER_KEY_PATH as string);
    let text = "";
    for await (const line of exportLedger(db, await findRepository(db, repo), key)) text += line;
    return text;
  } finally {
    await close();
  }
}

export function publicKeyOf({ env }: { env: Env }): KeyObject {
  return keyFromHex(new KeyFile(env.LEDGER_KEY_PATH as string).read().key);
}

export function entriesIn(text: string): (LedgerEntry & { hash: string })[] {
  const lines = text.split("\n").filter((line) => line.startsWith('{"entry":'));
  return lines.map((line) => JSON.parse(line)).map(({ entry, hash }) => ({ ...entry, hash }));
}

export async function eventsOf<T extends LedgerEvent["type"]>(
  world: { env: Env; repo: string },
  type: T,
): Promise<EventOf<T>[]> {
  return entriesIn(await exportOf(world)).flatMap(({ event }) => (event.type === type ? [event as EventOf<T>] : []));
}

export async function verifyText(
  text: string | Buffer,
  options: VerifyOptions,
): Promise<Verified & { notes: string[] }> {
  const notes: string[] = [];
  return { ...(await verifyLedger([Buffer.from(text)], { ...options, note: (note) => notes.push(note) })), notes };
}

/** `verify` has to accept the ledger, and the report has to count what `verify` does. Gives the export. */
export async function auditLedger(world: { env: Env; repo: string }): Promise<string> {
  const text = await exportOf(world);
  const { counts } = await verifyText(text, { key: publicKeyOf(world) });
  const { merged, ran, bypasses, observed, noted } = (await reportOn(world)).totals;
  const ofMerges = entriesIn(text).filter(({ event }) => "withdrawals" in event && event.commit !== null).length;
  deepStrictEqual(
    { merges: merged + ofMerges, runs: ran + counts.withdrawn - ofMerges, bypasses: bypasses + observed, noted },
    { merges: counts.merges, runs: counts.runs, bypasses: counts.bypasses, noted: counts.noted },
  );
  return text;
}

/** Whatever the App did in a story, its record of it has to pass an audit. */
export async function verifyEveryLedger(env: Env): Promise<void> {
  const { db, close } = await openStoreForReading(env.DATABASE_URL as string);
  const chains = await db.selectFrom("ledger").select("repository_id").distinct().execute().finally(close);
  for (const { repository_id: id } of chains) {
    await auditLedger({ env, repo: String(id) }).catch((cause) => {
      throw new Error(`The ledger of repository ${id}: ${cause.message}`, { cause });
    });
  }
}
