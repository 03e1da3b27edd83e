import { APP, INSTALLATION_ID } from "../accounts.ts";
import { mintInstallationToken } from "../credentials.ts";
import { found, HttpError } from "../http-error.ts";
import { APP_PERMISSIONS, appPayload, installationPayload } from "../payloads/app-payload.ts";
import { repositoryPayload } from "../payloads/repository-payload.ts";
import { timestamp } from "../timestamp.ts";
import type { Call, Routes } from "./call.ts";
import { listReply, paginate } from "./paginate.ts";

export const appRoutes: Routes = {
  "GET /app": ({ world }) => ({ status: 200, body: { ...appPayload(world, APP), installations_count: 1 } }),

  "GET /app/installations": (call) => listReply(call, [call.world], installationPayload),

  "GET /app/installations/:id": (call) => ({ status: 200, body: installationOf(call) }),

  "GET /repos/:owner/:repo/installation": (call) => ({
    status: 200,
    body: call.repo && installationPayload(call.world),
  }),

  "POST /app/installations/:id/access_tokens": (call) => {
    installationOf(call);
    const { token, expires } = mintInstallationToken(call.world.credentials);
    const grant = { permissions: APP_PERMISSIONS, repository_selection: "all" };
    return { status: 201, body: { token, expires_at: timestamp(expires), ...grant } };
  },

  "GET /installation/repositories": (call) => {
    if (call.caller.credential !== "installation") throw new HttpError(403, "This route needs an installation token.");
    const all = [...call.world.repositories.values()];
    const { items, headers } = paginate(call, all);
    const repositories = items.map((repo) => repositoryPayload(call.world, repo));
    return { status: 200, headers, body: { total_count: all.length, repository_selection: "all", repositories } };
  },

  "POST /app-manifests/:code/conversions": (call) => {
    const { world } = call;
    const manifest = found(world.manifests.get(call.param("code")));
    world.manifests.delete(call.param("code"));
    const app = { ...appPayload(world, APP), name: manifest.name ?? APP.slug };
    const secrets = { pem: world.credentials.privateKey, webhook_secret: world.credentials.webhookSecret };
    return { status: 201, body: { ...app, ...secrets, client_id: `Iv1.${APP.id}`, client_secret: "sandbox" } };
  },
};

function installationOf(call: Call): object {
  return found(call.param("id") === String(INSTALLATION_ID) ? installationPayload(call.world) : undefined);
}
