import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { UserError } from "../core/errors.ts";

const CHUNK = 64 * 1024;

/** Streams text to a file or else to standard output, no faster than it is taken. */
export async function writeOutput(parts: AsyncIterable<string> | Iterable<string>, file?: string): Promise<void> {
  try {
    await pipeline(inChunks(parts), file ? createWriteStream(file) : process.stdout, { end: Boolean(file) });
  } catch (error) {
    const { code, syscall, message } = error as NodeJS.ErrnoException;
    if (code === "EPIPE") return;
    if (syscall !== "open" && syscall !== "write") throw error;
    throw new UserError(`Cannot write ${file ?? "the output"}: ${message}.`, { cause: error });
  }
}

async function* inChunks(parts: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string> {
  let chunk = "";
  for await (const part of parts) {
    chunk += part;
    if (chunk.length < CHUNK) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}

/** Goes to standard error, so that standard output holds only the result. */
export function progress(text: string): void {
  console.error(`countersign: ${text}`);
}
