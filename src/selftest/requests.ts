import { type Client, connect, type Target } from "../client/connect.ts";
import { Outage, Timeout } from "../client/errors.ts";
import { Patience } from "../client/patience.ts";
import { GitHubError, UserError } from "../core/errors.ts";

/** How long each wait may last, in milliseconds, and who is told what it is for. */
export interface Waiting {
  timeout: number;
  say(text: string): void;
}

/** Sends a read again after an outage, and a write only if a rate limit turned it away, since that one had no effect. */
export function connectPatiently(target: Target, { timeout, say }: Waiting): Client {
  const client = connect(target);
  client.octokit.hook.wrap("request", async (send, request) => {
    const patience = new Patience(client, timeout, say);
    const asked = { ...request };
    for (;;) {
      try {
        return await send(Object.assign(request, asked));
      } catch (error) {
        if (!(error instanceof Outage) || (request.method !== "GET" && error.cause?.status !== 429)) throw error;
        await patience.pause(error.message, error.cause?.pause ?? 0).catch(() => Promise.reject(error));
      }
    }
  });
  return client;
}

/** Looks until `isDone`, and gives the last that it saw, which the caller has to judge: the time may have run out. */
export async function watch<T>(
  client: Client,
  { timeout, say }: Waiting,
  awaited: string,
  look: () => Promise<T>,
  isDone: (seen: T) => unknown = Boolean,
): Promise<T> {
  const patience = new Patience(client, timeout, say);
  for (;;) {
    const seen = await look();
    if (isDone(seen)) return seen;
    try {
      await patience.pause(`Waiting for ${awaited}.`);
    } catch (error) {
      if (error instanceof Timeout) return seen;
      throw error;
    }
  }
}

/** GitHub's no, where that is an answer and not a fault. */
export class Declined {
  constructor(readonly said: string) {}
}

export async function orDeclined<T>(statuses: number[], request: Promise<T>): Promise<T | Declined> {
  try {
    return await request;
  } catch (error) {
    const failure = error instanceof UserError ? error.cause : null;
    if (!(failure instanceof GitHubError && statuses.includes(failure.status))) throw error;
    const said = (failure.cause as Error).message.replace(/ - https?:\S+$/, "");
    return new Declined(said.replace(/\s+/g, " ").trim().replace(/\.$/, ""));
  }
}

/** `fields` are the repository's. */
export async function queryRepository<T>({ octokit, repository }: Client, fields: string): Promise<T | Declined> {
  const query = `query ($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { ${fields} } }`;
  try {
    return (await octokit.graphql<{ repository: T }>(query, repository)).repository;
  } catch (error) {
    const said = (error as { errors?: { message: string }[] }).errors?.[0]?.message;
    if (said === undefined) throw error;
    return new Declined(said.replace(/\.$/, ""));
  }
}
