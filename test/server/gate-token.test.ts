import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { expect, it, onTestFinished, vi } from "vitest";
import { gateTokenReader } from "../../src/server/gate-route.ts";
import { readSiteSettings } from "../../src/server/settings.ts";
import { mockServer } from "../support/mock-server.ts";

const AUDIENCE = "countersign-1";
const COMMIT = "a".repeat(40);
const RUN = {
  jti: "1",
  repository: "acme/app",
  repository_id: "1",
  run_id: "2",
  run_attempt: "1",
  event_name: "workflow_dispatch",
  sha: COMMIT,
  ref: "refs/heads/main",
  workflow_ref: "acme/app/.github/workflows/deploy.yml@refs/heads/main",
  workflow_sha: COMMIT,
};
const [current, older] = await Promise.all([generateKeyPair("RS256"), generateKeyPair("RS256")]);
const KEYS = {
  keys: [
    { ...(await exportJWK(current.publicKey)), kid: "current" },
    { ...(await exportJWK(older.publicKey)), kid: "older" },
  ],
};

function sign(iss: string): Promise<string> {
  return new SignJWT({ ...RUN, iss, aud: AUDIENCE })
    .setProtectedHeader({ alg: "RS256", kid: "current" })
    .setExpirationTime("5m")
    .sign(current.privateKey);
}

it.each([
  ["an unknown crit header", { alg: "RS256", kid: "current", crit: ["x"], x: 1 }],
  ["a crit header that is no list", { alg: "RS256", kid: "current", crit: "x" }],
  ["an unencoded payload", { alg: "RS256", kid: "current", crit: ["b64"], b64: false }],
  ["no key id, where GitHub has several keys", { alg: "RS256" }],
  ["a key id that is no text", { alg: "RS256", kid: {} }],
  ["another key's id", { alg: "RS256", kid: "older" }],
  ["no algorithm", { alg: "none" }],
  ["a header that is no object", null],
])("refuses a token with %s as the token's fault", async (_fault, header) => {
  const origin = await mockServer(() => ({ body: KEYS }));
  const [, ...rest] = (await sign(`${origin}/_services/token`)).split(".");
  const token = [Buffer.from(JSON.stringify(header)).toString("base64url"), ...rest].join(".");

  expect(await gateTokenReader(origin, AUDIENCE)(token, Date.now())).toEqual({ problem: "GitHub did not sign it" });
});

it.each([
  ["an error", { status: 502 }],
  ["a page of HTML", { body: "<html>" }],
  ["no set of keys", { body: {} }],
  ["nothing", null],
])("does not blame the token when GitHub's keys are answered with %s", async (_fault, answer) => {
  const origin = await mockServer(() => answer);
  const token = await sign(`${origin}/_services/token`);

  await expect(gateTokenReader(origin, AUDIENCE)(token, Date.now())).rejects.toThrow("Cannot get the keys");
});

it.each([
  ["", "https://api.github.com", "https://token.actions.githubusercontent.com"],
  ["acme.ghe.com", "https://api.acme.ghe.com", "https://token.actions.acme.ghe.com"],
  ["API.Acme.ghe.com", "https://api.acme.ghe.com", "https://token.actions.acme.ghe.com"],
  ["ghe.com.example", "https://ghe.com.example/api/v3", "https://ghe.com.example/_services/token"],
])("with GHE_HOST=%s calls %s, and takes tokens from %s alone", async (GHE_HOST, api, issuer) => {
  const fetched = vi.spyOn(globalThis, "fetch").mockImplementation(async () => Response.json(KEYS));
  onTestFinished(() => fetched.mockRestore());
  const { baseUrl } = readSiteSettings({ GHE_HOST });
  const reader = gateTokenReader(baseUrl, AUDIENCE);
  const read = async (iss: string) => reader(await sign(iss), Date.now());

  expect(baseUrl).toBe(api);
  for (const iss of [issuer, `${issuer}/acme`]) expect(await read(iss)).toMatchObject({ run_id: 2 });
  for (const iss of ["https://token.actions.other.ghe.com", `${issuer}.example`, `${issuer}/acme/more`])
    expect(await read(iss)).toEqual({ problem: "its iss claim is not the one expected" });
  expect(fetched.mock.calls.map(([url]) => url)).toEqual([`${issuer}/.well-known/jwks`]);
});
