import { printable } from "../../core/printable.ts";
import { type AuditReport, byGravity, type Part, type Totals } from "./audit-report.ts";
import type { Counts } from "./story.ts";

export const COLUMNS: [heading: string, count: keyof Counts][] = [
  ["Proposals", "proposals"],
  ["Merged", "merged"],
  ["Ran", "ran"],
  ["Caught", "caught"],
  ["Denials", "denials"],
  ["Bypasses", "bypasses"],
  ["Observed", "observed"],
];

export const figure = (value: number): string => value.toLocaleString("en-US");

/** Those that failed come first, then by gravity, and then the busiest. A name that several have had gets its id. */
export function listParts({ parts }: AuditReport): Part[] {
  const uses = new Map<string, number>();
  for (const { repository } of parts) uses.set(repository, (uses.get(repository) ?? 0) + 1);
  return parts
    .map((part) =>
      uses.get(part.repository) === 1 ? part : { ...part, repository: `${part.repository} (${part.id})` },
    )
    .sort((a, b) =>
      "error" in a || "error" in b
        ? Number("error" in b) - Number("error" in a)
        : byGravity(a.totals, b.totals) || b.totals.proposals - a.totals.proposals,
    );
}

/** For a terminal: a line for each of an account's repositories, and their sum. */
export function repositoryTable(report: AuditReport): string[] {
  const parts = listParts(report);
  const read = parts.filter((part) => "totals" in part).length;
  const cells = (totals: Totals): string =>
    COLUMNS.map(([heading, count]) => figure(totals[count]).padStart(heading.length)).join("  ");
  const rows: [string, string][] = [
    ["REPOSITORY", COLUMNS.map(([heading]) => heading.toUpperCase()).join("  ")],
    ...parts.map((part): [string, string] => [
      part.repository,
      "error" in part ? `Could not be read. ${part.error}` : cells(part.totals),
    ]),
    [read === parts.length ? "Total" : `Total of ${read} of ${parts.length}`, cells(report.totals)],
  ];
  const width = rows.reduce((most, [name]) => Math.max(most, name.length), 0);
  return rows.map(([name, rest]) => printable(`${name.padEnd(width)}  ${rest}`));
}
