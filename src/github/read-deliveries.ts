import type { ProbotOctokit } from "probot";
import { z } from "zod";
import { Connection } from "./connection.ts";
import { fromOctokit } from "./github-error.ts";

const ROUTE = "GET /app/hook/deliveries";

const listed = z.array(z.object({ id: z.union([z.int(), z.bigint()]).transform(String), guid: z.string() }));
const detail = z.object({ guid: z.string(), event: z.string(), request: z.object({ payload: z.looseObject({}) }) });

export interface FetchedDelivery {
  id: string;
  name: string;
  payload: object;
}

/** Those of the App's latest deliveries that have one of these GUIDs, oldest first, from GitHub itself. */
export async function* readDeliveries(app: ProbotOctokit, guids: Set<string>): AsyncGenerator<FetchedDelivery> {
  // Their ids are past 2^53, which Octokit's own JSON reader keeps exact.
  const { data } = await app
    .request(ROUTE, { per_page: 100, headers: { "x-github-api-version": "2022-11-28" } })
    .catch((error) => {
      throw fromOctokit(ROUTE, error);
    });
  for (const { id, guid } of listed.parse(data).toReversed()) {
    if (!guids.has(guid)) continue;
    const { event, request } = await new Connection(app).rest(`${ROUTE}/{delivery_id}`, { delivery_id: id }, detail);
    yield { id: guid, name: event, payload: request.payload };
  }
}
