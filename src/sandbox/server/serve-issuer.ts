import type { IncomingMessage, ServerResponse } from "node:http";
import { ISSUER_PATH, issuerOf, mintIdToken, requestTokenOf } from "../actions/id-tokens.ts";
import { loadIssuerKey } from "../actions/load-issuer-key.ts";
import { runOfJob } from "../actions/runs.ts";
import { found, HttpError } from "../http-error.ts";
import type { World } from "../world.ts";
import { createRouter } from "./create-router.ts";

interface IssuerRequest {
  id: number;
  audience: string | undefined;
  bearer: string | undefined;
}

const route = createRouter<(world: World, request: IssuerRequest) => object>({
  "GET /.well-known/openid-configuration": (world) => ({
    issuer: issuerOf(world),
    jwks_uri: `${issuerOf(world)}/.well-known/jwks`,
    subject_types_supported: ["public", "pairwise"],
    response_types_supported: ["id_token"],
    id_token_signing_alg_values_supported: ["RS256"],
    scopes_supported: ["openid"],
  }),

  "GET /.well-known/jwks": (world) => ({ keys: [loadIssuerKey(world.dataDir).jwk] }),

  "GET /jobs/:id": (world, { id, audience, bearer }) => {
    const job = world.store.jobs.get(id);
    if (job?.status !== "in_progress" || bearer !== requestTokenOf(world, job)) {
      throw new HttpError(401, "This needs the request token of a job that is running.");
    }
    return { value: mintIdToken(world, runOfJob(world, job), job, { audience }) };
  },
});

/** The OIDC issuer of Actions, at the path that it has on GitHub Enterprise Server. */
export function serveIssuer(world: World, url: URL, request: IncomingMessage, response: ServerResponse): void {
  const { handler, params } = found(route(request.method ?? "GET", url.pathname.slice(ISSUER_PATH.length)));
  const body = handler(world, {
    id: Number(params.id),
    audience: url.searchParams.get("audience") ?? undefined,
    bearer: /^bearer (.+)$/i.exec(request.headers.authorization ?? "")?.[1],
  });
  response.writeHead(200, { "content-type": "application/json; charset=utf-8" }).end(JSON.stringify(body));
}
