import type { IncomingMessage, ServerResponse } from "node:http";
import { finished } from "node:stream";

export type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/**
 * A request's body, or null as soon as it is known to pass `limit` bytes. The rest is then read and dropped: closing
 * the socket under a sender that is still writing would reset it before the sender saw the answer.
 */
export function readBytes(request: IncomingMessage, limit: number): Promise<Buffer | null> {
  if (Number(request.headers["content-length"]) > limit) return Promise.resolve(null);
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      chunks.push(chunk);
      if (size <= limit) return;
      chunks.length = 0;
      resolve(null);
    });
    finished(request, (error) => (error ? reject(error) : resolve(Buffer.concat(chunks.splice(0)))));
  });
}

export async function readBody(request: IncomingMessage, limit: number): Promise<string | null> {
  return (await readBytes(request, limit))?.toString() ?? null;
}
