import { z } from "zod";
import { GitHubError, PutOff } from "../core/errors.ts";

const DEFAULT_PAUSE = 60_000;

export type Headers = Record<string, string | number | undefined>;

/** What a request spends. A `comment` is any write to a conversation, be it a reaction or a new issue. */
export interface Sending {
  resource: "core" | "graphql";
  write: boolean;
  comment: boolean;
  /** How many comments, issues and reactions it creates. */
  content: number;
}

const READ: Sending = { resource: "core", write: false, comment: false, content: 0 };

/** What GitHub says, with no header, of a limit on comments. */
const TOO_QUICK = /submitted too quickly/i;

const isSpent = (headers: Headers): boolean => headers["x-ratelimit-remaining"] === "0";

const untilReset = (headers: Headers): number =>
  Number(headers["x-ratelimit-reset"]) * 1000 - Date.parse(String(headers.date));

/** How long a rate limit lasts is measured on GitHub's own clock. One that is `alone` stops no check run. */
function rateLimited(headers: Headers, alone: boolean): GitHubError {
  const wait = Number(headers["retry-after"]) * 1000 || (isSpent(headers) && untilReset(headers));
  const [message, pause] = ["GitHub's rate limit is used up", wait ? Math.max(wait, 1000) : DEFAULT_PAUSE];
  return alone ? new PutOff(message, pause) : new GitHubError(message, 429, pause);
}

/** The primary limit that an answer tells of, and when it starts anew by the caller's clock. */
export function rateIn(headers: Headers, now: number): { limit: number; remaining: number; until: number } | null {
  const [limit, remaining] = [Number(headers["x-ratelimit-limit"]), Number(headers["x-ratelimit-remaining"])];
  return limit > 0 && remaining >= 0 ? { limit, remaining, until: now + (untilReset(headers) || 0) } : null;
}

export function fromOctokit(route: string, error: unknown, sending = READ): GitHubError {
  const { response, message } = error as Error & { response?: { status: number; headers: Headers; url: string } };
  if (!response) return new GitHubError(`GitHub did not answer ${route}`, 0, null, new Error(message));
  const { status, headers, url } = response;
  const spent = headers["retry-after"] !== undefined || isSpent(headers);
  const limited = status === 429 || (status === 403 && (spent || /rate limit/i.test(message)));
  if (limited || (status === 422 && TOO_QUICK.test(message)))
    return rateLimited(headers, sending.comment && !isSpent(headers));
  // A 404 for the token says nothing about whether the thing asked for exists.
  if (url.endsWith("/access_tokens")) return new GitHubError(`GitHub answered ${status} when asked for a token`);
  return new GitHubError(`GitHub answered ${status} to ${route}`, status, null, new Error(message));
}

export const graphqlReply = z.object({
  data: z.unknown().optional(),
  errors: z
    .array(z.object({ type: z.string().optional(), message: z.string(), path: z.array(z.unknown()).nullish() }))
    .optional(),
});

type Reply = z.output<typeof graphqlReply>;
type Fault = NonNullable<Reply["errors"]>[number];

/** Stands in the data for a `maybe` field that GitHub would not show, which is not the same as one that is absent. */
export const FORBIDDEN = "forbidden";

/** A query that asked for more than GitHub will do at once. */
export class QueryTooLarge extends GitHubError {}

/** GraphQL tells of a rate limit in an answer of 200. */
export function graphqlLimit({ errors = [] }: Reply, headers: Headers, sending: Sending): GitHubError | null {
  const limited = errors.some(({ type, message }) => type?.startsWith("RATE_LIMIT") || TOO_QUICK.test(message));
  return limited ? rateLimited(headers, sending.comment || isSpent(headers)) : null;
}

/**
 * The reply's data, if none of its errors matters. `NOT_FOUND` becomes status 404.
 *
 * A field whose alias starts with `maybe` may be absent. One that starts with `hint` is null after any error within it.
 */
export function dataOf({ data, errors: all = [] }: Reply): unknown {
  const errors = all.filter((error) => !absorb(data, error));
  if (!errors[0]) return data;
  const cause = new Error(errors[0].message);
  if (errors.some(isOversized)) throw new QueryTooLarge("A GraphQL query was too large for GitHub", 0, null, cause);
  if (errors.some(({ type }) => type === "FORBIDDEN")) {
    const message = "GitHub forbids the App something that it has to read, as an IP allow list can";
    throw new GitHubError(message, 0, null, cause);
  }
  const status = errors.every(({ type }) => type === "NOT_FOUND") ? 404 : 0;
  throw new GitHubError("GitHub answered a GraphQL query with errors", status, null, cause);
}

function isOversized({ type, message }: Fault): boolean {
  return type === "RESOURCE_LIMITS_EXCEEDED" || type === "MAX_NODE_LIMIT_EXCEEDED" || /\btime(d )?out\b/i.test(message);
}

/** Mends the data where the reader can do without what the error is about, and says whether it could. */
function absorb(data: unknown, { type, path }: Fault): boolean {
  const steps = (path ?? []).map(String);
  const hint = steps.findIndex((step) => step.startsWith("hint"));
  if (hint >= 0) return replace(data, steps.slice(0, hint + 1), null);
  if (type === "NOT_FOUND") return steps.at(-1)?.startsWith("maybe") ?? false;
  if (type !== "FORBIDDEN") return false;
  if (steps[0]?.startsWith("maybe")) return replace(data, steps.slice(0, 1), FORBIDDEN);
  // An allow list covers all that an owner has, so a pull request that it hides is not of this repository.
  const list = steps.indexOf("associatedPullRequests");
  if (list >= 0 && steps.length === list + 3) {
    const nodes = steps.slice(0, list + 2);
    const shown = (at(data, nodes) as unknown[] | undefined)?.filter((node) => node !== null);
    return replace(data, nodes, shown);
  }
  // These are null then, as for a fork or an account that is gone. Neither grants anything.
  return /(^|\.)(headRepository|(comments|reviews|posts)\.nodes\.\d+\.author)$/.test(steps.join("."));
}

function at(data: unknown, steps: string[]): unknown {
  return steps.reduce((node, step) => (node as Record<string, unknown> | null)?.[step], data);
}

function replace(data: unknown, steps: string[], value: unknown): boolean {
  const parent = at(data, steps.slice(0, -1));
  if (parent) Object.assign(parent, { [String(steps.at(-1))]: value });
  return Boolean(parent);
}
