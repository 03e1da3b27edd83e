import { randomBytes } from "node:crypto";
import { z } from "zod";
import { HttpError } from "../http-error.ts";
import type { Call, Reply, Routes } from "../rest/call.ts";
import { isLoopback } from "../server/is-loopback.ts";

const Manifest = z.object({
  name: z.string().optional(),
  url: z.url(),
  redirect_url: z.url({ protocol: /^https?$/ }),
  hook_attributes: z.object({ url: z.url() }).optional(),
});

const Form = z.object({ manifest: z.string().transform(parseJson).pipe(Manifest), state: z.string().optional() });

export const manifestRoutes: Routes = {
  "POST /settings/apps/new": register,
  "POST /organizations/:org/settings/apps/new": register,
};

function register(call: Call): Reply {
  const { manifest, state = call.query("state") } = call.body(Form);
  // The code buys the App's private key, so it must not leave this machine.
  if (!isLoopback(manifest.redirect_url)) throw new HttpError(422, "The sandbox redirects only to this machine.");
  const code = randomBytes(20).toString("hex");
  call.world.manifests.set(code, manifest);
  const location = new URL(manifest.redirect_url);
  location.searchParams.set("code", code);
  if (state !== undefined) location.searchParams.set("state", state);
  return { status: 302, headers: { location: location.href } };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new HttpError(422, "The manifest is not JSON.");
  }
}
