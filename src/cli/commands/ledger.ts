import { tellStory } from "../../audit/describe-event.ts";
import { exportLedger } from "../../audit/export-ledger.ts";
import { type Choice, makeReceipt } from "../../audit/make-receipt.ts";
import { keyFileOf } from "../../store/ledger/key-file.ts";
import { checkOutputFile, existingKey, ledgerSettings, withLedger } from "../database.ts";
import { writeOutput } from "../output.ts";
import { ProgressLine } from "../progress.ts";

export function show(name: string, number: number): Promise<void> {
  return withLedger(name, async (db, repository) => console.log((await tellStory(db, repository, number)).join("\n")));
}

export async function writeExport(name: string, { output }: { output?: string }): Promise<void> {
  checkOutputFile(output);
  const progress = new ProgressLine();
  const visible = output !== undefined || !process.stdout.isTTY;
  const onEntry = (seq: number, of: number): void => {
    if (visible) progress.count(seq, of, "entries exported");
  };
  await withLedger(name, (db, repository) =>
    writeOutput(exportLedger(db, repository, existingKey(), onEntry), output),
  ).finally(() => progress.clear());
}

export async function receipt(name: string, number: number, choice: Choice): Promise<void> {
  const key = keyFileOf(ledgerSettings());
  const made = await withLedger(name, (db, repository) => makeReceipt(db, repository, number, key.read(), choice));
  console.log(JSON.stringify(made));
}
