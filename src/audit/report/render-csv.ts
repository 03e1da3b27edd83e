import { printable } from "../../core/printable.ts";
import { type AuditReport, countIncidents, type Story } from "./audit-report.ts";

type Cell = string | number | null;

const COLUMNS: Record<string, (story: Story, since: string | null) => Cell> = {
  proposal: ({ name }) => name,
  number: ({ number }) => number,
  kind: ({ kind }) => kind,
  agent: ({ agent }) => agent,
  class: (story) => story.class,
  opened: ({ opened }) => opened,
  outcome: ({ outcome }) => outcome,
  approvers: ({ approvers }) => approvers.join(" "),
  seconds_to_approval: ({ secondsToApproval }) => secondsToApproval,
  caught: ({ timeline }, since) => countIncidents(timeline, "caught", since),
  denials: ({ timeline }, since) => countIncidents(timeline, "denial", since),
  bypasses: ({ timeline }, since) => countIncidents(timeline, "bypass", since),
  digest: ({ digest }) => digest,
  summary: ({ summary }) => summary,
};

/** One row for each proposal, as RFC 4180 has it. */
export function renderCsv({ proposals, since }: AuditReport): string {
  const rows = proposals.map((story) => Object.values(COLUMNS).map((column) => column(story, since)));
  return [Object.keys(COLUMNS), ...rows].map((row) => `${row.map(renderCell).join(",")}\r\n`).join("");
}

/** A spreadsheet runs a cell that starts like a formula, and in some languages starts a new cell at a semicolon. */
function renderCell(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  const text = printable(cell).replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
