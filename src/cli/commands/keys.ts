import { UserError } from "../../core/errors.ts";
import { keyFromHex } from "../../core/ledger/signing.ts";
import { type KeyFile, keyFileOf } from "../../store/ledger/key-file.ts";
import { readSigners } from "../../store/ledger/ledger.ts";
import { existingKey, ledgerSettings, withDatabase } from "../database.ts";

export function showKey(): void {
  printKey(existingKey());
}

export async function rotateKey({ lost }: { lost?: boolean }): Promise<void> {
  return lost ? replaceLostKey() : rotate();
}

function rotate(): void {
  const key = existingKey();
  key.rotate();
  printKey(key);
  console.error(
    `The key in ${key.path} is new, and a server that reads this file signs with it from now on. Back it up.\n` +
      "The old public key still verifies new exports. New receipts need this one.",
  );
}

async function replaceLostKey(): Promise<void> {
  const settings = ledgerSettings();
  const key = keyFileOf(settings);
  if (key.exists()) throw new UserError(`${key.path} exists. Leave out --lost, or move it away if it is of no use.`);
  const lost = await withDatabase(settings.databaseUrl, readSigners);
  key.create(lost);
  printKey(key);
  console.error(`${key.path} holds a new key, which vouches for what these signed:`);
  for (const one of lost) console.error(toPem(one).trim());
  console.error("Check that each is a key that the App had. Verifiers now need the new public key.");
}

function printKey(key: KeyFile): void {
  process.stdout.write(toPem(key.read().key));
}

function toPem(hex: string): string {
  return keyFromHex(hex).export({ type: "spki", format: "pem" }).toString();
}
