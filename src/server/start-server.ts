import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Logger } from "pino";
import { Probot, type ProbotOctokit } from "probot";
import { UserError } from "../core/errors.ts";
import { GateOctokit } from "../github/gate-octokit.ts";
import { chooseFetch } from "../github/transport.ts";
import { cannotOpen, openStore } from "../store/database/open-store.ts";
import { saveRecovery } from "../store/deliveries.ts";
import { type KeyFile, openKeyFile } from "../store/ledger/key-file.ts";
import type { Store } from "../store/store.ts";
import { CHORES, enqueueChores, rereadAfterUpgrade, UPKEEP } from "./chores.ts";
import { GATE_PATH, gateRoute } from "./gate-route.ts";
import { createStatusRoutes, Metrics } from "./monitoring.ts";
import { countersign } from "./probot-app.ts";
import type { Settings } from "./settings.ts";
import { tokenCache } from "./token-cache.ts";
import { Intake, keepRefused } from "./webhooks/intake.ts";
import { receiveWebhook } from "./webhooks/receive-webhook.ts";
import { refetchDeliveries } from "./webhooks/recover-deliveries.ts";
import { relayWebhooks } from "./webhooks/relay-webhooks.ts";
import { Workers } from "./workers.ts";

export interface ServerOptions {
  log?: Logger;
  now?: () => number;
  /** Takes the place of the one that the settings describe, for reaching GitHub by other means. */
  probot?: Probot;
}

export interface RunningServer {
  url: string;
  /** Resolves once no job is running or due. */
  idle(): Promise<void>;
  /** Fetches failed deliveries, sweeps and prunes now, and resolves when that is done. */
  recover(): Promise<void>;
  /** Lets requests and jobs that are under way finish. */
  stop(): Promise<void>;
}

export async function startServer(settings: Settings, options: ServerOptions = {}): Promise<RunningServer> {
  const { now = Date.now } = options;
  const probot = options.probot ?? (await createProbot(settings, options.log));
  const { log } = probot;
  const cleanups: (() => unknown)[] = [];
  const stop = async (): Promise<void> => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  };
  try {
    const store = await openStore(settings.databaseUrl);
    cleanups.push(store.close);
    const { db } = store;
    const key = await prepare(store, settings, now()).catch((error: unknown) => {
      throw cannotOpen(settings.databaseUrl, error);
    });
    const metrics = new Metrics(db, now);
    const intake = new Intake({ store, key, appId: settings.appId, now, wake: () => workers.wake() });
    const workers = new Workers({ store, key, probot, intake, metrics, settings, log, now });
    cleanups.push(() => workers.stop());
    const patient = keepRefused(intake, db, now);
    cleanups.push(patient.stop);
    await probot.load(countersign(patient));

    const refetcher = settings.webhookProxyUrl ? refetchDeliveries(probot, intake) : undefined;
    cleanups.push(() => refetcher?.stop());
    const receive = receiveWebhook(probot, { secret: settings.webhookSecret, onBadSignature: refetcher?.add });
    const gate = gateRoute({ db, probot, settings, now, intake });
    const statusRoutes = createStatusRoutes(store, metrics);
    const server = createServer((request, response) => {
      const path = request.url?.split("?")[0] ?? "";
      // A sender that never lets its connection rest would otherwise keep a stopping server alive.
      if (!server.listening) response.setHeader("connection", "close");
      if (path === settings.webhookPath)
        void receive(request, response).then(() => metrics.answers.inc({ status: response.statusCode }));
      else if (path === GATE_PATH) void gate(request, response);
      else if (statusRoutes.has(path)) void statusRoutes.get(path)?.(response);
      else response.writeHead(404).end(`Not found. Countersign takes webhooks at ${settings.webhookPath}.\n`);
    }).listen(settings.port, settings.host);
    await once(server, "listening").catch((cause: Error) => {
      throw new UserError(`Cannot listen on ${settings.host}:${settings.port}: ${cause.message}. Check HOST and PORT.`);
    });
    cleanups.push(async () => {
      const closing = setInterval(() => server.closeIdleConnections(), 100);
      await new Promise((resolve) => server.close(resolve));
      clearInterval(closing);
    });

    const { address, family, port } = server.address() as AddressInfo;
    const url = `http://${family === "IPv6" ? `[${address}]` : address}:${port}`;
    if (settings.webhookProxyUrl) {
      const arrived = (guid: string): Promise<void> => saveRecovery(db, guid, now());
      cleanups.push(await relayWebhooks(settings.webhookProxyUrl, url + settings.webhookPath, log, arrived));
    }
    log.info(`Listening on ${url}`);
    const recover = async (): Promise<void> => {
      await enqueueChores(db, CHORES, now());
      await workers.idle();
    };
    return { url, idle: () => workers.idle(), recover, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** The first writes, which find out whether the database is locked. */
async function prepare(store: Store, settings: Settings, now: number): Promise<KeyFile> {
  const key = await openKeyFile(store.db, settings);
  await rereadAfterUpgrade(store, now);
  await enqueueChores(store.db, settings.sweepInterval > 0 ? CHORES : UPKEEP, now);
  return key;
}

function createProbot(settings: Settings, log: Logger | undefined): Promise<Probot> {
  const { level, format, levelInString, messageKey, sentryDsn } = settings.log;
  const cache = tokenCache();
  return new Probot({
    appId: settings.appId,
    privateKey: settings.privateKey,
    secret: settings.webhookSecret,
    baseUrl: settings.baseUrl,
    Octokit: GateOctokit.plugin(shareEventClient).defaults((options: { auth?: object }) => ({
      ...options,
      auth: { ...options.auth, cache },
    })),
    request: { fetch: chooseFetch(process.env) },
    log,
    logLevel: level as Exclude<typeof level, "silent">,
    logFormat: format,
    logLevelInString: levelInString,
    logMessageKey: messageKey,
    sentryDsn,
  }).ready();
}

type Auth = (options?: { type?: string }) => Promise<unknown>;

/** An Octokit plugin. Probot builds a client for each event, which costs more than storing it, and no handler here uses one. */
export function shareEventClient(octokit: Pick<ProbotOctokit, "auth">): { auth: Auth } {
  const { auth } = octokit;
  return { auth: async (options) => (options?.type === "event-octokit" ? octokit : auth(options)) };
}
