import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { APP } from "./accounts.ts";
import { type Controls, createControls } from "./create-controls.ts";
import { loadCredentials } from "./credentials.ts";
import { GITHUB_LIMITS, type Limits } from "./limits.ts";
import { createRepository, loadRepositories } from "./model/repositories.ts";
import { DEFAULT_QUIRKS, type Quirks } from "./quirks.ts";
import { RateLimits } from "./rate-limits.ts";
import { SAMPLE_PROJECT } from "./sample-project.ts";
import { serve } from "./server/serve.ts";
import { answerApi, dateHeader, type HttpReply, type RequestHead, toHttp } from "./server/serve-api.ts";
import { type AppRequest, type Exchange, type Fault, type FaultMatcher, Traffic } from "./server/traffic.ts";
import { openStore } from "./store/open-store.ts";
import { timestamp } from "./timestamp.ts";
import { type Delivery, type ReleaseOptions, WebhookQueue } from "./webhook-queue.ts";
import type { World } from "./world.ts";

export type { AppRequest, Delivery, Exchange, Fault, Limits };

export interface SandboxOptions {
  dataDir: string;
  port?: number;
  /** A git directory to start from. Ignored when `dataDir` already holds a sandbox. */
  from?: string;
  appUrl?: string;
  /** The clock for timestamps and the `Date` header. JWTs and tokens age by the real one. */
  now?: () => number;
}

export interface Sandbox extends Controls {
  api: string;
  web: string;
  repo: "acme/app";
  remote: string;
  env: Record<string, string>;
  /** Deliveries go to each URL in turn, `concurrency` at a time. */
  deliverTo(appUrls: string | string[], options?: { concurrency?: number }): void;
  /** Resolves when no unheld delivery is queued or in flight. */
  idle(): Promise<void>;
  close(): Promise<void>;
  /** What the API would answer over HTTP. */
  answer(url: URL, head: RequestHead, body: string): Promise<HttpReply>;
  requests: AppRequest[];
  webhooks: {
    hold(): void;
    release(arrange?: (held: Delivery[]) => Delivery[], options?: ReleaseOptions): void;
    log: Delivery[];
  };
  /** Fails the App's requests that match, until the returned function is called. */
  fail(match: FaultMatcher, fault: Fault): () => void;
  /** Sees every API exchange and webhook. `checkSchemas` in test/support holds those against GitHub's schemas. */
  observe(listener: (exchange: Exchange) => void): void;
  limits: Limits;
  /** With this a test can use up part of an allowance, and send no request. */
  rateLimits: Pick<RateLimits, "peek" | "spend" | "admit">;
  quirks: Quirks;
  /** Milliseconds added to each of the App's API calls: half on the way there, half on the way back. */
  latency: number;
}

export async function startSandbox(options: SandboxOptions): Promise<Sandbox> {
  const traffic = new Traffic();
  const world = await openWorld(options, traffic);
  const serving = new Set<Promise<void>>();
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const served = serve(world, traffic, request, response).finally(() => serving.delete(served));
    serving.add(served);
  });
  const close = async (): Promise<void> => {
    server.close();
    server.closeAllConnections();
    await Promise.all([world.webhooks.close(), ...serving]);
    await Promise.all([...world.repositories.values()].map((repo) => repo.git.close()));
  };
  await once(server.listen(options.port ?? 0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  world.web = `http://${host}`;
  world.api = `${world.web}/api/v3`;

  const deliverTo: Sandbox["deliverTo"] = (appUrls, { concurrency = 1 } = {}) => {
    if (!(concurrency >= 1)) throw new Error("At least one delivery must be able to go out at a time.");
    world.webhooks.urls = [appUrls].flat().map((url) => `${url.replace(/\/+$/, "")}/api/github/webhooks`);
    world.webhooks.concurrency = concurrency;
  };
  if (options.appUrl) deliverTo(options.appUrl);
  return {
    api: world.api,
    web: world.web,
    repo: "acme/app",
    remote: `${world.web}/acme/app.git`,
    env: {
      APP_ID: String(APP.id),
      PRIVATE_KEY: world.credentials.privateKey,
      WEBHOOK_SECRET: world.credentials.webhookSecret,
      GHE_HOST: host,
      GHE_PROTOCOL: "http",
      // As on a GitHub Enterprise Server, there are no secondary rate limits unless they are set.
      PACING: "off",
    },
    deliverTo,
    idle: () => world.webhooks.idle(),
    close,
    async answer(url, head, body) {
      const date = dateHeader(world);
      const reply = toHttp(await answerApi(world, traffic, url, head, body));
      return { ...reply, headers: { date, ...reply.headers } };
    },
    requests: traffic.requests,
    webhooks: {
      hold: () => world.webhooks.hold(),
      release: (arrange, options) => world.webhooks.release(arrange, options),
      log: world.webhooks.log,
    },
    fail: (match, fault) => traffic.fail(match, fault),
    observe: (listener) => traffic.observe(listener),
    limits: world.limits,
    rateLimits: world.rateLimits,
    quirks: world.quirks,
    get latency() {
      return world.latency;
    },
    set latency(milliseconds) {
      world.latency = milliseconds;
    },
    ...createControls(world),
  };
}

/** Loads or creates everything but the URLs, which are known once the server listens. */
async function openWorld(options: SandboxOptions, traffic: Traffic): Promise<World> {
  const dataDir = resolve(options.dataDir);
  mkdirSync(dataDir, { recursive: true });
  const credentials = await loadCredentials(dataDir);
  const limits = { ...GITHUB_LIMITS };
  const clock = (): string => timestamp(options.now?.() ?? Date.now());
  const world: World = {
    api: "",
    web: "",
    dataDir,
    credentials,
    limits,
    quirks: { ...DEFAULT_QUIRKS },
    latency: 0,
    store: openStore(dataDir),
    repositories: new Map(),
    rateLimits: new RateLimits(limits, clock),
    manifests: new Map(),
    mergeResults: new Map(),
    timestamp: clock,
    webhooks: new WebhookQueue({
      secret: credentials.webhookSecret,
      limits,
      timestamp: clock,
      onDelivery: ({ event, payload }) => traffic.report({ kind: "webhook", event, payload }),
    }),
  };
  await loadRepositories(world);
  if (world.repositories.size === 0) {
    await createRepository(world, "app", options.from ? { from: options.from } : { files: SAMPLE_PROJECT });
    for (const login of ["reviewer", "reviewer2"]) {
      world.store.memberships.add({ team: "reviewers", login, role: "member", state: "active" });
    }
  }
  return world;
}
