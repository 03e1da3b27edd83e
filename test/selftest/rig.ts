import { randomUUID } from "node:crypto";
import { expect, onTestFinished } from "vitest";
import { DEFAULT_QUIRKS, type Quirks } from "../../src/sandbox/quirks.ts";
import { runSelftest, type SelftestOptions } from "../../src/selftest/selftest.ts";
import type { Json } from "../sandbox/open-sandbox.ts";
import { POLICY, type World } from "../support/world.ts";

/** One of the selftest's requests. `path` is relative to the API, and has no query. */
export interface Sent {
  method: string;
  path: string;
  body: Json;
}

export interface Options extends Partial<Pick<SelftestOptions, "timeout" | "confirm">> {
  token?: string;
  appId?: number;
  hasKey?: boolean;
  /** Stands between the selftest and GitHub. */
  through?(request: Sent, send: () => Promise<Response>): Promise<Response>;
}

export interface Rig {
  repo: string;
  /** A path without a leading slash is relative to the repository. */
  api(route: string, body?: object, token?: string): Promise<Json>;
  run(options?: Options): Promise<{ status: number; report: string; sent: Sent[] }>;
  /** What the selftest says when it refuses to start. It must have written nothing. */
  refusal(options?: Options): Promise<string>;
  expectTidy(): Promise<void>;
}

export function setQuirks({ sandbox }: World, quirks: Partial<Quirks>): void {
  Object.assign(sandbox.quirks, quirks);
  onTestFinished(() => void Object.assign(sandbox.quirks, DEFAULT_QUIRKS));
}

/** An empty repository with the App. The App has done all its work before each request, so no run has to wait. */
export async function scratchRepository(world: World, settings: { name?: string } & Json = {}): Promise<Rig> {
  const { sandbox } = world;
  const name = settings.name ?? `scratch-${randomUUID()}`;
  const repo = `acme/${name}`;

  const api: Rig["api"] = async (route, body, token = "maintainer") => {
    const [method, path = ""] = route.split(" ");
    const url = sandbox.api + (path.startsWith("/") ? path : `/repos/${repo}/${path}`);
    const response = await fetch(url, {
      method,
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    expect(response.status, `${route}: ${text}`).toBeLessThan(300);
    return text && JSON.parse(text);
  };

  async function play(options: Options, sent: Sent[]): ReturnType<Rig["run"]> {
    const { token = "maintainer", appId = 4242, hasKey = true, through = (_, send) => send(), ...rest } = options;
    const direct = globalThis.fetch;
    globalThis.fetch = async (url, init = {}) => {
      if (!new Headers(init.headers).get("user-agent")?.includes("octokit-rest")) return direct(url, init);
      const path = decodeURIComponent(new URL(String(url)).pathname).replace(/^\/api(\/v3)?/, "");
      const request = { method: init.method ?? "GET", path, body: init.body ? JSON.parse(String(init.body)) : null };
      sent.push(request);
      return through(request, async () => {
        const response = await direct(url, init);
        if (request.method !== "GET" && !/\/(check-runs|git\/(trees|commits))$/.test(path)) {
          await world.settle();
          await world.wait(1000);
        }
        return response;
      });
    };
    const lines: string[] = [];
    try {
      const status = await runSelftest({
        target: { api: sandbox.api, token, appId, repository: { owner: "acme", repo: name } },
        privateKey: hasKey ? (sandbox.env.PRIVATE_KEY as string) : null,
        version: "1.2.3",
        timeout: 0,
        say: () => {},
        confirm: async () => {},
        print: (line) => lines.push(line),
        ...rest,
      });
      return { status, report: lines.join("\n"), sent };
    } finally {
      globalThis.fetch = direct;
    }
  }

  await api("POST /orgs/acme/repos", { ...settings, name });
  return {
    repo,
    api,
    run: (options = {}) => play(options, []),
    async refusal(options = {}) {
      const sent: Sent[] = [];
      const said = await play(options, sent).then(
        ({ report }) => expect.fail(`It ran:\n${report}`),
        (error: Error) => error.message,
      );
      expect(sent.filter(({ method }) => method !== "GET")).toEqual([]);
      return said;
    },
    async expectTidy() {
      expect(await api("GET branches")).toMatchObject([{ name: "main" }]);
      for (const list of ["rulesets", "issues"]) expect(await api(`GET ${list}`), list).toEqual([]);
      const { workflow_runs: runs } = await api("GET actions/runs");
      expect(runs.filter(({ status }: Json) => status !== "completed")).toEqual([]);
    },
  };
}

export function reply(status: number, body: object, headers: Record<string, string> = {}): Response {
  return Response.json(body, { status, headers });
}

/** The App obeys `policy`, whichever the selftest writes. */
export function underPolicy({ api }: Rig, policy: string): Options["through"] {
  return async ({ method, path, body }, send) =>
    method === "PUT" && path.endsWith(POLICY)
      ? reply(201, await api(`PUT ${path}`, { ...body, content: btoa(policy) }))
      : send();
}
