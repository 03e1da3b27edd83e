import type { Reply } from "../rest/call.ts";

export interface AppRequest {
  method: string;
  /** Relative to the REST base URL, without the query: `/repos/acme/app/check-runs`, `/graphql`. */
  path: string;
}

export interface Fault {
  status: number;
  headers?: Record<string, string>;
  body?: unknown;
  /** The request takes effect first, and only its answer is lost. */
  after?: boolean;
  /** The answer waits for this, as on a connection that hangs. */
  until?: Promise<unknown>;
  /** How many requests fail. Left out, all do until the fault is removed. */
  times?: number;
}

/** `installation` is missing from a request that the App signs with its JSON web token. */
export type FaultMatcher = (request: AppRequest & { body: unknown; installation: number | undefined }) => boolean;

export type Exchange =
  | { kind: "webhook"; event: string; payload: unknown }
  | (AppRequest & {
      kind: "rest" | "graphql";
      byApp: boolean;
      query: Record<string, string>;
      body: unknown;
      response: Pick<Reply, "status" | "body">;
      /** The response came from `fail`. */
      injected: boolean;
    });

/** What tests can see of the API's traffic, and the faults that they put in its way. */
export class Traffic {
  readonly requests: AppRequest[] = [];
  readonly #listeners: ((exchange: Exchange) => void)[] = [];
  readonly #faults = new Set<{ match: FaultMatcher; fault: Fault; left: number }>();

  observe(listener: (exchange: Exchange) => void): void {
    this.#listeners.push(listener);
  }

  report(exchange: Exchange): void {
    for (const listener of this.#listeners) listener(exchange);
  }

  fail(match: FaultMatcher, fault: Fault): () => void {
    const entry = { match, fault, left: fault.times ?? Number.POSITIVE_INFINITY };
    this.#faults.add(entry);
    return () => void this.#faults.delete(entry);
  }

  /** Records a request of the App's, and returns the fault that it runs into. */
  admit(request: Parameters<FaultMatcher>[0]): Fault | undefined {
    this.requests.push({ method: request.method, path: request.path });
    const entry = [...this.#faults].find(({ match, left }) => left > 0 && match(request));
    if (entry) entry.left--;
    return entry?.fault;
  }
}
