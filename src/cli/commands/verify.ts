import { createReadStream, readFileSync, statSync } from "node:fs";
import { type AllowedSigner, parseAllowedSigners } from "../../audit/allowed-signers.ts";
import { describeVerified, readPublicKey, verifyLedger } from "../../audit/verify-ledger.ts";
import { UserError } from "../../core/errors.ts";
import type { Digest } from "../../core/ids.ts";
import { openClone } from "../../git/clone.ts";
import { ProgressLine } from "../output.ts";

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
  const checks = { key, clone, signers, heads: options.head, note };
  const verified = await verifyLedger(read(file, progress), checks).finally(() => progress.clear());
  console.log(describeVerified(verified, clone !== undefined).join("\n"));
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
