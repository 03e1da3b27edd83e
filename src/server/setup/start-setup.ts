import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { z } from "zod";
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
  answers?: Answers;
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
  if (!sameToken(searchParams.get(pathname === "/created" ? "state" : "token") ?? "", flow.token)) {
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

function confirm(flow: Flow, form: URLSearchParams): Reply {
  try {
    flow.answers = readAnswers(form, flow.site);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { status: 400, html: questionsPage(flow, form, error.message) };
  }
  const { organization, webhookUrl } = flow.answers;
  const github = siteOfApi(flow.site.baseUrl).web;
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
  if (!code || !flow.answers) return problem(400, "GitHub has not created an App yet. Open the link in the terminal.");
  flow.app ??= await convertManifest(flow.site.baseUrl, code);
  const variables = {
    APP_ID: String(flow.app.id),
    PRIVATE_KEY: Buffer.from(flow.app.pem).toString("base64"),
    // If GitHub made no secret, the key is still saved, and the server's refusal to start says how to set one.
    WEBHOOK_SECRET: flow.app.webhook_secret ?? "",
    ...(flow.answers.newChannel && { WEBHOOK_PROXY_URL: flow.answers.webhookUrl }),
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

function sameToken(given: string, token: string): boolean {
  return Buffer.byteLength(given) === token.length && timingSafeEqual(Buffer.from(given), Buffer.from(token));
}

interface Answers {
  /** Empty for the user's own account. */
  organization: string;
  webhookUrl: string;
  /** Whether `webhookUrl` is a smee channel that the server has yet to be told about. */
  newChannel: boolean;
}

const Organization = z
  .string()
  .trim()
  .regex(/^[\w-]*$/, "Give the organization's name as it is in its GitHub address, such as acme.");

const WebhookUrl = z
  .url({ protocol: /^https?$/, error: "Give the webhook URL in full, such as https://countersign.example.com." })
  .transform((text) => new URL(text));

function readAnswers(form: URLSearchParams, site: SiteSettings): Answers {
  const organization = parse(Organization, form.get("organization"));
  if (site.webhookProxyUrl) return { organization, webhookUrl: site.webhookProxyUrl, newChannel: false };

  const url = parse(WebhookUrl, form.get("webhookUrl"));
  if (/^(localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname)) {
    throw new UserError("GitHub cannot deliver webhooks to a loopback address. Give a public one, or a smee channel.");
  }
  const newChannel = url.hostname === "smee.io";
  if (newChannel && ["/", "/new"].includes(url.pathname)) {
    throw new UserError("That is not a channel yet. Start one on smee.io, and give the address that it shows.");
  }
  if (url.pathname === "/") url.pathname = site.webhookPath;
  url.hash = "";
  return { organization, webhookUrl: url.href, newChannel };
}

function parse<Answer>(schema: z.ZodType<Answer>, text: string | null): Answer {
  const result = schema.safeParse(text ?? "");
  if (!result.success) throw new UserError(result.error.issues[0]?.message);
  return result.data;
}
