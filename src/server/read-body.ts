import type { IncomingMessage } from "node:http";
import { finished } from "node:stream";

/**
 * A request's body, or null as soon as it is known to pass `limit` bytes. The rest is then read and dropped: closing
 * the socket under a sender that is still writing would reset it before the sender saw the answer.
 */
export function readBody(request: IncomingMessage, limit: number): Promise<string | null> {
  if (Number(request.headers["content-length"]) > limit) return Promise.resolve(null);
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= limit) {
        chunks.push(chunk);
      } else {
        chunks.length = 0;
        resolve(null);
      }
    });
    finished(request, (error) => (error ? reject(error) : resolve(Buffer.concat(chunks).toString())));
  });
}
