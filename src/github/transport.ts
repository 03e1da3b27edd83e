import { request as http, type IncomingMessage } from "node:http";
import { request as https } from "node:https";
import { pipeline, type Readable } from "node:stream";
import { arrayBuffer } from "node:stream/consumers";
import { createGunzip } from "node:zlib";
import { TIMEOUT } from "../core/github-site.ts";

/** What Octokit gives `fetch`. */
interface Asked {
  method: string;
  headers: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
}

/** What Octokit takes from the answer. */
interface Answered extends Pick<Response, "url" | "status" | "text" | "arrayBuffer"> {
  headers: Iterable<[string, string]> & { get(name: string): string | null | undefined };
  body: AsyncIterable<Uint8Array> | null;
}

const NODE_FETCH = globalThis.fetch;

/** The server's `fetch` for Octokit. Node's own takes over if there may be a proxy, and so does one put in its place. */
export function chooseFetch(env: NodeJS.ProcessEnv): (url: string, asked: Asked) => Promise<Answered> {
  const proxied = Object.keys(env).some((name) => /^https?_proxy$/i.test(name));
  return (url, given) => {
    // Octokit's request for a token has no signal, and all of an installation's requests wait for that one.
    const asked = { ...given, signal: given.signal ?? AbortSignal.timeout(TIMEOUT) };
    return proxied || fetch !== NODE_FETCH ? fetch(url, asked) : plainFetch(url, asked);
  };
}

/** Does without web streams, which cost more than the rest of a request. Reading a body that broke off throws. */
async function plainFetch(url: string, asked: Asked): Promise<Answered> {
  const { method, signal } = asked;
  const headers = { "accept-encoding": "gzip", ...asked.headers };
  const answer = await new Promise<IncomingMessage>((resolve, reject) => {
    const request = (url.startsWith("https:") ? https : http)(url, { method, headers, signal }, resolve);
    request.on("error", reject).end(asked.body);
  });
  const status = answer.statusCode ?? 0;
  if (status >= 300 && status < 400 && status !== 304) {
    answer.resume();
    // These say that nothing was done. `fetch` asks again, and knows where a token may follow.
    if (method === "GET" || [301, 307, 308].includes(status)) return fetch(url, asked);
    throw new Error(`${method} was answered with the redirect ${status}`);
  }
  const empty = status === 204 || status === 205;
  if (empty) answer.resume();
  const zipped = !empty && answer.headers["content-encoding"] === "gzip";
  const body: Readable = zipped ? pipeline(answer, createGunzip(), () => {}) : answer;
  return {
    url,
    status,
    headers: new Map(Object.entries(answer.headers as Record<string, string>)),
    body,
    text: () => textOf(body),
    arrayBuffer: () => arrayBuffer(body),
  };
}

/** The body of an answer from any `fetch`, as Octokit hands it on. */
export async function textOf(body: AsyncIterable<Uint8Array> | string | null): Promise<string> {
  if (typeof body === "string") return body;
  const chunks: Uint8Array[] = [];
  for await (const chunk of body ?? []) chunks.push(chunk);
  return Buffer.concat(chunks).toString();
}
