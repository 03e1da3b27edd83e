import { printable } from "../../core/printable.ts";
import type { AuditReport } from "./audit-report.ts";

/** One object with all of the report. Its stories are written one at a time. */
export function* renderJson(report: AuditReport): Generator<string> {
  const { account, generated, period, totals, parts, briefs, storyOf } = report;
  // An open end is an invalid date, which is written as null.
  const times = { generated, since: new Date(period.since), until: new Date(period.until) };
  const about = account === null ? { ...parts[0], ...times } : { account, ...times, totals, repositories: parts };
  yield `${indented(about, "").slice(0, -2)},\n  "proposals": [`;
  for (const [index, brief] of briefs.entries()) yield `${index > 0 ? "," : ""}\n${indented(storyOf(brief), "    ")}`;
  yield "\n  ]\n}\n";
}

/** What a terminal would act on is escaped, and reads back as it was. */
function indented(value: object, indent: string): string {
  const lines = JSON.stringify(value, null, 2).split("\n");
  return lines.map((line) => indent + printable(line)).join("\n");
}
