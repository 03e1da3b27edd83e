import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { awaitGrant } from "../../action/await-grant.js";
import { tempFolder } from "../cli/temp-folder.ts";
import { type MockAnswer, mockServer } from "../support/mock-server.ts";
import { runAction } from "./run-action.ts";

const DIGEST = "ab".repeat(32);
const GRANTED = { body: { status: "granted", message: "Approved.", digest: DIGEST } };
const WAITING = { body: { status: "waiting", message: "Needs approval.", lines: ["/approve abababababababab@1"] } };

/** A runner's issuer and an App that gives these answers in turn. */
async function stage(answers: (MockAnswer | null)[], audience = "countersign-1") {
  const seen = { audiences: [] as unknown[], tokens: [] as unknown[], bodies: [] as unknown[] };
  const origin = await mockServer(({ url = "", method, headers }, body) => {
    if (url.startsWith("/issuer")) {
      return { body: { value: `token-${seen.audiences.push(new URLSearchParams(url).get("audience"))}` } };
    }
    if (url !== "/base/api/gate") return { status: 404 };
    if (method === "GET") return { body: { audience } };
    seen.tokens.push(headers.authorization);
    return answers[seen.bodies.push(JSON.parse(body)) - 1] ?? null;
  });
  const folder = tempFolder();
  writeFileSync(join(folder, "event"), JSON.stringify({ inputs: { target: "prod" } }));
  writeFileSync(join(folder, "output"), "");
  const job = {
    GITHUB_EVENT_NAME: "workflow_dispatch",
    GITHUB_EVENT_PATH: join(folder, "event"),
    GITHUB_OUTPUT: join(folder, "output"),
    ACTIONS_ID_TOKEN_REQUEST_URL: `${origin}/issuer?api-version=2.0`,
    ACTIONS_ID_TOKEN_REQUEST_TOKEN: "request-token",
  };
  const run = (inputs = {}, env = {}) =>
    runAction({ ...job, ...env }, { "countersign-url": `${origin}/base/`, ...inputs }).finished;
  return { seen, run, output: () => readFileSync(job.GITHUB_OUTPUT, "utf8") };
}

it("waits through whatever is neither a yes nor a no, with a new token each time", async () => {
  const doubts = [{ ...GRANTED, status: 500 }, { status: 429 }, null, { body: "<html>" }, { status: 403, body: "no" }];
  const { seen, run, output } = await stage([...doubts, WAITING, GRANTED]);
  const { status, stdout } = await run();
  expect(status).toBe(0);
  expect(stdout).toContain("\n/approve abababababababab@1\n");
  expect(new Set(seen.tokens).size).toBe(7);
  expect(new Set(seen.audiences)).toEqual(new Set(["countersign-1"]));
  expect(seen.bodies[0]).toEqual({ inputs: { target: "prod" }, wait: 1800 });
  expect(output()).toBe(`digest=${DIGEST}\n`);
});

it("with no time to wait, stays for the lines and fails with them", async () => {
  const { run, output } = await stage([{ body: { status: "waiting", message: "Reading." } }, WAITING]);
  const { status, stdout } = await run({ "wait-minutes": "0" });
  expect(status).toBe(1);
  expect(stdout).toMatch(/^::error title=Countersign::.*%0A\/approve abababababababab@1$/m);
  expect(output()).toBe("");
});

it("fails on a refusal", async () => {
  const { run } = await stage([{ status: 401, body: { status: "refused", message: "100% expired" } }]);
  expect(await run()).toMatchObject({ status: 1, stdout: "::error title=Countersign::100%25 expired\n" });
});

it("lets no text from the server be a workflow command or an output", async () => {
  const message = "::add-mask::a\n  ::error::b\r::warning::c ##[error]d\n\u0085:::::e";
  const { run, output } = await stage([
    { body: { status: "waiting", message, lines: [message], url: message } },
    { body: { status: "granted", message, digest: `${DIGEST}\nother=1` } },
  ]);
  const { status, stdout } = await run();
  expect(status).toBe(0);
  expect(stdout).toContain("add-mask");
  expect(stdout).not.toMatch(/^\s*::|##\[|[\r\u0085]/m);
  expect(output()).toBe("");
});

it("mints no token for another audience", async () => {
  const { run, seen } = await stage([GRANTED], "cloud-account");
  expect(await run()).toMatchObject({ status: 1, stdout: expect.stringContaining("not meant for Countersign") });
  expect(seen.audiences).toEqual([]);
});

it.each([
  [{ "countersign-url": "" }, {}, "not set to a URL"],
  [{ "wait-minutes": "-1" }, {}, "Give a number of minutes"],
  [{}, { GITHUB_EVENT_NAME: "push" }, "this run's event is push"],
  [{}, { ACTIONS_ID_TOKEN_REQUEST_URL: "" }, "id-token: write"],
])("names the fix for %j %j", async (inputs, env, fix) => {
  const { run, seen } = await stage([GRANTED]);
  expect(await run(inputs, env)).toMatchObject({ status: 1, stdout: expect.stringContaining(fix) });
  expect(seen.tokens).toEqual([]);
});

it.each([
  [0, "unknown", 60],
  [0, "waiting", 60],
  [600, "unknown", 600],
] as const)("given %i s and only %s answers with no lines, gives up after %i s", async (wait, status, seconds) => {
  let now = 0;
  const waited = awaitGrant(wait, {
    ask: async () => ({ status, message: "Nothing yet.", lines: [] }),
    say: () => {},
    now: () => now,
    sleep: async (milliseconds: number) => {
      now += milliseconds;
    },
  });
  await expect(waited).rejects.toThrow("The time is up, and the gate stays shut. Nothing yet.");
  expect(Math.floor(now / 10_000) * 10).toBe(seconds);
});
