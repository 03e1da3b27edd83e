import type { IncomingMessage } from "node:http";
import { HttpError } from "../http-error.ts";

export async function readBody(request: IncomingMessage, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= limit) chunks.push(chunk);
  }
  if (size > limit) throw new HttpError(413, `The body is larger than ${limit} bytes.`);
  return Buffer.concat(chunks);
}
