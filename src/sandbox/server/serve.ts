import type { IncomingMessage, ServerResponse } from "node:http";
import { ISSUER_PATH } from "../actions/id-tokens.ts";
import { HttpError } from "../http-error.ts";
import type { World } from "../world.ts";
import { isLoopback } from "./is-loopback.ts";
import { dateHeader, serveApi } from "./serve-api.ts";
import { GIT_PATH, serveGit } from "./serve-git.ts";
import { serveIssuer } from "./serve-issuer.ts";
import { serveWeb } from "./serve-web.ts";
import type { Traffic } from "./traffic.ts";

export async function serve(
  world: World,
  traffic: Traffic,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  try {
    response.setHeader("date", dateHeader(world));
    response.setHeader("x-content-type-options", "nosniff");
    // A site can point its own name at 127.0.0.1, and tokens here are no secret.
    if (!isLoopback(`http://${request.headers.host}`)) throw new HttpError(403, `Open the sandbox at ${world.web}.`);
    const url = new URL(world.web + request.url);
    if (/^\/api\/(v3(\/|$)|graphql$)/.test(url.pathname)) await serveApi(world, traffic, url, request, response);
    else if (url.pathname.startsWith(`${ISSUER_PATH}/`)) serveIssuer(world, url, request, response);
    else if (GIT_PATH.test(url.pathname)) await serveGit(world, url, request, response);
    else await serveWeb(world, url, request, response);
  } catch (error) {
    if (response.headersSent) return void response.destroy();
    const status = error instanceof HttpError ? error.status : 500;
    if (status === 401) response.setHeader("www-authenticate", 'Basic realm="sandbox"');
    response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${(error as Error).message}\n`);
  }
}
