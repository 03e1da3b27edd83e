import { statSync } from "node:fs";
import { Command, InvalidArgumentError, Option } from "commander";
import { z } from "zod";
import { tellStory } from "../../audit/describe-event.ts";
import { exportLedger } from "../../audit/export-ledger.ts";
import { type Choice, makeReceipt } from "../../audit/make-receipt.ts";
import { gatherReport } from "../../audit/report/audit-report.ts";
import { renderCsv } from "../../audit/report/render-csv.ts";
import { renderPage } from "../../audit/report/render-page.ts";
import { UserError } from "../../core/errors.ts";
import { keyFromHex } from "../../core/ledger/signing.ts";
import type { Repository } from "../../core/repository.ts";
import { describeRedaction } from "../../redaction/describe-redaction.ts";
import { findTarget } from "../../redaction/find-traces.ts";
import { eraseRemnants } from "../../redaction/purge.ts";
import { redact } from "../../redaction/redact.ts";
import { databaseUrl } from "../../store/database/database-url.ts";
import { openStoreToEdit } from "../../store/database/open-for-commands.ts";
import { type KeyFile, keyFileOf } from "../../store/ledger/key-file.ts";
import { readSigners } from "../../store/ledger/ledger.ts";
import { findRepository } from "../../store/repositories.ts";
import type { Db } from "../../store/tables.ts";
import { configuredDatabase, ledgerSettings, withDatabase } from "../database.ts";
import { ProgressLine, writeOutput } from "../output.ts";

const REPOSITORY_HELP = "the repository, by name or by id";

export const ledgerCommand = new Command("ledger").description(
  "read the signed record of what was proposed, approved and done",
);
ledgerCommand
  .command("key")
  .description("print the public key that verifies exports and receipts")
  .action(() => printKey(existingKey()));
ledgerCommand
  .command("export")
  .description("write a repository's ledger as JSON Lines, for `countersign verify`")
  .argument("<OWNER/REPO>", REPOSITORY_HELP)
  .option("-o, --output <FILE>", "write to this file (default: standard output)", checkOutputFile)
  .action(writeExport);
ledgerCommand
  .command("show")
  .description("tell the story of one pull request or issue in plain words")
  .argument("<OWNER/REPO>", REPOSITORY_HELP)
  .argument("<NUMBER>", "the pull request or issue", parseNumber)
  .action((name: string, number: number) =>
    withLedger(name, async (db, repository) => console.log((await tellStory(db, repository, number)).join("\n"))),
  );
ledgerCommand
  .command("redact")
  .description("remove the stored arguments of a dispatch, command or tool call, for good; the server may be running")
  .argument("<DIGEST>", "its digest, or a start of it that no other has", parseDigestPrefix)
  .action((prefix: string) => redactArguments(configuredDatabase(), existingKey(), prefix));
ledgerCommand
  .command("rotate")
  .description("replace the signing key, and print the new public key")
  .option("--lost", "the old key is gone, and cannot sign for the new one")
  .action(({ lost }: { lost?: boolean }) => (lost ? replaceLostKey() : rotate()));

function existingKey(): KeyFile {
  const key = keyFileOf(ledgerSettings());
  if (key.exists()) return key;
  throw new UserError(
    `There is no key at ${key.path}. \`countersign serve\` makes one at its first start. ` +
      "Run this with the server's DATABASE_URL and LEDGER_KEY_PATH.",
  );
}

function printKey(key: KeyFile): void {
  process.stdout.write(toPem(key.read().key));
}

function toPem(hex: string): string {
  return keyFromHex(hex).export({ type: "spki", format: "pem" }).toString();
}

async function writeExport(name: string, { output }: { output?: string }): Promise<void> {
  const progress = new ProgressLine();
  const visible = output !== undefined || !process.stdout.isTTY;
  const onEntry = (seq: number, of: number): void => {
    if (visible) progress.show(() => `Exported ${entriesDone(seq, of)}`);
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
  const lost = await withDatabase(settings.databaseUrl, readSigners);
  key.create(lost);
  printKey(key);
  console.error(`${key.path} holds a new key, which vouches for what these signed:`);
  for (const one of lost) console.error(toPem(one).trim());
  console.error("Check that each is a key that the App had. Verifiers now need the new public key.");
}

function parseDigestPrefix(text: string): string {
  const prefix = /^(?:sha256:)?([0-9a-f]{8,64})(?:@\d+)?$/.exec(text.trim().toLowerCase())?.[1];
  if (!prefix) throw new InvalidArgumentError("Give 8 to 64 of its hex digits, from the start.");
  return prefix;
}

async function redactArguments(url: string, key: KeyFile, prefix: string): Promise<void> {
  const target = await withDatabase(url, (db) => findTarget(db, prefix));
  const store = await openStoreToEdit(url);
  try {
    const { engine } = databaseUrl(url);
    const redaction = await redact(store, key, target, Date.now());
    console.log((await describeRedaction(store.db, engine, target, redaction)).join("\n"));
    await eraseRemnants(store.db, engine).catch((cause: Error) => {
      const problem = `No table holds the arguments, but the database's files may: ${cause.message}`;
      throw new UserError(`${problem}. Run this command again.`, { cause });
    });
  } finally {
    await store.close();
  }
}

export const receiptCommand = new Command("receipt")
  .description("print a signed in-toto statement, in a DSSE envelope, that a merge or a run had authority")
  .argument("<OWNER/REPO>", REPOSITORY_HELP)
  .argument("<NUMBER>", "the pull request or issue; its merge is meant, or else its latest run", parseNumber)
  .option("--run <ID>", "this workflow run instead", parseNumber)
  .option("--digest <PREFIX>", "the latest use of this digest instead", parsePrefix)
  .action(async (name: string, number: number, choice: Choice) => {
    const key = keyFileOf(ledgerSettings());
    const made = await withLedger(name, (db, repository) => makeReceipt(db, repository, number, key.read(), choice));
    console.log(JSON.stringify(made));
  });

function parsePrefix(text: string): string {
  if (!/^[0-9a-f]{12,64}$/i.test(text)) throw new InvalidArgumentError("Give 12 to 64 hex digits.");
  return text.toLowerCase();
}

const FORMATS = {
  html: renderPage,
  json: (report: object) => `${JSON.stringify(report, null, 2)}\n`,
  csv: renderCsv,
};

interface ReportOptions {
  since?: Date;
  format: keyof typeof FORMATS;
  output?: string;
}

export const reportCommand = new Command("report")
  .description("write one page on what agents proposed and what the gate did, for a lead or an auditor")
  .argument("<OWNER/REPO>", REPOSITORY_HELP)
  .option("--since <DATE>", "only what has had an entry since this day or time, in UTC unless it says", parseDate)
  .addOption(new Option("--format <FORMAT>", "what to write").choices(Object.keys(FORMATS)).default("html"))
  .option("-o, --output <FILE>", "write to this file (default: standard output)", checkOutputFile)
  .action(async (name: string, { since, format, output }: ReportOptions) => {
    const progress = new ProgressLine();
    const onEntry = (seq: number, of: number): void => progress.show(() => `Read ${entriesDone(seq, of)}`);
    const report = await withLedger(name, (db, repository) =>
      gatherReport(db, repository, { since, now: new Date(), onEntry }),
    ).finally(() => progress.clear());
    await writeOutput([FORMATS[format](report)], output);
  });

function parseDate(text: string): Date {
  const unambiguous = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);
  if (unambiguous.safeParse(text).success) return new Date(text);
  if (z.iso.datetime({ local: true }).safeParse(text).success) return new Date(`${text}Z`);
  throw new InvalidArgumentError("Give a day such as 2027-01-31, or a time such as 2027-01-31T09:00:00Z.");
}

async function withLedger<T>(name: string, use: (db: Db, repository: Repository) => Promise<T>): Promise<T> {
  return withDatabase(configuredDatabase(), async (db) => use(db, await findRepository(db, name)));
}

function entriesDone(seq: number, of: number): string {
  return `${seq.toLocaleString("en-US")} of ${of.toLocaleString("en-US")} entries`;
}

/** For `--output`, which replaces a file: never the ledger itself or its key, under any name. */
function checkOutputFile(file: string): string {
  const settings = ledgerSettings();
  const database = databaseUrl(settings.databaseUrl);
  const stored = database.engine === "sqlite" ? ["", "-wal", "-shm"].map((suffix) => database.path + suffix) : [];
  const own = identity(file);
  if (own !== null && [...stored, keyFileOf(settings).path].some((path) => identity(path) === own)) {
    throw new UserError(`${file} holds the App's database or its key. Give --output another file.`);
  }
  return file;
}

function identity(path: string): string | null {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats ? `${stats.dev}/${stats.ino}` : null;
}

/** The number of a pull request, an issue or a run. */
function parseNumber(text: string): number {
  if (!/^#?[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError("Give a number, such as 12.");
  return Number(text.replace("#", ""));
}
