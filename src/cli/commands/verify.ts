import { createReadStream, readFileSync, statSync } from "node:fs";
import { type AllowedSigner, parseAllowedSigners } from "../../audit/allowed-signers.ts";
import { describeVerified, readPublicKey, verifyLedger } from "../../audit/verify-ledger.ts";
import { describeReceipt, startsLikeReceipt, verifyReceipt } from "../../audit/verify-receipt.ts";
import { UserError } from "../../core/errors.ts";
import type { Digest } from "../../core/ids.ts";
import { openClone } from "../../git/clone.ts";
import { ProgressLine } from "../progress.ts";

/** More than the receipt of the largest action that the App takes. */
const MAX_RECEIPT_MB = 256;
const START_BYTES = 256;

interface Options {
  key: string;
  git?: string;
  signers?: string;
  head?: Digest[];
}

export async function verify(file: string, options: Options): Promise<void> {
  const key = readPublicKey(options.key, () => readFileSync(options.key, "utf8"));
  const signers = options.signers === undefined ? undefined : readSigners(options.signers);
  const clone = options.git === undefined ? undefined : await openClone(options.git);
  const progress = new ProgressLine();
  const note = (text: string): void => {
    progress.clear();
    console.log(text);
  };
  const { start, chunks } = await peek(read(file, progress));
  if (startsLikeReceipt(start)) {
    if (options.head) throw new UserError(`${file} is a receipt, which holds no chain. --head is for an export.`);
    const text = await readReceipt(chunks).finally(() => progress.clear());
    console.log(describeReceipt(await verifyReceipt(text, { key, clone, signers })).join("\n"));
    return;
  }
  const checks = { key, clone, signers, heads: options.head, note };
  const verified = await verifyLedger(chunks, checks).finally(() => progress.clear());
  console.log(describeVerified(verified, clone !== undefined).join("\n"));
}

/** How a stream starts, and all of it. */
async function peek(stream: AsyncGenerator<Buffer>): Promise<{ start: string; chunks: AsyncGenerator<Buffer> }> {
  let first = Buffer.alloc(0);
  while (first.length < START_BYTES) {
    const { value, done } = await stream.next();
    if (done) break;
    first = Buffer.concat([first, value]);
  }
  async function* chunks(): AsyncGenerator<Buffer> {
    try {
      yield first;
      yield* stream;
    } finally {
      await stream.return(null);
    }
  }
  return { start: first.toString(), chunks: chunks() };
}

async function readReceipt(chunks: AsyncIterable<Buffer>): Promise<string> {
  const all: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    all.push(chunk);
    size += chunk.length;
    if (size > MAX_RECEIPT_MB * 1e6) throw new UserError(`Refused the receipt: it has more than ${MAX_RECEIPT_MB} MB.`);
  }
  return new TextDecoder().decode(Buffer.concat(all));
}

function readSigners(file: string): AllowedSigner[] {
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(file));
  } catch (cause) {
    throw new UserError(`Cannot read ${file}: ${(cause as Error).message}.`, { cause });
  }
  return parseAllowedSigners(text, file);
}

async function* read(file: string, progress: ProgressLine): AsyncGenerator<Buffer> {
  const megabytes = (bytes: number): string => Math.round(bytes / 1e6).toLocaleString("en-US");
  try {
    const size = file === "-" ? 0 : statSync(file).size;
    let done = 0;
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      yield chunk;
      done += chunk.length;
      progress.show(() => `Verified ${megabytes(done)}${size > 0 ? ` of ${megabytes(size)}` : ""} MB`);
    }
  } catch (cause) {
    throw new UserError(`Cannot read ${file}: ${(cause as Error).message}.`, { cause });
  }
}
