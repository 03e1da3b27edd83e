import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";
import { UserError } from "../../core/errors.ts";

const AppFile = z.looseObject({
  default_permissions: z.record(z.string(), z.string()),
  default_events: z.array(z.string()),
});

export type Manifest = z.infer<typeof AppFile>;

/** The package's `app.yml`, which lacks the addresses that belong to one installation. */
export function readAppFile(): Manifest {
  return AppFile.parse(parse(readFileSync(new URL("../../../app.yml", import.meta.url), "utf8")));
}

const CreatedApp = z.object({
  id: z.number(),
  html_url: z.url({ protocol: /^https?$/ }),
  pem: z.string(),
  webhook_secret: z.string().nullable(),
});
export type CreatedApp = z.infer<typeof CreatedApp>;

/** Trades the code from GitHub's redirect for the new App's credentials. A code works once, so this never retries. */
export async function convertManifest(baseUrl: string, code: string): Promise<CreatedApp> {
  const response = await fetch(`${baseUrl}/app-manifests/${encodeURIComponent(code)}/conversions`, {
    method: "POST",
    headers: { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" },
    signal: AbortSignal.timeout(30_000),
  }).catch((cause: unknown) => {
    throw new UserError(`Cannot reach ${baseUrl}. Check the network, then reload this page.`, { cause });
  });
  if (!response.ok) {
    throw new UserError(
      `GitHub answered ${response.status} when asked for the App's credentials. Reload this page to ask again. ` +
        "The code lasts an hour: after that, delete the unfinished App on GitHub and open the setup link again.",
    );
  }
  return CreatedApp.parse(await response.json());
}
