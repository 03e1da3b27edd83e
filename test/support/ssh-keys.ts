import {
  createHash,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  randomBytes,
  sign,
} from "node:crypto";
import { framed } from "../../src/core/signature/ssh.ts";
import {
  NAMESPACE,
  type Statement,
  type Subject,
  statementText,
  writeSigned,
} from "../../src/core/signature/statement.ts";

type KeyType = "ssh-ed25519" | "sk-ssh-ed25519@openssh.com" | "sk-ecdsa-sha2-nistp256@openssh.com";

export interface MadeKey {
  /** As a policy lists it. */
  line: string;
  sign(message: string, options?: { touched?: boolean; namespace?: string }): string;
}

const hash = (name: string, data: string | Buffer): Buffer => createHash(name).update(data).digest();
const fields = (...values: (string | Buffer)[]): Buffer => Buffer.concat(values.map(framed));

/** A key that signs in memory. For a security key no device is involved: the signature is made as one would make it. */
export function makeKey(type: KeyType = "ssh-ed25519", seed: string | Buffer = randomBytes(32)): MadeKey {
  const [ecdsa, security] = [type.includes("ecdsa"), type.startsWith("sk-")];
  const pair = ecdsa ? generateKeyPairSync("ec", { namedCurve: "P-256" }) : ed25519From(seed);
  const point = pair.publicKey.export({ format: "der", type: "spki" }).subarray(ecdsa ? -65 : -32);
  const blob = fields(type, ...(ecdsa ? ["nistp256"] : []), point, ...(security ? ["ssh:"] : []));
  return {
    line: `${type} ${blob.toString("base64")}`,
    sign(message, { touched = true, namespace = NAMESPACE } = {}) {
      const data = Buffer.concat([Buffer.from("SSHSIG"), fields(namespace, "", "sha512", hash("sha512", message))]);
      const state = Buffer.from(security ? [touched ? 1 : 0, 0, 0, 0, 7] : []);
      const signed = security ? Buffer.concat([hash("sha256", "ssh:"), state, hash("sha256", data)]) : data;
      const raw = ecdsa ? signEcdsa(signed, pair.privateKey) : sign(null, signed, pair.privateKey);
      const body = fields(blob, namespace, "", "sha512", Buffer.concat([fields(type, raw), state]));
      return Buffer.concat([Buffer.from("SSHSIG\0\0\0\x01"), body]).toString("base64");
    },
  };
}

/** The same seed gives the same key, and so the same signatures. */
function ed25519From(seed: string | Buffer): { privateKey: KeyObject; publicKey: KeyObject } {
  const key = Buffer.concat([Buffer.from("302e020100300506032b657004220420", "hex"), hash("sha256", seed)]);
  const privateKey = createPrivateKey({ key, format: "der", type: "pkcs8" });
  return { privateKey, publicKey: createPublicKey(privateKey) };
}

function signEcdsa(data: Buffer, key: KeyObject): Buffer {
  const both = sign("sha256", data, { key, dsaEncoding: "ieee-p1363" });
  return fields(...[both.subarray(0, 32), both.subarray(32)].map((half) => Buffer.concat([Buffer.of(0), half])));
}

/** The comment that `countersign approve` would post at the time `now`, in milliseconds. */
export function signedComment(
  key: MadeKey,
  subject: Subject,
  commands: string[],
  now: number,
  nonce = randomBytes(16).toString("hex"),
): string {
  const statement: Statement = {
    ...subject,
    nonce,
    time: Math.floor(now / 1000),
    commands,
  };
  return writeSigned(statement, key.sign(statementText(statement)));
}
