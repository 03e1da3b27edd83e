import { execFileSync } from "node:child_process";
import { createReadStream, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { readTarget } from "../../src/client/connect.ts";
import { countersign, createClient, digest, explain, parsePolicy, verifyLedger } from "../../src/index.ts";
import { MAIN } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";

const FIXTURES = join(import.meta.dirname, "../fixtures");

it("loads no server, on import or to authorize a call and read the policy", () => {
  const hook = `export async function resolve(name, context, next) {
    const found = await next(name, context);
    if (/node_modules.(probot|kysely|pg|better-sqlite3|pino|graphql)\\b|dist.(server|store|sandbox|engine|cli)\\b/.test(found.url))
      throw new Error("loaded " + found.url);
    return found;
  }`;
  const script = `(await import("node:module")).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)});
    const library = await import(${JSON.stringify(pathToFileURL(join(MAIN, "../../index.js")))});
    const client = library.createClient({ repo: "a/a", appId: 1, token: "t", env: { GHE_HOST: "127.0.0.1" } });
    const signal = AbortSignal.abort("stopped");
    console.log(await client.authorize({ kind: "tool", name: "a", arguments: {} }, { signal }).catch(String));
    console.log(await client.policy({ signal }).catch(String));
    console.log(await library.countersign({})({}).catch(String));`;
  const printed = execFileSync(process.execPath, ["--input-type=module", "-e", script], { env: {}, stdio: "pipe" });
  expect(String(printed)).toMatch(/^stopped\nstopped\nError: loaded .*probot-app\.js\n$/);
});

it("still exports the Probot app", async () => {
  const heard: string[] = [];
  await countersign({ store: async () => {} })({ on: (events: string[]) => heard.push(...events) });
  expect(heard).toContain("issue_comment");
});

it("digests a call as the protocol does", () => {
  expect(digest({ kind: "tool", name: "a", arguments: { b: 1, a: undefined } })).toBe(
    // printf '{"arguments":{"b":1},"kind":"tool","name":"a","v":1}' | sha256sum
    "be90db47323b880c2d357f96702c786591c4a8da8e4607a20a182bbbfd0f469b",
  );
});

it.each(
  [new Map([[1, 2]]), Number.NaN, new Date(0), 1n, [undefined], () => {}, { toJSON: () => 1 }].map((one) => [one]),
)("refuses the argument %s, which the approver would see as something else", async (value) => {
  const asking = createClient({ env: {} }).authorize({ kind: "tool", name: "a", arguments: { value } });
  await expect(asking).rejects.toMatchObject({ name: "UserError", message: expect.stringContaining("not plain JSON") });
});

it("explains a list of changed paths", () => {
  const text = "criteria: [{ id: docs, paths: [docs] }]";
  const pull = (...changes) => explain(text, { kind: "pull_request", changes });
  expect(pull("docs/é.md", { path: ".github/workflows/ci.yml", kind: "add" })).toMatchObject({
    class: "critical",
    outcome: "action_required",
    changes: [
      { path: ".github/workflows/ci.yml", class: "critical", criterion: null },
      { path: "docs/é.md", criterion: expect.stringContaining("docs") },
    ],
  });
  expect(() => pull("./docs/a.md")).toThrow("no path from the repository's root");
  expect(() => explain(text, ["docs/a.md"] as never)).toThrow("`kind`");
});

it("explains a call by a policy's text, which no caller can change for the next", () => {
  const text =
    'calls: [{ id: force, commands: ["git push --force"], deny: true }, { id: r, tools: [db.select], approvals: 0 }]';
  parsePolicy(text).calls?.splice(0);
  expect(explain(text, { kind: "tool", name: "db.select" }).outcome).toBe("success");
  expect(explain(parsePolicy(text), { kind: "command", argv: ["bash", "-c", "ls; git push --force"] })).toMatchObject({
    outcome: "failure",
    matches: [{ id: "force" }],
  });
  expect(() => parsePolicy("\nmode: off")).toThrow(/countersign\.yml:2:1/);
});

it("verifies a ledger from a stream or a text", async () => {
  const [file, key] = [
    join(FIXTURES, "ledger-v1/ledger.jsonl"),
    readFileSync(join(FIXTURES, "ledger-v1/key.pub"), "utf8"),
  ];
  const text = readFileSync(file, "utf8");
  const { entries } = await verifyLedger(createReadStream(file), { key });
  expect(entries).toBe(text.match(/^\{"entry"/gm)?.length);
  await expect(verifyLedger(text.replace('"seq":2', '"seq":3'), { key })).rejects.toThrow("Refused at entry 2");
  await expect(verifyLedger(text, { key: "x" })).rejects.toThrow("gives no Ed25519 public key");
});

/** A folder with a `gh` that prints its name and its arguments as the token. */
function withGh(folder: string, name: string): string {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "gh"), `#!/bin/sh\necho ${name} "$@"\n`, { mode: 0o755 });
  return folder;
}

it("asks the user's own gh for the API's host, and none in the work tree or the current folder", async () => {
  const [clone, plain, own] = [tempFolder(), tempFolder(), withGh(tempFolder(), "own")];
  mkdirSync(join(clone, ".git"));
  const [inClone, below] = [withGh(join(clone, "bin"), "clone"), withGh(join(clone, "below"), "below")];
  const token = async (cwd: string, folders: string[], env = {}) =>
    (await readTarget({ repo: "a/a", appId: 1 }, { PATH: folders.join(delimiter), ...env }, cwd)).token;
  expect(await token(below, [".", "", inClone, below, own])).toBe("own auth token --hostname github.com");
  const near = [withGh(plain, "here"), withGh(join(plain, "node_modules/.bin"), "npx"), own];
  expect(await token(plain, near, { GHE_HOST: "api.acme.ghe.com" })).toBe("own auth token --hostname acme.ghe.com");
  expect(await token(plain, [own], { GITHUB_TOKEN: "set" })).toBe("set");
  await expect(token(below, [inClone])).rejects.toThrow("gh auth login --hostname github.com");
  await expect(token(plain, [own], { GITHUB_API_URL: "http://api.github.com" })).rejects.toThrow("no GitHub token");
});

it("takes GH_ENTERPRISE_TOKEN for an Enterprise Server alone, and after GH_TOKEN", async () => {
  const token = async (env: object) =>
    (await readTarget({ repo: "a/a", appId: 1 }, { GH_ENTERPRISE_TOKEN: "server", ...env }, tempFolder())).token;
  expect(await token({ GHE_HOST: "git.example.com" })).toBe("server");
  expect(await token({ GHE_HOST: "git.example.com", GH_TOKEN: "set" })).toBe("set");
  expect(await token({ GHE_HOST: "Git.Example.com:443" })).toBe("server");
  const hosted = ["acme.ghe.com", "www.github.com", "github.com:443", "github.com."].map((GHE_HOST) => ({ GHE_HOST }));
  for (const env of [{}, ...hosted, { GITHUB_API_URL: "https://github.com/api/v3" }])
    await expect(token(env)).rejects.toThrow("no GitHub token");
});
