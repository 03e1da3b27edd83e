import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { get } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { LocalRepository } from "../git/local-repository.ts";
import { listen } from "../server/listen.ts";
import { runCli } from "./run-cli.ts";
import { tempFolder } from "./temp-folder.ts";

interface Ready {
  api: string;
  repo: string;
  remote: string;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** The agent opens a pull request, and the check that appears carries the digest that the CLI prints. */
async function expectGate({ api, repo, remote }: Ready): Promise<void> {
  const headers = { authorization: "token agent[bot]" };
  const asAgent = ["-c", `http.extraHeader=Authorization: ${headers.authorization}`];
  const clone = new LocalRepository();
  clone.git([...asAgent, "clone", "-q", remote, "."]);
  const blob = clone.git("hash-object -w --stdin", "hello\n");
  clone.git(`update-index --add --cacheinfo 100644,${blob},hello.txt`);
  const head = clone.commit("hello", clone.git("write-tree"), "main");
  clone.git([...asAgent, "push", "-q", "origin", "hello"]);
  const body = JSON.stringify({ title: "Hello", head: "hello", base: "main" });
  expect((await fetch(`${api}/repos/${repo}/pulls`, { method: "POST", headers, body })).status).toBe(201);

  const { stdout } = await runCli(clone.dir, ["digest", "origin/main", "hello"]).finished;
  const checks = async () => (await fetch(`${api}/repos/${repo}/commits/${head}/check-runs`, { headers })).json();
  await expect.poll(checks, { timeout: 60_000 }).toMatchObject({
    check_runs: [{ name: "countersign", conclusion: "action_required", external_id: `${stdout.trim()}@1` }],
  });
}

it("prints one line of JSON when ready, gates a pull request, and leaves nothing behind", async () => {
  const temp = tempFolder();
  const cli = runCli(temp, ["sandbox", "--json"], { TMPDIR: temp, PACING: "on" });
  const ready = JSON.parse(await cli.printed(/^.*\n/));
  expect(ready.env.PACING).toBe("on");
  expect(Object.keys(ready)).toEqual(["api", "web", "repo", "remote", "env"]);
  expect(ready.repo).toBe("acme/app");
  expect(ready.env.DATABASE_URL).toContain(`sqlite:${temp}`);
  const socketPath = parse(readFileSync(join(ready.env.GH_CONFIG_DIR, "config.yml"), "utf8")).http_unix_socket;
  const statusFor = async (host: string): Promise<number> => {
    const headers = { host, authorization: `token ${ready.env.GH_ENTERPRISE_TOKEN}` };
    const [response] = await once(get({ socketPath, path: "/api/v3/user", headers }), "response");
    return response.resume().statusCode;
  };
  expect([await statusFor(ready.env.GH_HOST), await statusFor("elsewhere.invalid")]).toEqual([200, 403]);
  await expectGate(ready);
  expect(await cli.stop("SIGINT")).toMatchObject({ status: 0, stderr: "" });
  expect(readdirSync(temp)).toEqual([]);
});

it("delivers to a separate `serve` that is started with the printed variables", async () => {
  const port = await freePort();
  const sandbox = runCli(tempFolder(), ["sandbox", "--json", "--app-url", `http://127.0.0.1:${port}`]);
  const ready = JSON.parse(await sandbox.printed(/^.*\n/));
  expect(ready.env).toMatchObject({ HOST: "127.0.0.1", PORT: String(port), PACING: "off" });
  const serve = runCli(tempFolder(), ["serve"], ready.env);
  await serve.printed(new RegExp(`:${port}`));
  await expectGate(ready);
  expect((await serve.stop()).status).toBe(0);
});

it("explains itself without --json, and keeps a --data folder", async () => {
  const cwd = tempFolder();
  const cli = runCli(cwd, ["sandbox", "--data", "kept", "--from", LocalRepository.withVectors().dir]);
  await cli.printed(/Ctrl-C/);
  expect((await cli.stop()).stdout).toMatch(/Page +http:\/\/127\.0\.0\.1:\d+/);
  expect(existsSync(join(cwd, "kept/countersign.db"))).toBe(true);
});

it("refuses a --data folder that another sandbox is using, until that one ends", async () => {
  const cwd = tempFolder();
  const args = ["sandbox", "--data", "kept", "--app-url", await listen(() => {})];
  const first = runCli(cwd, args, { TMPDIR: cwd });
  await first.printed(/Ctrl-C/);
  const { status, stderr } = await runCli(cwd, args).finished;
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining("Another sandbox is using") });
  await first.stop("SIGKILL");
  await runCli(cwd, args).printed(/Ctrl-C/);
});

it("refuses bad options and a busy port without a stack", async () => {
  const busy = new URL(await listen(() => {})).port;
  for (const [option, value, message] of [
    ["--port", "http", "0 to 65535"],
    ["--port", busy, "--port"],
    ["--app-url", "localhost:3000", "Give a URL"],
    ["--from", "nowhere", "nowhere"],
  ] as const) {
    const { status, stderr } = await runCli(tempFolder(), ["sandbox", option, value]).finished;
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining(message) });
    expect(stderr).not.toContain("    at ");
  }
});
