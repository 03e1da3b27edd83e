import { printable } from "../../core/printable.ts";
import type { AuditReport } from "./audit-report.ts";
import { notesOn, type Story } from "./story.ts";

type Cell = string | number | null;

const COLUMNS: Record<string, (story: Story) => Cell> = {
  proposal: ({ name }) => name,
  number: ({ number }) => number,
  kind: ({ kind }) => kind,
  agent: ({ agent }) => agent,
  class: (story) => story.class,
  opened: ({ opened }) => opened,
  outcome: ({ outcome }) => outcome,
  approvers: ({ approvers }) => approvers.join(" "),
  seconds_to_approval: ({ secondsToApproval }) => secondsToApproval,
  caught: ({ counts }) => counts.caught,
  denials: ({ counts }) => counts.denials,
  bypasses: ({ counts }) => counts.bypasses,
  digest: ({ digest }) => digest,
  summary: ({ summary }) => summary,
  repository: ({ repository }) => repository,
  voided: ({ voided }) => voided.join(" "),
  basis: ({ basis }) => basis,
  merged: ({ counts }) => counts.merged,
  ran: ({ counts }) => counts.ran,
  updates: ({ counts }) => counts.updates,
  what_was_caught: (story) => notesOn(story, "caught").join(" | "),
  what_was_denied: (story) => notesOn(story, "denial").join(" | "),
};

/** One row for each story, as RFC 4180 has it. */
export function* renderCsv({ briefs, storyOf }: AuditReport): Generator<string> {
  const line = (cells: Cell[]): string => `${cells.map(renderCell).join(",")}\r\n`;
  yield line(Object.keys(COLUMNS));
  for (const brief of briefs) {
    const story = storyOf(brief);
    yield line(Object.values(COLUMNS).map((column) => column(story)));
  }
}

/** A spreadsheet runs a cell that starts like a formula, and in some languages starts a new cell at a semicolon. */
function renderCell(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  const text = printable(cell).replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
