import type { ProbotOctokit } from "probot";
import { z } from "zod";
import { TIMEOUT } from "../core/github-site.ts";
import type { Repository } from "../core/repository.ts";
import { API_VERSION, Connection, EVERY_PAGE, expectShape, nextPage } from "./connection.ts";
import { fromOctokit } from "./errors.ts";
import type { RepositoryName } from "./repository.ts";
import { listIn, timestamp } from "./shapes.ts";

const grant = z.object({ permissions: z.record(z.string(), z.string()), events: z.array(z.string()) });
const app = grant.extend({ id: z.number(), slug: z.string(), html_url: z.string() });
const installation = grant.extend({
  id: z.number(),
  target_type: z.string(),
  html_url: z.string(),
  suspended_at: z.string().nullable(),
});
const webhookConfig = z
  .object({ url: z.string(), content_type: z.string(), secret: z.string(), insecure_ssl: z.string().or(z.number()) })
  .partial();
const attempt = z.object({ guid: z.string(), delivered_at: z.string(), status: z.string(), status_code: z.number() });

export type Grant = z.infer<typeof grant>;
export type RegisteredApp = z.infer<typeof app>;
export type Installation = z.infer<typeof installation>;
export type WebhookConfig = z.infer<typeof webhookConfig>;
export type DeliveryAttempt = z.infer<typeof attempt>;

export function readApp(asApp: Connection): Promise<RegisteredApp> {
  return asApp.rest("GET /app", {}, app);
}

export function readInstallation(asApp: Connection, name: RepositoryName): Promise<Installation | null> {
  return asApp.find("GET /repos/{owner}/{repo}/installation", name, installation);
}

/** The one on an organization or a user. An enterprise has no login. */
export async function readInstallationOn(asApp: Connection, login: string): Promise<Installation | null> {
  const listed = installation.extend({ account: z.object({ login: z.string().optional() }).nullable() });
  const all = await asApp.list("GET /app/installations", {}, z.array(listed), EVERY_PAGE);
  return all.find(({ account }) => account?.login?.toLowerCase() === login.toLowerCase()) ?? null;
}

export function readWebhookConfig(asApp: Connection): Promise<WebhookConfig | null> {
  return asApp.find("GET /app/hook/config", {}, webhookConfig);
}

/** The latest hundred, newest first. */
export function readDeliveryAttempts(asApp: Connection): Promise<DeliveryAttempt[]> {
  return asApp.list(DELIVERIES, {}, z.array(attempt), 1);
}

/** `app` is authenticated as the App itself. */
export async function readAppLogin(app: Connection): Promise<string> {
  return `${(await app.rest("GET /app", {}, z.object({ slug: z.string() }))).slug}[bot]`;
}

/** The App's installations that are not suspended. Needs the App's own connection. */
export async function readInstallations(app: Connection): Promise<number[]> {
  const schema = z.array(z.object({ id: z.int(), suspended_at: z.string().nullish() }));
  const installations = await app.list("GET /app/installations", {}, schema, EVERY_PAGE);
  return installations.filter(({ suspended_at }) => !suspended_at).map(({ id }) => id);
}

const listedRepository = z
  .object({
    id: z.int(),
    name: z.string(),
    owner: z.object({ login: z.string() }),
    fork: z.boolean().optional(),
    archived: z.boolean().optional(),
    disabled: z.boolean().optional(),
  })
  .transform(({ owner, ...rest }) => ({ ...rest, owner: owner.login }));

export type ListedRepository = z.output<typeof listedRepository>;

/** Every repository of the installation whose token `github` has. */
export function readListedRepositories(github: Connection): Promise<ListedRepository[]> {
  return github.list("GET /installation/repositories", {}, listIn("repositories", listedRepository), EVERY_PAGE);
}

/** An installation's repositories that can be written to. */
export async function readInstalledRepositories(github: Connection, installation: number): Promise<Repository[]> {
  return (await readListedRepositories(github))
    .filter(({ archived, disabled }) => !archived && !disabled)
    .map(({ id, owner, name }) => ({ id, installation, owner, name }));
}

const DELIVERIES = "GET /app/hook/deliveries";

const isSuccess = (status: number): boolean => status >= 200 && status < 300;

const listedDelivery = z
  .object({
    id: z.union([z.int(), z.bigint()]).transform(String),
    guid: z.string(),
    event: z.string(),
    delivered_at: timestamp,
    status_code: z.number(),
  })
  .transform(({ delivered_at: sentAt, status_code, ...one }) => ({ ...one, sentAt, failed: !isSuccess(status_code) }));
const listing = z.array(listedDelivery);

export type ListedDelivery = z.output<typeof listedDelivery>;

/** `readAt` is when the list began, by GitHub's clock. */
type Deliveries = { deliveries: ListedDelivery[]; readAt: number };

/** Newest first. */
export async function readLatestDeliveries(app: ProbotOctokit): Promise<ListedDelivery[]> {
  return (await readPage(app, {})).deliveries;
}

/** Those sent from `since` on, oldest first. */
export async function readDeliveries(app: ProbotOctokit, since: number, which: "failed" | "all"): Promise<Deliveries> {
  // A GitHub Enterprise Server that does not know `status` lists them all.
  const filter = which === "failed" ? { status: "failure" } : {};
  let page = await readPage(app, filter);
  const { readAt } = page;
  const deliveries: ListedDelivery[] = [];
  for (;;) {
    const recent = page.deliveries.filter(({ sentAt }) => sentAt >= since);
    deliveries.push(...recent.filter(({ failed }) => failed || which === "all"));
    if (page.cursor === null || recent.length < page.deliveries.length)
      return { deliveries: deliveries.reverse(), readAt };
    page = await readPage(app, { ...filter, cursor: page.cursor });
  }
}

/** Null if GitHub no longer has it. */
export function readDeliveryPayload(app: ProbotOctokit, id: string): Promise<object | null> {
  const payload = z.object({ request: z.object({ payload: z.looseObject({}).nullable() }) });
  const schema = payload.transform(({ request }) => request.payload);
  return new Connection(app).find(`${DELIVERIES}/{delivery_id}`, { delivery_id: id }, schema);
}

async function readPage(app: ProbotOctokit, parameters: object): Promise<Deliveries & { cursor: string | null }> {
  // Their ids are past 2^53, which Octokit's own JSON reader keeps exact.
  const { data, headers } = await app
    .request(DELIVERIES, {
      per_page: 100,
      ...parameters,
      headers: { "x-github-api-version": API_VERSION },
      request: { signal: AbortSignal.timeout(TIMEOUT) },
    })
    .catch((error) => {
      throw fromOctokit(DELIVERIES, error);
    });
  const cursor = nextPage(headers)?.get("cursor") ?? null;
  return { deliveries: expectShape(listing, data, DELIVERIES), cursor, readAt: Date.parse(String(headers.date)) || 0 };
}
