import { Octokit } from "@octokit/rest";
import type { GitHubError } from "../core/errors.ts";
import { UserError } from "../core/errors.ts";
import { fromOctokit } from "../github/errors.ts";
import { readTarget, type Target, type TargetOptions } from "./read-target.ts";

const REQUEST_MILLISECONDS = 30_000;

/** GitHub, reached with the caller's own token. */
export interface Client extends Pick<Target, "repository" | "appId"> {
  octokit: Octokit;
}

/** GitHub gave neither a yes nor a no, so a write may or may not have happened. */
export class Outage extends UserError {
  constructor(
    message: string,
    /** How many milliseconds GitHub asked to be left alone for. */
    readonly pause: number,
  ) {
    super(message);
  }
}

/** GitHub turned the request down. */
export class Rejection extends UserError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Every request of this client is sent once, and fails with an `Outage` or a `Rejection`. */
export async function connect(options: TargetOptions, env = process.env, cwd = process.cwd()): Promise<Client> {
  const { api, token, repository, appId } = await readTarget(options, env, cwd);
  const quiet = (): void => {};
  const octokit = new Octokit({
    auth: token,
    baseUrl: api,
    userAgent: "countersign",
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
  });
  octokit.hook.wrap("request", async (send, request) => {
    request.headers["x-github-api-version"] = "2022-11-28";
    request.request = { ...request.request, signal: AbortSignal.timeout(REQUEST_MILLISECONDS) };
    const route = `${request.method} ${octokit.request.endpoint.parse(request).url.split("?")[0]}`;
    let response: Awaited<ReturnType<typeof send>>;
    try {
      response = await send(request);
    } catch (error) {
      throw explain(fromOctokit(route, error));
    }
    // Octokit hands on a body that was cut short as text, and its paging reads that as an empty list.
    if (response.status !== 204 && typeof response.data !== "object") {
      throw new Outage(`GitHub's answer to ${route} cannot be read.`, 0);
    }
    return response;
  });
  return { octokit, repository, appId };
}

function explain({ message, status, pause, cause }: GitHubError): Outage | Rejection {
  if (status === 0 || status === 408 || status === 429 || status >= 500) return new Outage(`${message}.`, pause ?? 0);
  const said = (cause as Error | undefined)?.message.replace(/ - https?:\S+$/, "");
  const advice = status === 401 ? "Check the token" : "Check the repository, the number and the token's permissions";
  return new Rejection(`${message}: ${said}. ${advice}.`, status);
}
