import { execFile } from "node:child_process";
import { createSign } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";
import { type Sandbox, type SandboxOptions, startSandbox } from "../../src/sandbox/start-sandbox.ts";
import { checkSchemas } from "../support/github-schemas.ts";

// biome-ignore lint/suspicious/noExplicitAny: responses are checked against GitHub's schemas instead
export type Json = any;

export interface Answer {
  status: number;
  headers: Headers;
  text: string;
  body: Json;
}

export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "sandbox-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function gitIn(cwd: string, args: string[], input: Buffer | string = ""): Promise<string> {
  const identity = ["-c", "user.name=Agent", "-c", "user.email=agent[bot]@users.noreply.github.com"];
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_TERMINAL_PROMPT: "0",
  };
  const running = promisify(execFile)("git", [...identity, ...args], { cwd, env });
  running.child.stdin?.on("error", () => {}).end(input);
  return (await running).stdout.trim();
}

export function appJwt({ env }: Sandbox, claims: object = {}): string {
  const now = Math.floor(Date.now() / 1000);
  const parts = [
    { alg: "RS256", typ: "JWT" },
    { iss: env.APP_ID, iat: now - 30, exp: now + 300, ...claims },
  ];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${signed}.${createSign("RSA-SHA256")
    .update(signed)
    .sign(env.PRIVATE_KEY ?? "", "base64url")}`;
}

/** A sandbox and a clone of it. When the test ends, all traffic must have matched GitHub's schemas. */
export async function openSandbox(options: Partial<SandboxOptions> = {}) {
  const dataDir = options.dataDir ?? temporaryFolder();
  const clone = temporaryFolder();
  const sandbox = await startSandbox({ ...options, dataDir });
  const violations = checkSchemas(sandbox);
  onTestFinished(async () => {
    await sandbox.close();
    expect(violations()).toEqual([]);
  });

  /** A path without a leading slash is relative to the repository. */
  async function request(token: string | undefined, route: string, body?: unknown): Promise<Answer> {
    const [method, path = ""] = route.split(" ");
    const url = path.startsWith("http")
      ? path
      : sandbox.api + (path.startsWith("/") ? path : `/repos/acme/app/${path}`);
    const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
    const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    return { status: response.status, headers: response.headers, text, body: text ? JSON.parse(text) : undefined };
  }

  async function ok(token: string, route: string, body?: unknown): Promise<Json> {
    const answer = await request(token, route, body);
    expect(answer.status, `${route}: ${answer.text.slice(0, 300)}`).toBeLessThan(300);
    return answer.body;
  }

  const git = (...args: string[]): Promise<string> => gitIn(clone, args);
  const push = (login: string, ...args: string[]): Promise<string> =>
    git("-c", `http.extraHeader=Authorization: token ${login}`, "push", "origin", ...args);

  async function commit(files: Record<string, string>): Promise<string> {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(clone, path)), { recursive: true });
      writeFileSync(join(clone, path), content);
    }
    await git("add", "--all");
    await git("commit", "--allow-empty", "--message", "Change files");
    return git("rev-parse", "HEAD");
  }

  async function propose(branch: string, files: Record<string, string>, fields: object = {}): Promise<Json> {
    await git("checkout", "-B", branch, "origin/main");
    await commit(files);
    await push("agent[bot]", branch);
    return ok("agent[bot]", "POST pulls", { title: branch, head: branch, base: "main", ...fields });
  }

  async function advanceMain(files: Record<string, string>): Promise<string> {
    await git("checkout", "-B", "main", "origin/main");
    const sha = await commit(files);
    await push("maintainer", "main");
    return sha;
  }

  await git("clone", sandbox.remote, ".");
  const jwt = appJwt(sandbox);
  const [installation] = await ok(jwt, "GET /app/installations");
  const app: string = (await ok(jwt, `POST /app/installations/${installation.id}/access_tokens`)).token;
  return {
    ...{ sandbox, dataDir, clone, jwt, app, request, ok, git, push, commit, propose, advanceMain },
    get: (path: string): Promise<Json> => ok("reviewer", `GET ${path}`),
    graphql: (query: string, variables?: object): Promise<Json> => ok(app, "POST /graphql", { query, variables }),
    /** The names of the webhooks since the last call, such as `pull_request.opened`. */
    events: (): string[] =>
      sandbox.webhooks.log.splice(0).map(({ event, payload }) => [event, payload.action].filter(Boolean).join(".")),
  };
}
