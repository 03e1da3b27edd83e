import { Octokit } from "@octokit/rest";
import { type GitHubError, UserError } from "../core/errors.ts";
import { githubSite, TIMEOUT } from "../core/github-site.ts";
import { runGit } from "../git/run-git.ts";
import { fromOctokit } from "../github/errors.ts";
import { Outage } from "./errors.ts";
import { readToken } from "./read-token.ts";

/** GitHub, reached with the caller's own token. */
export interface Client extends Pick<Target, "repository" | "appId"> {
  octokit: Octokit;
  /** How many requests have counted against the rate limit. One that is answered with "not modified" does not. */
  spent(): number;
}

/** Every request of this client is sent once, and fails with an `Outage`, or a `UserError` if it is turned down. */
export function connect(target: Target, signal?: AbortSignal): Client {
  const octokit = plainOctokit(target, signal);
  const answers = new Map<string, Awaited<ReturnType<Octokit["request"]>>>();
  let spent = 0;
  octokit.hook.wrap("request", async (send, request) => {
    const { method, url } = octokit.request.endpoint.parse(request);
    const route = `${method} ${url.split("?")[0]}`;
    const last = method === "GET" ? answers.get(url) : undefined;
    const condition = last && { "if-none-match": last.headers.etag };
    request.headers = { ...request.headers, "x-github-api-version": "2022-11-28", ...condition };
    const response = await Promise.resolve(send(request)).catch((error: unknown) => {
      const failure = fromOctokit(route, error);
      if (last && failure.status === 304) return last;
      spent++;
      throw explain(failure);
    });
    if (response === last) return structuredClone(last);
    spent++;
    // Octokit hands on a body that was cut short as text, and its paging reads that as an empty list.
    if (response.status !== 204 && typeof response.data !== "object") {
      throw new Outage(`GitHub's answer to ${route} cannot be read.`);
    }
    // A bare list's page stays the same when another page comes to follow it.
    const lasts = method === "GET" && response.headers.etag && !Array.isArray(response.data);
    if (lasts) answers.set(url, structuredClone(response));
    return response;
  });
  return { octokit, repository: target.repository, appId: target.appId, spent: () => spent };
}

/** With the caller's token. A request ends after a while, or as soon as `signal` says so. */
export function plainOctokit({ token, api }: Pick<Target, "token" | "api">, signal?: AbortSignal): Octokit {
  const quiet = (): void => {};
  const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };
  const octokit = new Octokit({ auth: token, baseUrl: api, userAgent: "countersign", log });
  octokit.hook.before("request", (options) => {
    const own: AbortSignal = options.request?.signal ?? AbortSignal.timeout(TIMEOUT);
    // Some versions of Node collect a timeout that only `AbortSignal.any` listens to, and it then never fires.
    own.addEventListener("abort", quiet);
    options.request = { ...options.request, signal: signal ? AbortSignal.any([own, signal]) : own };
  });
  return octokit;
}

export function explain(failure: GitHubError): UserError {
  const { message, status, cause } = failure;
  if ([0, 408, 429].includes(status) || status >= 500) return new Outage(`${message}.`, { cause: failure });
  const said = (cause as Error | undefined)?.message.replace(/ - https?:\S+$/, "");
  const advice = status === 401 ? "Check the token" : "Check the repository, the number and the token's permissions";
  return new UserError(`${message}: ${said}. ${advice}.`, { cause: failure });
}

export interface TargetOptions {
  repo?: string;
  appId?: string | number;
  token?: string;
}

/** Which repository to talk to, as whom, and whose check runs to believe. */
export interface Target {
  api: string;
  token: string;
  repository: { owner: string; repo: string };
  appId: number;
}

export async function readTarget(options: TargetOptions, env = process.env, cwd = process.cwd()): Promise<Target> {
  const appId = readAppId(options, env);
  if (appId === null) throw new UserError(NO_APP_ID);
  return { ...(await readAccess(options, env, cwd)), repository: await readRepository(options, env, cwd), appId };
}

const NO_APP_ID =
  "The App's numeric id is needed, since anyone can name a check countersign. Give --app-id or set COUNTERSIGN_APP_ID.";

/** Null if none is given. */
export function readAppId(options: TargetOptions, env: NodeJS.ProcessEnv): number | null {
  const appId = options.appId ?? (env.COUNTERSIGN_APP_ID || env.APP_ID || null);
  if (appId !== null && !/^[1-9]\d{0,14}$/.test(String(appId))) throw new UserError(NO_APP_ID);
  return appId === null ? null : Number(appId);
}

function apiIn(env: NodeJS.ProcessEnv): string | undefined {
  return env.GHE_HOST ? githubSite(env.GHE_HOST, env.GHE_PROTOCOL || "https").api : env.GITHUB_API_URL;
}

export async function readAccess(
  options: TargetOptions,
  env: NodeJS.ProcessEnv,
  cwd: string,
): Promise<Pick<Target, "api" | "token">> {
  const api = apiIn(env);
  if (api && !(/^https?:\/\/(?!https?:)[^@]*$/.test(api) && URL.canParse(api))) {
    const shown = api.replace(/\/\/.*@/s, "//…@");
    throw new UserError(`${shown} is not the address of an API. Check GHE_HOST and GHE_PROTOCOL, or GITHUB_API_URL.`);
  }

  const base = api?.replace(/\/+$/, "") || githubSite().api;
  return { api: base, token: await readToken(options.token, base, env, cwd) };
}

export async function readRepository(
  options: TargetOptions,
  env: NodeJS.ProcessEnv,
  cwd: string,
): Promise<Target["repository"]> {
  const name = options.repo ?? (env.GH_REPO || env.GITHUB_REPOSITORY || (await originName(cwd, Boolean(apiIn(env)))));
  return parseRepositoryName(name);
}

export function parseRepositoryName(name: string): Target["repository"] {
  const [, owner, repo] = /^([\w-]+)\/(?!\.\.?$)([\w.-]+)$/.exec(name) ?? [];
  if (!owner || !repo) throw new UserError(`${JSON.stringify(name)} is not a repository. Write it as OWNER/NAME.`);
  return { owner, repo };
}

async function originName(cwd: string, apiIsSet: boolean): Promise<string> {
  const [url = ""] = (await runGit(cwd, ["remote", "get-url", "origin"], [2, 128])).lines;
  const [, host, name] =
    /^(?:\w+:\/\/)?(?:[^/]+@)?([^/:@]+)(?::\d+)?[:/]\/?([^/]+\/[^/]+?)(?:\.git)?\/*$/.exec(url) ?? [];
  if (!host || !name) throw new UserError("No origin remote names a repository. Give --repo OWNER/NAME.");
  // The token for one host must not go to another.
  if (!apiIsSet && !/^(ssh\.)?github\.com$/i.test(host)) {
    throw new UserError(`The origin remote is on ${host}. Set GHE_HOST to it, or give --repo for one on github.com.`);
  }
  return name;
}
