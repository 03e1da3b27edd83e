import { createHash, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import type { Digest } from "../ids.ts";

/** One of the keys that an App has had. */
export interface Link {
  /** The 32 bytes of an Ed25519 public key, in hex. */
  key: string;
  /** By the key before it. Null for the first key, and for one that replaced a lost key. */
  endorsement: string | null;
}

export interface Keyring {
  privateKey: KeyObject;
  /** The public half of `privateKey`, which is the last of `succession`. */
  key: string;
  succession: Link[];
}

/** All that the key signs, apart from receipts. No statement of one kind can be read as another. */
export const STATEMENTS = {
  entry: (repository: number, seq: number, hash: string) => statement("entry", repository, seq, hash),
  header: (repository: number, hash: string) => statement("header", repository, hash),
  trailer: (repository: number, hash: string) => statement("trailer", repository, hash),
  successor: (position: number, key: string) => statement("successor", position, key),
};

function statement(kind: string, ...fields: (string | number)[]): Buffer {
  return Buffer.from(["countersign-ledger-v1", kind, ...fields].join(" "));
}

export function signWith({ privateKey }: Pick<Keyring, "privateKey">, message: Buffer): string {
  return sign(null, message, privateKey).toString("hex");
}

export function isSignedBy(key: KeyObject, message: Buffer, signature: string): boolean {
  return verify(null, message, key, Buffer.from(signature, "hex"));
}

export function sha256(bytes: Buffer | string): Digest {
  return createHash("sha256").update(bytes).digest("hex") as Digest;
}

/** The public half of a private or public key. */
export function keyToHex(key: KeyObject): string {
  return Buffer.from(key.export({ format: "jwk" }).x as string, "base64url").toString("hex");
}

export function keyFromHex(key: string): KeyObject {
  const x = Buffer.from(key, "hex").toString("base64url");
  return createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" });
}
