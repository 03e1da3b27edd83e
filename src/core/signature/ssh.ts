/** OpenSSH's public keys and signatures (PROTOCOL.sshsig, PROTOCOL.u2f). This reads their framing, and Node verifies. */
import { createHash, createPublicKey, type JsonWebKey, type KeyObject, verify } from "node:crypto";

const MAGIC = Buffer.from("SSHSIG");
const RSA_BITS = { min: 2048, max: 16_384 };
const RSA_HASHES = new Map([
  ["rsa-sha2-256", "sha256"],
  ["rsa-sha2-512", "sha512"],
]);
const CURVES = new Map([
  ["nistp256", { crv: "P-256", size: 32, hash: "sha256" }],
  ["nistp384", { crv: "P-384", size: 48, hash: "sha384" }],
  ["nistp521", { crv: "P-521", size: 66, hash: "sha512" }],
]);
const KEY_TYPE =
  /^(?:ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp(?:256|384|521)|sk-(?:ssh-ed25519|ecdsa-sha2-nistp256)@openssh\.com)$/;
const USER_PRESENT = 1;

/** Something is wrong with the bytes that are being read. */
class Unreadable extends Error {}

class Fields {
  constructor(private rest: Buffer) {}

  take(length: number): Buffer {
    if (length > this.rest.length) throw new Unreadable("it is cut short");
    const taken = this.rest.subarray(0, length);
    this.rest = this.rest.subarray(length);
    return taken;
  }

  bytes(): Buffer {
    return this.take(this.take(4).readUInt32BE());
  }

  text(): string {
    return this.bytes().toString("latin1");
  }

  /** A positive integer, without its leading zeros. */
  integer(): Buffer {
    const bytes = this.bytes();
    return bytes.subarray(Math.max(0, bytes.findIndex(Boolean)));
  }

  end(): void {
    if (this.rest.length > 0) throw new Unreadable("it has bytes left over");
  }
}

interface PublicKey {
  type: string;
  object: KeyObject;
  /** For ECDSA. */
  curve?: { size: number; hash: string };
  /** For a security key. */
  application?: Buffer;
}

function readKey(blob: Buffer): PublicKey {
  const fields = new Fields(blob);
  const type = fields.text();
  if (!KEY_TYPE.test(type))
    throw new Unreadable("it has to be Ed25519, ECDSA, RSA or a security key, and no certificate");
  const curve = type.includes("ecdsa") ? CURVES.get(/nistp\d+/.exec(type)?.[0] ?? "") : undefined;
  const encoded = (bytes: Buffer): string => bytes.toString("base64url");
  let key: JsonWebKey;
  if (curve) {
    const [named, point] = [CURVES.get(fields.text()), fields.bytes()];
    if (named !== curve || point[0] !== 4 || point.length !== 1 + 2 * curve.size)
      throw new Unreadable("it is no point of its curve");
    const [x, y] = [point.subarray(1, 1 + curve.size), point.subarray(1 + curve.size)].map(encoded);
    key = { kty: "EC", crv: curve.crv, x, y };
  } else if (type === "ssh-rsa") key = { kty: "RSA", e: encoded(fields.integer()), n: encoded(fields.integer()) };
  else key = { kty: "OKP", crv: "Ed25519", x: encoded(fields.bytes()) };
  const application = type.startsWith("sk-") ? fields.bytes() : undefined;
  fields.end();
  const object = importKey(key);
  const { modulusLength: bits = RSA_BITS.min, publicExponent = 3n } = object.asymmetricKeyDetails ?? {};
  if (bits < RSA_BITS.min || bits > RSA_BITS.max || publicExponent < 3n)
    throw new Unreadable(`an RSA key has ${RSA_BITS.min} to ${RSA_BITS.max} bits, and an exponent of 3 or more`);
  return { type, object, curve, application };
}

function importKey(key: JsonWebKey): KeyObject {
  try {
    return createPublicKey({ key, format: "jwk" });
  } catch {
    throw new Unreadable("its numbers make no key");
  }
}

function unlessUnreadable<T>(read: () => T): T | { problem: string } {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unreadable) return { problem: error.message };
    throw error;
  }
}

/** A line of a `.pub` file as `TYPE BASE64`, without its comment, or what is wrong with it. */
export function parsePublicKey(line: string): { key: string } | { problem: string } {
  if (line.includes("PRIVATE KEY")) return { problem: "this is a private key; give the line of its .pub file" };
  const [, type, encoded = ""] = /^\s*(\S+)\s+([A-Za-z0-9+/]+={0,2})(?:\s|$)/.exec(line) ?? [];
  if (!type) return { problem: 'expected the line of a .pub file, such as "ssh-ed25519 AAAA…"' };
  return unlessUnreadable(() => {
    const blob = Buffer.from(encoded, "base64");
    if (readKey(blob).type !== type) throw new Unreadable("it starts with another type than it holds");
    return { key: `${type} ${blob.toString("base64")}` };
  });
}

/** As `ssh-keygen -l` prints it. */
export function fingerprint(key: string): string {
  const blob = Buffer.from(key.split(" ")[1] ?? "", "base64");
  return `SHA256:${hash("sha256", blob).toString("base64").replace(/=+$/, "")}`;
}

/** What `ssh-keygen -Y sign` writes, as one word of base64. */
export function unarmor(armored: string): string {
  return armored.replace(/-----(?:BEGIN|END) SSH SIGNATURE-----|\s/g, "");
}

/** One word of base64 as `ssh-keygen -Y verify` reads it. */
export function armor(signature: string): string {
  const lines = Buffer.from(signature, "base64")
    .toString("base64")
    .replace(/.{1,70}/g, "$&\n");
  return `-----BEGIN SSH SIGNATURE-----\n${lines}-----END SSH SIGNATURE-----\n`;
}

/** The key that a signature says it was made with, as `parsePublicKey` gives it. Nothing is verified. */
export function keyNamedIn(signature: string): string | null {
  const named = unlessUnreadable(() => {
    const blob = new Fields(Buffer.from(signature, "base64").subarray(MAGIC.length + 4)).bytes();
    return `${new Fields(blob).text()} ${blob.toString("base64")}`;
  });
  return typeof named === "string" ? named : null;
}

export const SSH_FAULTS = ["unreadable", "namespace", "algorithm", "unknown-key", "forged", "untouched"] as const;
export type SshFault = (typeof SSH_FAULTS)[number];

/** Which of `keys`, each as `parsePublicKey` gives it, made this signature of the message. */
export function verifySsh(
  message: string,
  signature: string,
  namespace: string,
  keys: readonly string[],
): { key: string } | { fault: SshFault } {
  const result = unlessUnreadable((): { key: string } | { fault: SshFault } => {
    const fields = new Fields(Buffer.from(signature, "base64"));
    if (!fields.take(6).equals(MAGIC) || fields.take(4).readUInt32BE() !== 1) return { fault: "unreadable" };
    const [blob, space, , hashName, made] = [
      fields.bytes(),
      fields.text(),
      fields.bytes(),
      fields.text(),
      fields.bytes(),
    ];
    fields.end();
    const key = keys.find((one) => one.split(" ")[1] === blob.toString("base64"));
    if (!key) return { fault: "unknown-key" };
    if (space !== namespace) return { fault: "namespace" };
    if (hashName !== "sha256" && hashName !== "sha512") return { fault: "algorithm" };
    const signed = [namespace, "", hashName, hash(hashName, Buffer.from(message))].map(framed);
    const fault = faultOf(readKey(blob), Buffer.concat([MAGIC, ...signed]), new Fields(made));
    return fault ? { fault } : { key };
  });
  return "problem" in result ? { fault: "unreadable" } : result;
}

function faultOf({ type, object, curve, application }: PublicKey, data: Buffer, fields: Fields): SshFault | null {
  const [algorithm, bytes] = [fields.text(), fields.bytes()];
  const flagsAndCounter = fields.take(application ? 5 : 0);
  fields.end();
  if (type === "ssh-rsa" ? !RSA_HASHES.has(algorithm) : algorithm !== type) return "algorithm";
  let signature = bytes;
  if (curve) {
    const pair = new Fields(bytes);
    signature = Buffer.concat([padded(pair.integer(), curve.size), padded(pair.integer(), curve.size)]);
    pair.end();
  }
  const signed = application
    ? Buffer.concat([hash("sha256", application), flagsAndCounter, hash("sha256", data)])
    : data;
  const key = { key: object, dsaEncoding: "ieee-p1363" } as const;
  if (!verify(curve?.hash ?? RSA_HASHES.get(algorithm), signed, key, signature)) return "forged";
  return application && !(flagsAndCounter.readUInt8() & USER_PRESENT) ? "untouched" : null;
}

function padded(integer: Buffer, size: number): Buffer {
  if (integer.length > size) throw new Unreadable("a number is too long");
  return Buffer.concat([Buffer.alloc(size - integer.length), integer]);
}

/** A string of the SSH wire format: its length, then its bytes. */
export function framed(value: string | Buffer): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(Buffer.byteLength(value));
  return Buffer.concat([length, Buffer.from(value)]);
}

function hash(name: string, bytes: Buffer): Buffer {
  return createHash(name).update(bytes).digest();
}
