import { createPublicKey, type KeyObject } from "node:crypto";
import { createReadStream, readFileSync, statSync } from "node:fs";
import { Command, InvalidArgumentError } from "commander";
import { describeVerified, verifyLedger } from "../../audit/verify-ledger.ts";
import { UserError } from "../../core/errors.ts";
import { Digest } from "../../core/ids.ts";
import { openClone } from "../../git/clone.ts";
import { ProgressLine } from "../output.ts";

interface Options {
  key: string;
  git?: string;
  head?: Digest[];
}

export const verifyCommand = new Command("verify")
  .description("check an exported ledger offline: its signatures, each decision, and what landed")
  .argument("<FILE>", "from `countersign ledger export`, or - for standard input")
  .requiredOption("--key <PUBLIC_KEY_FILE>", "from `countersign ledger key`")
  .option("--git <DIR>", "a clone, in which to check each landed commit against the approved changes")
  .option("--head <HASH>", "a ledger head from a check run, which the export has to hold; can be repeated", addHead)
  .action(verify);

async function verify(file: string, options: Options): Promise<void> {
  const key = readPublicKey(options.key);
  const clone = options.git === undefined ? undefined : await openClone(options.git);
  const progress = new ProgressLine();
  const note = (text: string): void => {
    progress.clear();
    console.log(text);
  };
  const checks = { key, clone, heads: options.head, note };
  const verified = await verifyLedger(read(file, progress), checks).finally(() => progress.clear());
  console.log(describeVerified(verified, clone !== undefined).join("\n"));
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

function readPublicKey(file: string): KeyObject {
  try {
    const key = createPublicKey(readFileSync(file, "utf8").trim());
    if (key.asymmetricKeyType !== "ed25519") throw new Error("it holds another kind of key");
    return key;
  } catch (cause) {
    const problem = `${file} gives no Ed25519 public key: ${(cause as Error).message}`;
    throw new UserError(`${problem}. \`countersign ledger key\` prints the App's.`, { cause });
  }
}

function addHead(text: string, earlier: Digest[] = []): Digest[] {
  const given = text.trim().toLowerCase();
  const head = Digest.safeParse(given.replace(/^sha256:/, ""));
  if (!head.success) throw new InvalidArgumentError('Give the 64 hex digits that follow "Ledger head" in a check run.');
  return [...earlier, head.data];
}
