import { createHmac, createPublicKey, generateKeyPair, type KeyObject, randomBytes, verify } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { APP } from "./accounts.ts";
import { HttpError } from "./http-error.ts";

export interface Credentials {
  privateKey: string;
  webhookSecret: string;
  tokenSecret: string;
}

// An RSA key takes longer to make than the rest of start-up, so sandboxes in one process share it.
let processKey: Promise<string> | undefined;

export async function loadCredentials(dataDir: string): Promise<Credentials> {
  const file = join(dataDir, "credentials.json");
  if (existsSync(file)) return JSON.parse(readFileSync(file, "utf8"));
  processKey ??= promisify(generateKeyPair)("rsa", { modulusLength: 2048 }).then(({ privateKey }) =>
    privateKey.export({ type: "pkcs1", format: "pem" }).toString(),
  );
  const credentials = {
    privateKey: await processKey,
    webhookSecret: randomBytes(20).toString("hex"),
    tokenSecret: randomBytes(20).toString("hex"),
  };
  writeFileSync(file, JSON.stringify(credentials), { mode: 0o600 });
  return credentials;
}

// Tokens age by the real clock: the App's client caches them by it, however far a test moves the sandbox's.
export function mintInstallationToken(
  credentials: Credentials,
  installation: number,
): { token: string; expires: number } {
  const expires = Date.now() + 3_600_000;
  return { token: tokenOf(credentials, `${expires}_${installation}`), expires };
}

/** The installation that a valid token belongs to. */
export function installationOfToken(credentials: Credentials, token: string): number | undefined {
  const [, expires, installation] = token.split("_");
  const valid = Number(expires) > Date.now() && token === tokenOf(credentials, `${expires}_${installation}`);
  return valid ? Number(installation) : undefined;
}

function tokenOf(credentials: Credentials, grant: string): string {
  return `ghs_${grant}_${createHmac("sha256", credentials.tokenSecret).update(grant).digest("hex")}`;
}

const Claims = z.object({ iss: z.union([z.string(), z.number()]), iat: z.number(), exp: z.number() });

// Parsing a key costs many times what checking a signature does.
const publicKeys = new LRUCache<string, KeyObject>({ max: 4, memoMethod: (pem) => createPublicKey(pem) });

export function verifyAppJwt(credentials: Credentials, jwt: string): void {
  const [header, payload = "", signature = ""] = jwt.split(".");
  const signed = Buffer.from(`${header}.${payload}`);
  if (!verify("sha256", signed, publicKeys.memo(credentials.privateKey), Buffer.from(signature, "base64url"))) {
    throw new HttpError(401, "The JSON web token is not signed with the App's key.");
  }
  const claims = Claims.safeParse(JSON.parse(Buffer.from(payload, "base64url").toString())).data;
  if (String(claims?.iss) !== String(APP.id) || !claims) {
    throw new HttpError(401, "The JSON web token does not name the App.");
  }
  const now = Date.now() / 1000;
  if (claims.exp <= now || claims.exp > now + 601 || claims.iat > now + 1) {
    throw new HttpError(401, "The JSON web token must be valid now, and for at most ten minutes.");
  }
}
