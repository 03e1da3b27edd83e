import { GitHubError } from "../core/errors.ts";

const DEFAULT_PAUSE = 60_000;

export type Headers = Record<string, string | number | undefined>;

/** How long a rate limit lasts, measured on GitHub's own clock. */
export function pauseFor(headers: Headers): number {
  const reset = Number(headers["x-ratelimit-reset"]) * 1000 - Date.parse(String(headers.date));
  const wait = Number(headers["retry-after"]) * 1000 || (headers["x-ratelimit-remaining"] === "0" && reset);
  return wait ? Math.max(wait, 1000) : DEFAULT_PAUSE;
}

export function fromOctokit(route: string, error: unknown): GitHubError {
  const { response, message } = error as Error & { response?: { status: number; headers: Headers; url: string } };
  if (!response) return new GitHubError(`GitHub did not answer ${route}`, 0, null, new Error(message));
  const { status, headers, url } = response;
  const spent = headers["retry-after"] !== undefined || headers["x-ratelimit-remaining"] === "0";
  if (status === 429 || (status === 403 && (spent || /rate limit/i.test(message)))) {
    return new GitHubError("GitHub's rate limit is used up", 429, pauseFor(headers));
  }
  // A 404 for the token says nothing about whether the thing asked for exists.
  if (url.endsWith("/access_tokens")) return new GitHubError(`GitHub answered ${status} when asked for a token`);
  return new GitHubError(`GitHub answered ${status} to ${route}`, status, null, new Error(message));
}
