import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { listen } from "../server/listen.ts";

export interface MockAnswer {
  status?: number;
  headers?: Record<string, string>;
  /** Sent as JSON, unless it is a string. */
  body?: unknown;
}

/** Serves on loopback until the test ends, and returns its origin. `null` drops the connection. */
export function mockServer(
  answer: (request: IncomingMessage, body: string) => MockAnswer | null | Promise<MockAnswer | null>,
): Promise<string> {
  return listen(async (request, response) => {
    const reply = await answer(request, await text(request).catch(() => ""));
    if (!reply) return void response.destroy();
    const { status = 200, headers, body } = reply;
    const plain = typeof body === "string";
    response.writeHead(status, { "content-type": plain ? "text/html" : "application/json", ...headers });
    response.end(plain ? body : JSON.stringify(body));
  });
}
