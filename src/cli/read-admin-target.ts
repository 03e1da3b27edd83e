import { readTarget, type Target, type TargetOptions } from "../client/connect.ts";
import { UserError } from "../core/errors.ts";
import { type Environment, readSiteSettings } from "../server/settings.ts";

/** `env` includes `.env`. That may name the App, but a file in a checkout must not say where a person's token goes. */
export async function readAdminTarget(options: TargetOptions, env: Environment): Promise<Target> {
  const target = await readTarget(options, { ...process.env, APP_ID: env.APP_ID }, process.cwd());
  const { baseUrl } = readSiteSettings(env);
  if (target.api === baseUrl) return target;
  throw new UserError(
    `The App is on ${baseUrl}, and your token would go to ${target.api}. Set GHE_HOST in the environment itself.`,
  );
}
