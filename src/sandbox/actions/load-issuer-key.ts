import { createHash, createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

// Like the App's key, it is slow to make, so sandboxes in one process share it.
let processKey: string | undefined;

/** The key that signs OIDC tokens, and its public half as a JWK. It is made on first use. */
export function loadIssuerKey(dataDir: string): { key: KeyObject; jwk: { kid: string } } {
  const file = join(dataDir, "issuer.pem");
  if (!existsSync(file)) {
    processKey ??= generateKeyPairSync("rsa", { modulusLength: 2048 })
      .privateKey.export({ type: "pkcs8", format: "pem" })
      .toString();
    writeFileSync(file, processKey, { mode: 0o600 });
  }
  const key = createPrivateKey(readFileSync(file));
  const { e, kty, n } = createPublicKey(key).export({ format: "jwk" });
  const kid = createHash("sha256").update(JSON.stringify({ e, kty, n })).digest("base64url");
  const jwk = { kty, n, e, kid, alg: "RS256", use: "sig" };
  return { key, jwk };
}
