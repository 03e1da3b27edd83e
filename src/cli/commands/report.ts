import { type AuditReport, withReport } from "../../audit/report/audit-report.ts";
import { renderCsv } from "../../audit/report/render-csv.ts";
import { renderJson } from "../../audit/report/render-json.ts";
import { renderPage } from "../../audit/report/render-page.ts";
import { repositoryTable } from "../../audit/report/repository-table.ts";
import { findRepository, repositoriesOf } from "../../store/repositories.ts";
import type { REPORT_FORMATS } from "../arguments.ts";
import { checkOutputFile, configuredDatabase, withDatabase } from "../database.ts";
import { writeOutput } from "../output.ts";
import { parsePeriod } from "../period.ts";
import { ProgressLine } from "../progress.ts";

const FORMATS = {
  html: (report) => [renderPage(report)],
  json: renderJson,
  csv: renderCsv,
} satisfies Record<(typeof REPORT_FORMATS)[number], (report: AuditReport) => Iterable<string>>;

interface ReportOptions {
  since?: string;
  until?: string;
  format: keyof typeof FORMATS;
  output?: string;
}

export async function report(name: string, { format, output, ...ends }: ReportOptions): Promise<void> {
  const now = new Date();
  const period = parsePeriod(ends, now.getTime());
  checkOutputFile(output);
  // Digits are a repository's id, so an account with such a name takes a slash after it.
  const account = /^(?!\d+$)([^/]+)\/?$/.exec(name)?.[1] ?? null;
  const progress = new ProgressLine();
  await withDatabase(configuredDatabase(), async (db) => {
    const repositories = account === null ? [await findRepository(db, name)] : await repositoriesOf(db, account);
    const onProgress = (done: number, stories: number, of: number): void => {
      const within = `proposals${account === null ? "" : `, in repository ${done + 1} of ${repositories.length}`}`;
      progress.count(stories, of, within);
    };
    const options = { account: account && (repositories[0]?.owner ?? account), period, now, onProgress };
    await withReport(db, repositories, options, async (report) => {
      progress.clear();
      await writeOutput(FORMATS[format](report), output);
      if (account !== null) (output === undefined ? console.error : console.log)(repositoryTable(report).join("\n"));
      if (report.parts.some((part) => "error" in part)) process.exitCode = 2;
    });
  }).finally(() => progress.clear());
}
