import type { ProbotOctokit } from "probot";
import { z } from "zod";
import { GitHubError, unless } from "../core/errors.ts";
import { TIMEOUT } from "../core/github-site.ts";
import { API_VERSION, Connection } from "./connection.ts";
import { fromOctokit } from "./github-error.ts";
import { timestamp } from "./shapes.ts";

const ROUTE = "GET /app/hook/deliveries";

const listing = z.array(
  z
    .object({
      id: z.union([z.int(), z.bigint()]),
      guid: z.string(),
      event: z.string(),
      delivered_at: timestamp,
      status_code: z.number(),
    })
    .transform(({ id, guid, event, delivered_at: sentAt, status_code: status }) => ({
      id: String(id),
      guid,
      event,
      sentAt,
      failed: status < 200 || status >= 300,
    })),
);

export type ListedDelivery = z.output<typeof listing>[number];

/** Newest first. */
export async function readLatestDeliveries(app: ProbotOctokit): Promise<ListedDelivery[]> {
  return (await readPage(app, {})).deliveries;
}

/** Those sent from `since` on, oldest first. `readAt` is when the list began, by GitHub's clock. */
export async function readDeliveries(
  app: ProbotOctokit,
  since: number,
  which: "failed" | "all",
): Promise<{ deliveries: ListedDelivery[]; readAt: number }> {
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
  return unless([404], new Connection(app).rest(`${ROUTE}/{delivery_id}`, { delivery_id: id }, schema));
}

async function readPage(
  app: ProbotOctokit,
  parameters: object,
): Promise<{ deliveries: ListedDelivery[]; cursor: string | null; readAt: number }> {
  // Their ids are past 2^53, which Octokit's own JSON reader keeps exact.
  const { data, headers } = await app
    .request(ROUTE, {
      per_page: 100,
      ...parameters,
      headers: { "x-github-api-version": API_VERSION },
      request: { signal: AbortSignal.timeout(TIMEOUT) },
    })
    .catch((error) => {
      throw fromOctokit(ROUTE, error);
    });
  const parsed = listing.safeParse(data);
  if (!parsed.success)
    throw new GitHubError(`GitHub's answer to ${ROUTE} had an unexpected shape`, 0, null, parsed.error);
  const next = /<([^>]+)>; rel="next"/.exec(String(headers.link))?.[1];
  const cursor = next ? new URL(next).searchParams.get("cursor") : null;
  return { deliveries: parsed.data, cursor, readAt: Date.parse(String(headers.date)) || 0 };
}
