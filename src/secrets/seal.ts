import { createHmac, hkdfSync } from "node:crypto";
import type { WorkflowInput } from "../core/action/workflow.ts";
import type { Keyring } from "../core/ledger/signing.ts";
import { findSecretIn } from "./find-secret.ts";

export type Inputs = [name: string, value: string][];

/** Gives what is kept in place of a value. Nobody without the App's key can try guesses against it. */
export type Seal = (value: string) => string;

/** GitHub takes 25. */
const MAX_INPUTS = 100;
export const WITHHELD = "(withheld)";

export function deriveKey({ privateKey }: Pick<Keyring, "privateKey">, purpose: string): Buffer {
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

/** Seals each value that looks like a secret. */
export async function sealSecrets(inputs: Inputs, seal: Seal): Promise<Inputs> {
  if ((await findSecretIn(inputs)) === null) return inputs;
  const sealed: Inputs = [];
  for (const [name, value] of inputs.slice(0, MAX_INPUTS)) {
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
