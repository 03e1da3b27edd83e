import { Command, InvalidArgumentError, Option } from "commander";
import { z } from "zod";
import { gatherReport } from "../../audit/report/audit-report.ts";
import { renderCsv } from "../../audit/report/render-csv.ts";
import { renderPage } from "../../audit/report/render-page.ts";
import { checkOutputFile, REPOSITORY_HELP, withLedger } from "../database.ts";
import { ProgressLine, writeOutput } from "../output.ts";

const FORMATS = {
  html: renderPage,
  json: (report: object) => `${JSON.stringify(report, null, 2)}\n`,
  csv: renderCsv,
};

interface Options {
  since?: Date;
  format: keyof typeof FORMATS;
  output?: string;
}

export function reportCommand(): Command {
  return new Command("report")
    .description("write one page on what agents proposed and what the gate did, for a lead or an auditor")
    .argument("<OWNER/REPO>", REPOSITORY_HELP)
    .option("--since <DATE>", "only what has had an entry since this day or time, in UTC unless it says", parseDate)
    .addOption(new Option("--format <FORMAT>", "what to write").choices(Object.keys(FORMATS)).default("html"))
    .option("-o, --output <FILE>", "write to this file (default: standard output)", checkOutputFile)
    .action(async (name: string, { since, format, output }: Options) => {
      const progress = new ProgressLine();
      const onEntry = (seq: number, of: number): void =>
        progress.show(() => `Read ${seq.toLocaleString("en-US")} of ${of.toLocaleString("en-US")} entries`);
      const report = await withLedger(name, (db, repository) =>
        gatherReport(db, repository, { since, now: new Date(), onEntry }),
      ).finally(() => progress.clear());
      await writeOutput([FORMATS[format](report)], output);
    });
}

function parseDate(text: string): Date {
  if (
    z.iso
      .date()
      .or(z.iso.datetime({ offset: true }))
      .safeParse(text).success
  )
    return new Date(text);
  if (z.iso.datetime({ local: true }).safeParse(text).success) return new Date(`${text}Z`);
  throw new InvalidArgumentError("Give a day such as 2027-01-31, or a time such as 2027-01-31T09:00:00Z.");
}
