import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Logger } from "pino";
import { Probot } from "probot";
import { UserError } from "../core/user-error.ts";
import { GateOctokit } from "../github/connection.ts";
import { countersign } from "../index.ts";
import { openKeyFile } from "../store/open-key-file.ts";
import { openStore } from "../store/open-store.ts";
import { GATE_PATH, gateRoute } from "./gate-route.ts";
import { receiveWebhook } from "./receive-webhook.ts";
import { refetchDeliveries } from "./refetch-deliveries.ts";
import { relayWebhooks } from "./relay-webhooks.ts";
import type { Settings } from "./settings.ts";
import { Workers } from "./workers.ts";

export interface ServerOptions {
  log?: Logger;
  now?: () => number;
}

export interface RunningServer {
  url: string;
  /** Resolves once no job is running or due. */
  idle(): Promise<void>;
  /** Lets requests and jobs that are under way finish. */
  stop(): Promise<void>;
}

export async function startServer(settings: Settings, options: ServerOptions = {}): Promise<RunningServer> {
  const { now = Date.now } = options;
  const probot = await createProbot(settings, options.log);
  const { log } = probot;
  const cleanups: (() => unknown)[] = [];
  const stop = async (): Promise<void> => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  };
  try {
    const { db, close } = await openStore(settings.databaseUrl);
    cleanups.push(close);
    const key = await openKeyFile(db, settings);
    const workers = new Workers({ db, key, probot, appId: settings.appId, log, now });
    cleanups.push(() => workers.stop());
    await probot.load(countersign({ db, now, wake: () => workers.wake() }));

    const refetcher = settings.webhookProxyUrl ? refetchDeliveries(probot) : undefined;
    cleanups.push(() => refetcher?.stop());
    const receive = receiveWebhook(probot, { onBadSignature: refetcher?.add });
    const gate = gateRoute({ db, probot, settings, now, wake: () => workers.wake() });
    const server = createServer((request, response) => {
      const path = request.url?.split("?")[0];
      if (path === settings.webhookPath) void receive(request, response);
      else if (path === GATE_PATH) void gate(request, response);
      else if (path === "/ping") response.end("PONG");
      else response.writeHead(404).end(`Not found. Countersign takes webhooks at ${settings.webhookPath}.\n`);
    }).listen(settings.port, settings.host);
    await once(server, "listening").catch((cause: Error) => {
      throw new UserError(`Cannot listen on ${settings.host}:${settings.port}: ${cause.message}. Check HOST and PORT.`);
    });
    cleanups.push(() => new Promise((resolve) => server.close(resolve)));

    const { address, family, port } = server.address() as AddressInfo;
    const url = `http://${family === "IPv6" ? `[${address}]` : address}:${port}`;
    if (settings.webhookProxyUrl)
      cleanups.push(await relayWebhooks(settings.webhookProxyUrl, url + settings.webhookPath, log));
    log.info(`Listening on ${url}`);
    return { url, idle: () => workers.idle(), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function createProbot(settings: Settings, log: Logger | undefined): Promise<Probot> {
  const { level, format, levelInString, messageKey, sentryDsn } = settings.log;
  return new Probot({
    appId: settings.appId,
    privateKey: settings.privateKey,
    secret: settings.webhookSecret,
    baseUrl: settings.baseUrl,
    Octokit: GateOctokit,
    log,
    logLevel: level as Exclude<typeof level, "silent">,
    logFormat: format,
    logLevelInString: levelInString,
    logMessageKey: messageKey,
    sentryDsn,
  }).ready();
}
