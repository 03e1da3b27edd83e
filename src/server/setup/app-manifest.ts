import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";

const AppFile = z.looseObject({
  default_permissions: z.record(z.string(), z.string()),
  default_events: z.array(z.string()),
});

export interface ManifestUrls {
  homepage: string;
  webhook: string;
  redirect: string;
}

export type Manifest = z.infer<typeof AppFile>;

export function readAppFile(): Manifest {
  return AppFile.parse(parse(readFileSync(new URL("../../../app.yml", import.meta.url), "utf8")));
}

/** The package's `app.yml`, with the addresses that belong to one installation. */
export function appManifest(urls: ManifestUrls): Manifest {
  return {
    url: urls.homepage,
    ...readAppFile(),
    hook_attributes: { url: urls.webhook, active: true },
    redirect_url: urls.redirect,
  };
}
