import { Command, InvalidArgumentError } from "commander";
import { tellStory } from "../../audit/describe-event.ts";
import { exportLedger } from "../../audit/export-ledger.ts";
import { UserError } from "../../core/errors.ts";
import { keyFromHex } from "../../core/ledger/signing.ts";
import { describeRedaction } from "../../redaction/describe-redaction.ts";
import { findTarget } from "../../redaction/find-traces.ts";
import { eraseRemnants } from "../../redaction/purge.ts";
import { redact } from "../../redaction/redact.ts";
import { databaseUrl } from "../../store/database/database-url.ts";
import { openStoreForReading, openStoreToEdit } from "../../store/database/open-for-commands.ts";
import type { KeyFile } from "../../store/ledger/key-file.ts";
import { keyFileOf } from "../../store/ledger/key-file.ts";
import { readSigners } from "../../store/ledger/ledger.ts";
import { checkOutputFile, ledgerSettings, parseNumber, REPOSITORY_HELP, withLedger } from "../database.ts";
import { ProgressLine, writeOutput } from "../output.ts";

export function ledgerCommand(): Command {
  const ledger = new Command("ledger").description("read the signed record of what was proposed, approved and done");
  ledger
    .command("key")
    .description("print the public key that verifies exports and receipts")
    .action(() => printKey(existingKey()));
  ledger
    .command("export")
    .description("write a repository's ledger as JSON Lines, for `countersign verify`")
    .argument("<OWNER/REPO>", REPOSITORY_HELP)
    .option("-o, --output <FILE>", "write to this file (default: standard output)", checkOutputFile)
    .action(writeExport);
  ledger
    .command("show")
    .description("tell the story of one pull request or issue in plain words")
    .argument("<OWNER/REPO>", REPOSITORY_HELP)
    .argument("<NUMBER>", "the pull request or issue", parseNumber)
    .action((name: string, number: number) =>
      withLedger(name, async (db, repository) => console.log((await tellStory(db, repository, number)).join("\n"))),
    );
  ledger
    .command("redact")
    .description("remove the stored arguments of a dispatch, command or tool call, for good; the server may be running")
    .argument("<DIGEST>", "its digest, or a start of it that no other has", parseDigestPrefix)
    .action((prefix: string) => redactArguments(ledgerSettings().databaseUrl, existingKey(), prefix));
  ledger
    .command("rotate")
    .description("replace the signing key, and print the new public key")
    .option("--lost", "the old key is gone, and cannot sign for the new one")
    .action(({ lost }: { lost?: boolean }) => (lost ? replaceLostKey() : rotate()));
  return ledger;
}

function existingKey(): KeyFile {
  const key = keyFileOf(ledgerSettings());
  if (key.exists()) return key;
  throw new UserError(
    `There is no key at ${key.path}. \`countersign serve\` makes one at its first start. ` +
      "Run this with the server's DATABASE_URL and LEDGER_KEY_PATH.",
  );
}

function printKey(key: KeyFile): void {
  process.stdout.write(keyFromHex(key.read().key).export({ type: "spki", format: "pem" }));
}

async function writeExport(name: string, { output }: { output?: string }): Promise<void> {
  const progress = new ProgressLine();
  const visible = output !== undefined || !process.stdout.isTTY;
  const onEntry = (seq: number, of: number): void => {
    if (visible)
      progress.show(() => `Exported ${seq.toLocaleString("en-US")} of ${of.toLocaleString("en-US")} entries`);
  };
  await withLedger(name, (db, repository) =>
    writeOutput(exportLedger(db, repository, existingKey(), onEntry), output),
  ).finally(() => progress.clear());
}

function rotate(): void {
  const key = existingKey();
  key.rotate();
  printKey(key);
  console.error(
    `The key in ${key.path} is new, and a server that reads this file signs with it from now on. Back it up.\n` +
      "The old public key still verifies new exports. New receipts need this one.",
  );
}

async function replaceLostKey(): Promise<void> {
  const settings = ledgerSettings();
  const key = keyFileOf(settings);
  if (key.exists()) throw new UserError(`${key.path} exists. Leave out --lost, or move it away if it is of no use.`);
  const { db, close } = await openStoreForReading(settings.databaseUrl);
  const lost = await readSigners(db).finally(close);
  key.create(lost);
  printKey(key);
  console.error(
    [
      `${key.path} holds a new key, which vouches for what these signed:`,
      ...lost.map((one) => keyFromHex(one).export({ type: "spki", format: "pem" }).toString().trim()),
      "Check that each is a key that the App had. Verifiers now need the new public key.",
    ].join("\n"),
  );
}

function parseDigestPrefix(text: string): string {
  const prefix = /^(?:sha256:)?([0-9a-f]{8,64})(?:@\d+)?$/.exec(text.trim().toLowerCase())?.[1];
  if (!prefix) throw new InvalidArgumentError("Give 8 to 64 of its hex digits, from the start.");
  return prefix;
}

async function redactArguments(url: string, key: KeyFile, prefix: string): Promise<void> {
  const reader = await openStoreForReading(url);
  const target = await findTarget(reader.db, prefix).finally(reader.close);
  const store = await openStoreToEdit(url);
  try {
    const { engine } = databaseUrl(url);
    const redaction = await redact(store, key, target, Date.now());
    console.log((await describeRedaction(store.db, engine, target, redaction)).join("\n"));
    await eraseRemnants(store.db, engine).catch((cause: Error) => {
      throw new UserError(
        `No table holds the arguments, but the database's files may: ${cause.message}. Run this command again.`,
        { cause },
      );
    });
  } finally {
    await store.close();
  }
}
