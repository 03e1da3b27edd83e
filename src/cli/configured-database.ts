import { withEnvFile } from "../server/env-file.ts";
import { readSiteSettings } from "../server/settings.ts";

/** The database that `countersign serve` would use here. */
export function configuredDatabase(): string {
  return readSiteSettings(withEnvFile(".env", process.env)).databaseUrl;
}
