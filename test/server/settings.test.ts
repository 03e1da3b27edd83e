import { generateKeyPairSync } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { UserError } from "../../src/core/errors.ts";
import { hasCredentials, readSettings } from "../../src/server/settings.ts";

const pem = generateKeyPairSync("rsa", { modulusLength: 2048 })
  .privateKey.export({ type: "pkcs1", format: "pem" })
  .toString();
const ed25519 = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();
const valid = { APP_ID: "42", PRIVATE_KEY: pem, WEBHOOK_SECRET: "s3cret" };
const folder = mkdtempSync(join(tmpdir(), "countersign-settings-"));
afterAll(() => rmSync(folder, { recursive: true }));

describe("readSettings", () => {
  it("needs only the three credentials, and takes a blank variable for an unset one", () => {
    expect(readSettings({ ...valid, PORT: "", WEBHOOK_PROXY_URL: " " })).toEqual({
      appId: 42,
      privateKey: pem,
      webhookSecret: "s3cret",
      webhookPath: "/api/github/webhooks",
      host: "localhost",
      port: 3000,
      baseUrl: "https://api.github.com",
      databaseUrl: "sqlite:data/countersign.db",
      sweepInterval: 900_000,
      pacing: true,
      lease: 30_000,
      log: { level: "info", format: "pretty", levelInString: false, messageKey: "msg" },
    });
  });

  it("reads Probot's variables", () => {
    const settings = readSettings({
      ...valid,
      PORT: "0",
      HOST: "::1",
      GHE_HOST: "127.0.0.1:8080",
      GHE_PROTOCOL: "http",
      WEBHOOK_PATH: "/hook",
      WEBHOOK_PROXY_URL: "https://relay.example/abc",
      DATABASE_URL: "sqlite:/data/x.db",
      NODE_ENV: "production",
      LOG_LEVEL: "debug",
      LOG_LEVEL_IN_STRING: "true",
      LOG_MESSAGE_KEY: "message",
    });
    expect(settings).toMatchObject({
      port: 0,
      host: "::1",
      baseUrl: "http://127.0.0.1:8080/api/v3",
      webhookPath: "/hook",
      webhookProxyUrl: "https://relay.example/abc",
      databaseUrl: "sqlite:/data/x.db",
      log: { level: "debug", format: "json", levelInString: true, messageKey: "message" },
    });
  });

  it("takes the key in base64, with escaped newlines, or from a file", () => {
    const path = join(folder, "app.pem");
    writeFileSync(path, pem);
    for (const key of [
      { PRIVATE_KEY: Buffer.from(pem).toString("base64") },
      { PRIVATE_KEY: pem.replaceAll("\n", "\\n") },
      { PRIVATE_KEY: "", PRIVATE_KEY_PATH: path },
    ]) {
      expect(readSettings({ ...valid, ...key }).privateKey).toBe(pem);
    }
  });

  it.each([
    ["no secret", { WEBHOOK_SECRET: undefined }, /WEBHOOK_SECRET is missing.*openssl rand/],
    ["a blank secret", { WEBHOOK_SECRET: "  " }, /WEBHOOK_SECRET is missing or blank/],
    ["the default secret", { WEBHOOK_SECRET: "development" }, /WEBHOOK_SECRET is Probot's default/],
    ["a key without an id", { APP_ID: undefined }, /APP_ID is not set/],
    ["a client id", { APP_ID: "Iv1.abc" }, /APP_ID must be the numeric App ID/],
    ["an id without a key", { PRIVATE_KEY: undefined }, /neither PRIVATE_KEY nor PRIVATE_KEY_PATH/],
    ["text that is no key", { PRIVATE_KEY: "hello there" }, /PRIVATE_KEY gives no usable private key/],
    ["a damaged key", { PRIVATE_KEY: pem.replace(/\n.*\n.*\n/, "\n") }, /no usable private key/],
    ["a key that is not RSA", { PRIVATE_KEY: ed25519 }, /GitHub needs RSA/],
    ["a missing key file", { PRIVATE_KEY: "", PRIVATE_KEY_PATH: join(folder, "gone") }, /PRIVATE_KEY_PATH.*gone/],
    ["a port out of range", { PORT: "70000" }, /PORT must be a number/],
    ["a port that is no number", { PORT: "http" }, /PORT must be a number/],
    ["a URL as the host", { GHE_HOST: "https://github.example.com" }, /GHE_HOST must be a host name/],
    ["a relative webhook path", { WEBHOOK_PATH: "hook" }, /WEBHOOK_PATH must be a path/],
    ["a proxy that is no URL", { WEBHOOK_PROXY_URL: "abc123" }, /WEBHOOK_PROXY_URL must be the URL/],
    ["two mistakes at once", { LOG_LEVEL: "loud", APP_ID: "x" }, /LOG_LEVEL must be.*\nAPP_ID must be/],
  ])("refuses %s", (_name, change, message) => {
    const read = () => readSettings({ ...valid, ...change });
    expect(read).toThrow(UserError);
    expect(read).toThrow(message);
  });
});

it("counts half of the credentials as credentials, and an empty template as none", () => {
  expect(hasCredentials({ APP_ID: "1" })).toBe(true);
  expect(hasCredentials({ WEBHOOK_SECRET: "s3cret" })).toBe(true);
  expect(hasCredentials({ PRIVATE_KEY_PATH: "app.pem" })).toBe(true);
  expect(hasCredentials({ APP_ID: "", PRIVATE_KEY: "", WEBHOOK_SECRET: "" })).toBe(false);
});
