import type { IncomingMessage, ServerResponse } from "node:http";
import { callerByLogin } from "../caller.ts";
import { HttpError, notImplemented } from "../http-error.ts";
import { Call, type Reply } from "../rest/call.ts";
import { errorPage } from "../web/error-page.ts";
import { formRoutes } from "../web/form-routes.ts";
import { manifestRoutes } from "../web/manifest-routes.ts";
import { pageRoutes } from "../web/page-routes.ts";
import type { World } from "../world.ts";
import { createRouter } from "./create-router.ts";
import { isLoopback } from "./is-loopback.ts";
import { readBody } from "./read-body.ts";

const FORM_BYTES = 1024 * 1024;
const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; form-action 'self'; " +
    "base-uri 'none'; frame-ancestors 'none'",
};

const route = createRouter({ ...manifestRoutes, ...pageRoutes, ...formRoutes });

export async function serveWeb(
  world: World,
  url: URL,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const reply = await answer(world, url, request).catch(errorPage);
  response.writeHead(reply.status, { ...HEADERS, ...reply.headers }).end(reply.raw);
}

async function answer(world: World, url: URL, request: IncomingMessage): Promise<Reply> {
  const method = request.method === "HEAD" ? "GET" : (request.method ?? "GET");
  const form = Object.fromEntries(new URLSearchParams((await readBody(request, FORM_BYTES)).toString()));
  const match = route(method, url.pathname);
  if (!match) throw notImplemented("this page");
  if (method !== "GET" && isCrossSite(url, request)) throw new HttpError(403, "Another site cannot post this form.");
  const caller = callerByLogin(form.as ?? "");
  const parsed = { method, path: url.pathname, query: url.searchParams, accept: "text/html", body: form, caller };
  return match.handler(new Call(world, parsed, match.params));
}

function isCrossSite(url: URL, { headers }: IncomingMessage): boolean {
  const { origin, host } = headers;
  // A manifest always comes from another origin, the App's setup page, which may withhold its name.
  if (url.pathname.endsWith("/settings/apps/new"))
    return origin !== undefined && origin !== "null" && !isLoopback(origin);
  return (
    (headers["sec-fetch-site"] ?? "same-origin") !== "same-origin" || (origin ?? `http://${host}`) !== `http://${host}`
  );
}
