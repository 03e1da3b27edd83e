import { Probot } from "probot";
import { UserError, unless } from "../core/errors.ts";
import { type RegisteredApp, readApp } from "../github/app.ts";
import { Connection } from "../github/connection.ts";
import { GateOctokit } from "../github/gate-octokit.ts";
import type { Settings } from "../server/settings.ts";

export interface SignedIn {
  settings: Settings;
  probot: Probot;
  /** As the App itself, and not as one of its installations. */
  asApp: Connection;
  app: RegisteredApp;
}

export async function signIn(settings: Settings): Promise<SignedIn> {
  const { appId, privateKey, baseUrl, webhookSecret: secret } = settings;
  const probot = new Probot({ appId, privateKey, baseUrl, secret, Octokit: GateOctokit, logLevel: "fatal" });
  const asApp = new Connection(await probot.auth());
  const app = await unless([401, 404], readApp(asApp));
  if (app) return { settings, probot, asApp, app };
  throw new UserError(
    `GitHub does not accept this private key for App ${appId}. Check APP_ID, the key and this computer's clock.`,
  );
}
