import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import type { Keyring } from "../core/ledger/signing.ts";
import { deriveKey, type Inputs } from "./seal.ts";

const CIPHER = "aes-256-gcm";
const PURPOSE = "countersign held input";
const ENCRYPTED = /^encrypted:([\w-]{16}):([\w-]{22}):([\w-]*)$/;

/**
 * A run's inputs arrive before the App knows whether the run is any of its business, and no scanner finds every secret.
 * So they wait in the database under the App's key, which is kept outside it.
 */
export function encryptInputs(inputs: Inputs, keyring: Keyring): Inputs {
  const key = deriveKey(keyring, PURPOSE);
  return inputs.map(([name, value]) => {
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, key, nonce);
    const text = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
    return [
      name,
      ["encrypted", ...[nonce, cipher.getAuthTag(), text].map((part) => part.toString("base64url"))].join(":"),
    ];
  });
}

/** Null if the key has been rotated since. Version 0.1.0 stored the values as they were. */
export function decryptInputs(inputs: Inputs, keyring: Keyring): Inputs | null {
  const key = deriveKey(keyring, PURPOSE);
  try {
    return inputs.map(([name, value]) => {
      const [nonce, tag, text] = (ENCRYPTED.exec(value) ?? []).slice(1).map((part) => Buffer.from(part, "base64url"));
      if (!nonce || !tag || !text) return [name, value];
      const cipher = createDecipheriv(CIPHER, key, nonce).setAuthTag(tag);
      return [name, JSON.parse(Buffer.concat([cipher.update(text), cipher.final()]).toString())];
    });
  } catch {
    return null;
  }
}
