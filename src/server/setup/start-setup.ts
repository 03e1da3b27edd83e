import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { z } from "zod";
import { digest, sameDigest } from "../../core/digest.ts";
import { UserError } from "../../core/errors.ts";
import { siteOfApi } from "../../core/github-site.ts";
import { readBody } from "../read-body.ts";
import { addToEnvFile, type SiteSettings } from "../settings.ts";
import { type CreatedApp, convertManifest, readAppFile } from "./app-manifest.ts";
import { confirmPage, donePage, problemPage, questionsPage } from "./pages.ts";

export interface SetupOptions {
  site: SiteSettings;
  organization?: string;
  envFile: string;
}

export interface SetupResult {
  /** What was added to the env file. */
  variables: Record<string, string>;
  installUrl: string;
}

export interface Setup {
  url: string;
  /** Resolves once the App exists and the port is free again. */
  done: Promise<SetupResult>;
  close(): Promise<void>;
}

interface Flow extends SetupOptions {
  origin: string;
  token: string;
  /** What the answers add to the env file. It is there once they have been given. */
  chosen?: Record<string, string>;
  /** Kept because GitHub hands the credentials over once: if saving them fails, a reload can try again. */
  app?: CreatedApp;
}

interface Reply {
  status: number;
  html: string;
  result?: SetupResult;
}

const problem = (status: number, message: string): Reply => ({ status, html: problemPage(message) });

const HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
  connection: "close",
};

/**
 * Serves GitHub's manifest flow until one App has been created. Whoever finishes it chooses the App that this server
 * will obey, so it listens on loopback whatever HOST says, and every request needs the token in the returned URL.
 * Probot's own setup would open a smee channel, and a route that takes credentials from anyone.
 */
export async function startSetup(options: SetupOptions): Promise<Setup> {
  const server = createServer().listen(options.site.port, "127.0.0.1");
  await once(server, "listening").catch((cause: Error) => {
    throw new UserError(`Cannot open the setup page: ${cause.message}. Set PORT to a free port.`, { cause });
  });
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const flow: Flow = { ...options, origin, token: randomBytes(24).toString("hex") };

  const close = (): Promise<void> =>
    new Promise((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  const done = new Promise<SetupResult>((resolve) => {
    server.on("request", async (request, response) => {
      const closed = new Promise((resolveClosed) => response.once("close", resolveClosed));
      const { status, html, result } = await route(flow, request).catch((error: Error) =>
        problem(error instanceof UserError ? 502 : 500, error.message),
      );
      response.writeHead(status, HEADERS).end(html);
      if (result) resolve(closed.then(close).then(() => result));
    });
  });
  return { url: `${origin}/?token=${flow.token}`, done, close };
}

async function route(flow: Flow, request: IncomingMessage): Promise<Reply> {
  const { pathname, searchParams } = new URL(request.url ?? "/", flow.origin);
  const token = searchParams.get(pathname === "/created" ? "state" : "token") ?? "";
  if (!sameDigest(digest([token]), digest([flow.token]))) {
    return problem(403, "This link lacks the setup token. Open the one in the terminal.");
  }
  switch (`${request.method} ${pathname}`) {
    case "GET /":
      return { status: 200, html: questionsPage(flow, new URLSearchParams()) };
    case "POST /":
      return confirm(flow, new URLSearchParams((await readBody(request, 16_384)) ?? ""));
    case "GET /created":
      return finish(flow, searchParams.get("code"));
    default:
      return problem(404, "There is no such page. Open the link in the terminal.");
  }
}

const Answers = z.object({
  /** Empty for the user's own account. */
  organization: z
    .string()
    .trim()
    .regex(/^[\w-]*$/, "Give the organization's name as it is in its GitHub address, such as acme."),
  /** Null if the server has a smee channel already, and so did not ask. */
  url: z
    .url({ protocol: /^https?$/, error: "Give the webhook URL in full, such as https://countersign.example.com." })
    .transform((text) => Object.assign(new URL(text), { hash: "" }))
    .refine(
      ({ hostname }) => !/^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname),
      "GitHub cannot deliver webhooks to a loopback address. Give a public one, or a smee channel.",
    )
    .refine(
      ({ hostname, pathname }) => hostname !== "smee.io" || !["/", "/new"].includes(pathname),
      "That is not a channel yet. Start one on smee.io, and give the address that it shows.",
    )
    .nullable(),
});

function confirm(flow: Flow, form: URLSearchParams): Reply {
  const { baseUrl, webhookPath, webhookProxyUrl = "" } = flow.site;
  const given = webhookProxyUrl ? null : (form.get("webhookUrl") ?? "");
  const { data, error } = Answers.safeParse({ organization: form.get("organization") ?? "", url: given });
  if (error) return { status: 400, html: questionsPage(flow, form, error.issues[0]?.message) };
  const { organization, url } = data;
  if (url?.pathname === "/") url.pathname = webhookPath;
  const webhookUrl = url?.href ?? webhookProxyUrl;
  flow.chosen = url?.hostname === "smee.io" ? { WEBHOOK_PROXY_URL: webhookUrl } : {};

  const github = siteOfApi(baseUrl).web;
  const manifest = {
    url: `${github}/${organization}`,
    ...readAppFile(),
    hook_attributes: { url: webhookUrl, active: true },
    redirect_url: `${flow.origin}/created`,
  };
  const owner = organization ? `/organizations/${organization}` : "";
  const githubUrl = `${github}${owner}/settings/apps/new?state=${flow.token}`;
  return { status: 200, html: confirmPage(githubUrl, manifest, webhookUrl) };
}

async function finish(flow: Flow, code: string | null): Promise<Reply> {
  if (!code || !flow.chosen) return problem(400, "GitHub has not created an App yet. Open the link in the terminal.");
  flow.app ??= await convertManifest(flow.site.baseUrl, code);
  const variables = {
    APP_ID: String(flow.app.id),
    PRIVATE_KEY: Buffer.from(flow.app.pem).toString("base64"),
    // If GitHub made no secret, the key is still saved, and the server's refusal to start says how to set one.
    WEBHOOK_SECRET: flow.app.webhook_secret ?? "",
    ...flow.chosen,
  };
  try {
    addToEnvFile(flow.envFile, variables);
  } catch (error) {
    const { message } = error as Error;
    return problem(500, `The credentials could not be saved: ${message}. Mend that, then reload this page.`);
  }
  const installUrl = `${flow.app.html_url}/installations/new`;
  return { status: 200, html: donePage(flow.app.id, flow.envFile, installUrl), result: { variables, installUrl } };
}
