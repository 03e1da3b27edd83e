import { createHash } from "node:crypto";
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import { scheduler } from "node:timers/promises";
import { authenticate } from "../caller.ts";
import { answerGraphql } from "../graphql/answer-graphql.ts";
import { found, HttpError } from "../http-error.ts";
import { repositoryById } from "../model/repositories.ts";
import { type Excess, effectOf } from "../rate-limits.ts";
import { answerRest } from "../rest/answer-rest.ts";
import type { ApiRequest, Reply } from "../rest/call.ts";
import type { World } from "../world.ts";
import { readBody } from "./read-body.ts";
import type { Traffic } from "./traffic.ts";

const BODY_BYTES = 64 * 1024 * 1024;

export async function serveApi(
  world: World,
  traffic: Traffic,
  url: URL,
  incoming: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const reply = await readBody(incoming, BODY_BYTES).then(
    (body) => answerApi(world, traffic, url, incoming, body.toString()),
    errorReply,
  );
  const { status, headers, content } = toHttp(reply);
  const isRead = incoming.method === "GET" && status === 200;
  const etag = isRead && content && `"${createHash("sha256").update(content).digest("hex")}"`;
  // Unlike on GitHub, a 304 has still counted against the rate limit.
  const isSame = etag === incoming.headers["if-none-match"] && Boolean(etag);
  response.statusCode = isSame ? 304 : status;
  for (const [name, value] of Object.entries({ ...headers, ...(etag && { etag }) })) response.setHeader(name, value);
  response.end(isSame ? undefined : content);
}

export interface HttpReply {
  status: number;
  headers: Record<string, string>;
  content: string | Buffer | undefined;
}

export function toHttp({ status, headers, raw, body }: Reply): HttpReply {
  const content = raw ?? (body === undefined ? undefined : JSON.stringify(body));
  const type = content !== undefined && { "content-type": "application/json; charset=utf-8" };
  return { status, headers: { ...type, ...headers }, content };
}

export type RequestHead = Pick<IncomingMessage, "method" | "headers">;

export function dateHeader(world: World): string {
  return new Date(world.timestamp()).toUTCString();
}

/** The API without its socket. */
export function answerApi(world: World, traffic: Traffic, url: URL, head: RequestHead, text: string): Promise<Reply> {
  return readRequest(world, url, head, text).then(
    (request) =>
      world.rateLimits.during(request.caller?.installation, () =>
        delayed(isByApp(request) ? world.latency : 0, () => exchange(world, traffic, request)),
      ),
    errorReply,
  );
}

async function readRequest(world: World, url: URL, incoming: RequestHead, text: string): Promise<ApiRequest> {
  // The controls take no token, so any site that the user has open could post to them.
  if (url.pathname.startsWith("/api/v3/_sandbox/") && incoming.headers.origin) {
    throw new HttpError(403, "A web page cannot use the sandbox's controls.");
  }
  return {
    method: incoming.method ?? "GET",
    path: url.pathname
      .replace(/^\/api(\/v3)?/, "")
      .replace(/^\/repositories\/(\d+)/, (_, id) => `/repos/${found(repositoryById(world, Number(id))).fullName}`),
    query: url.searchParams,
    accept: incoming.headers.accept ?? "",
    apiVersion: incoming.headers["x-github-api-version"]?.toString(),
    caller: authenticate(world.credentials, incoming.headers.authorization),
    body: parseJson(text),
  };
}

function parseJson(text: string): unknown {
  try {
    return text === "" ? undefined : JSON.parse(text);
  } catch {
    throw new HttpError(400, "Problems parsing JSON");
  }
}

function isByApp({ caller }: ApiRequest): boolean {
  return caller !== undefined && caller.credential !== "login";
}

async function delayed(milliseconds: number, answer: () => Promise<Reply>): Promise<Reply> {
  if (milliseconds === 0) return answer();
  await scheduler.wait(Math.ceil(milliseconds / 2));
  const reply = await answer();
  await scheduler.wait(Math.floor(milliseconds / 2));
  return reply;
}

async function exchange(world: World, traffic: Traffic, request: ApiRequest): Promise<Reply> {
  const { method, path, body, caller } = request;
  if (method === "GET" && path === "/_sandbox/requests") return { status: 200, body: traffic.requests };
  const kind = method === "POST" && path === "/graphql" ? "graphql" : "rest";
  const byApp = isByApp(request);
  const installation = caller?.installation;
  const fault = byApp ? traffic.admit({ method, path, body, installation }) : undefined;
  const counted = installation !== undefined && path !== "/rate_limit";
  const rate = counted ? world.rateLimits.spend(installation, kind === "graphql" ? kind : "core") : undefined;
  const answer = async (): Promise<Reply> => {
    if (rate?.allowed === false) return rateLimited(kind, installation);
    const excess = counted && world.rateLimits.admit(installation, effectOf(request, world.quirks));
    if (excess) return secondaryLimited(excess);
    return (kind === "graphql" ? answerGraphql : answerRest)(world, request);
  };
  if (fault?.after) await answer().catch(errorReply);
  if (fault?.until) await fault.until;
  const reply = fault
    ? { status: fault.status, headers: fault.headers, body: fault.body ?? { message: STATUS_CODES[fault.status] } }
    : await answer().catch(errorReply);
  const query = Object.fromEntries(request.query);
  traffic.report({ kind, byApp, method, path, query, body, response: reply, injected: fault !== undefined });
  return { ...reply, headers: { ...rate?.headers, ...reply.headers } };
}

function rateLimited(kind: "rest" | "graphql", installation: number | undefined): Reply {
  const message = `API rate limit exceeded for installation ID ${installation}.`;
  if (kind === "graphql") return { status: 200, body: { errors: [{ type: "RATE_LIMITED", message }] } };
  return errorReply(new HttpError(403, message));
}

function secondaryLimited({ content, retryAfter }: Excess): Reply {
  const blocked = content ? " and have been temporarily blocked from content creation" : "";
  const reply = errorReply(new HttpError(403, `You have exceeded a secondary rate limit${blocked}.`));
  return retryAfter === null ? reply : { ...reply, headers: { "retry-after": String(retryAfter) } };
}

function errorReply(error: Error): Reply {
  const { status, errors } = error instanceof HttpError ? error : { status: 500, errors: undefined };
  const documentation_url = "https://docs.github.com/rest";
  return { status, body: { message: error.message, errors, documentation_url, status: String(status) } };
}
