/**
 * MCP over standard input and output: one message a line. The SDK's transports are not used, since they build each
 * message and write it anew, which rounds large numbers and drops repeated keys and unknown fields.
 */

import type { Readable, Writable } from "node:stream";
import { UserError } from "../core/errors.ts";

export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

const [RETURN, NEWLINE] = [0x0d, 0x0a];

/** One side of the proxy. */
export interface Peer {
  input: Readable;
  output: Writable;
}

/** Hands on each whole line, without its ending, until the input ends. It waits while `onward` is far behind. */
export function readLines(input: Readable, onward: Writable, who: string, take: (line: Buffer) => void): Promise<void> {
  let parts: Buffer[] = [];
  let size = 0;
  const keep = (part: Buffer): void => {
    size += part.length;
    parts.push(part);
    if (size <= MAX_MESSAGE_BYTES) return;
    throw new UserError(`The ${who} sent a message of more than ${MAX_MESSAGE_BYTES / 1024 / 1024} MiB.`);
  };
  const split = (chunk: Buffer): void => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      keep(chunk.subarray(start, end));
      const whole = parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts, size);
      [parts, size, start] = [[], 0, end + 1];
      const line = whole.at(-1) === RETURN ? whole.subarray(0, -1) : whole;
      if (line.length > 0) take(line);
    }
    if (start < chunk.length) keep(chunk.subarray(start));
  };
  return new Promise((resolve, reject) => {
    input.on("end", resolve).on("close", resolve).on("error", reject);
    input.on("data", (chunk: Buffer) => {
      try {
        split(chunk);
      } catch (error) {
        input.destroy(error as Error);
      }
      if (onward.writableLength <= MAX_MESSAGE_BYTES) return;
      input.pause();
      onward.once("drain", () => input.resume());
    });
  });
}

export function writeLine(output: Writable, line: Buffer | string): void {
  if (!output.writable) return;
  output.cork();
  output.write(line);
  output.write("\n");
  output.uncork();
}
