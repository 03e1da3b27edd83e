import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";
import { MAX_INPUTS, type WorkflowInput } from "../core/action/workflow.ts";
import type { Keyring } from "../core/ledger/signing.ts";
import { findSecretIn } from "./find-secret.ts";

export type Inputs = [name: string, value: string][];

/** Gives what is kept in place of a value. Nobody without the App's key can try guesses against it. */
export type Seal = (value: string) => string;

/** GitHub takes no more characters in the inputs of one dispatch. */
const MAX_SCANNED = 65_535;
export const UNSCANNED = "(too long)";
export const WITHHELD = "(withheld)";

function deriveKey({ privateKey }: Pick<Keyring, "privateKey">, purpose: string): Buffer {
  return Buffer.from(hkdfSync("sha256", privateKey.export({ type: "pkcs8", format: "der" }), "", purpose, 32));
}

export function sealWith(keyring: Pick<Keyring, "privateKey">): Seal {
  const key = deriveKey(keyring, "countersign sealed input");
  return (value) => (isSealed(value) ? value : `sealed:${createHmac("sha256", key).update(value).digest("hex")}`);
}

export function isSealed(value: string): boolean {
  return /^sealed:[0-9a-f]{64}$/.test(value);
}

export async function holdsSecret(text: string): Promise<boolean> {
  return (await findSecretIn([["", text]])) !== null;
}

/** Seals each value that looks like a secret, and as one those that are too many or too long to be scanned. */
export async function sealSecrets(inputs: Inputs, seal: Seal): Promise<Inputs> {
  if (inputs.length > MAX_INPUTS || inputs.flat().join("").length > MAX_SCANNED)
    return [[UNSCANNED, seal(JSON.stringify(inputs))]];
  const sealed: Inputs = [];
  for (const [name, value] of inputs) {
    if ((await findSecretIn([[name, value]])) === null) sealed.push([name, value]);
    else sealed.push([(await holdsSecret(name)) ? WITHHELD : name, seal(value)]);
  }
  return sealed;
}

/** A default or an option is written in the workflow file for all to read, so it is no secret whatever its name. */
export function unsealOffered(inputs: Inputs, declared: WorkflowInput[], seal: Seal): Inputs {
  return inputs.map(([name, value]) => {
    if (!isSealed(value)) return [name, value];
    const input = declared.find((one) => one.name.toLowerCase() === name.toLowerCase());
    return [name, (input && [input.default, ...input.options].find((offered) => seal(offered) === value)) ?? value];
  });
}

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
    const parts = [nonce, cipher.getAuthTag(), text].map((part) => part.toString("base64url"));
    return [name, `encrypted:${parts.join(":")}`];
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
