import { z } from "zod";
import { gatherReport } from "../../audit/report/audit-report.ts";
import { renderCsv } from "../../audit/report/render-csv.ts";
import { renderPage } from "../../audit/report/render-page.ts";
import { UserError } from "../../core/errors.ts";
import type { REPORT_FORMATS } from "../arguments.ts";
import { checkOutputFile, withLedger } from "../database.ts";
import { entriesDone, ProgressLine, writeOutput } from "../output.ts";

const FORMATS = {
  html: renderPage,
  json: (report: object) => `${JSON.stringify(report, null, 2)}\n`,
  csv: renderCsv,
} satisfies Record<(typeof REPORT_FORMATS)[number], unknown>;

interface ReportOptions {
  since?: string;
  format: keyof typeof FORMATS;
  output?: string;
}

export async function report(name: string, { since: day, format, output }: ReportOptions): Promise<void> {
  const since = day === undefined ? undefined : parseDate(day);
  checkOutputFile(output);
  const progress = new ProgressLine();
  const onEntry = (seq: number, of: number): void => progress.show(() => `Read ${entriesDone(seq, of)}`);
  const report = await withLedger(name, (db, repository) =>
    gatherReport(db, repository, { since, now: new Date(), onEntry }),
  ).finally(() => progress.clear());
  await writeOutput([FORMATS[format](report)], output);
}

function parseDate(text: string): Date {
  const unambiguous = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);
  if (unambiguous.safeParse(text).success) return new Date(text);
  if (z.iso.datetime({ local: true }).safeParse(text).success) return new Date(`${text}Z`);
  throw new UserError("--since is invalid. Give a day such as 2027-01-31, or a time such as 2027-01-31T09:00:00Z.");
}
