import { generateKeyPairSync, sign } from "node:crypto";
import { APP } from "../../../src/sandbox/accounts.ts";

const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
let latest = { jwt: "", expiresAt: "", renewAt: 0 };

export const credentials = {
  privateKey: privateKey.export({ type: "pkcs1", format: "pem" }).toString(),
  webhookSecret: "simulated",
  tokenSecret: "simulated",

  /** Octokit would sign on the thread pool, whose timing no seed decides. */
  async createJwt(): Promise<{ jwt: string; expiresAt: string }> {
    const now = Math.floor(Date.now() / 1000);
    if (now >= latest.renewAt) {
      const parts = [
        { alg: "RS256", typ: "JWT" },
        { iss: APP.id, iat: now - 30, exp: now + 570 },
      ];
      const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
      const jwt = `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
      latest = { jwt, expiresAt: new Date((now + 570) * 1000).toISOString(), renewAt: now + 240 };
    }
    return latest;
  },
};
