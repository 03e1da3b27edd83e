import { generateKeyPairSync } from "node:crypto";
import { text } from "node:stream/consumers";
import { listen } from "../listen.ts";

export const pem = generateKeyPairSync("rsa", { modulusLength: 2048 })
  .privateKey.export({ type: "pkcs1", format: "pem" })
  .toString();

/** GitHub's half of the manifest flow. The code that it issues is "good", and works once. */
export async function mockGitHub() {
  const registered: { path: string; manifest: Record<string, unknown> }[] = [];
  let converted = false;
  const origin = await listen(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", origin);
    if (pathname.endsWith("/settings/apps/new")) {
      const manifest = JSON.parse(new URLSearchParams(await text(request)).get("manifest") ?? "");
      registered.push({ path: pathname, manifest });
      const location = `${manifest.redirect_url}?code=good&state=${searchParams.get("state")}`;
      response.writeHead(302, { location }).end();
    } else if (pathname === "/api/v3/app-manifests/good/conversions" && request.method === "POST" && !converted) {
      converted = true;
      const app = { id: 77, html_url: `${origin}/apps/gate`, pem, webhook_secret: "abc123" };
      response.writeHead(201, { "content-type": "application/json" }).end(JSON.stringify(app));
    } else {
      response.writeHead(404).end();
    }
  });
  return { origin, registered, env: { GHE_HOST: new URL(origin).host, GHE_PROTOCOL: "http", PORT: "0" } };
}
