/** A backtest for a terminal, and as JSON. Subjects, paths and names are other people's text. */

import { inColumns } from "../core/columns.ts";
import { cut } from "../core/cut.ts";
import type { Oid } from "../core/ids.ts";
import { groupBy } from "../core/lists.ts";
import { printable } from "../core/printable.ts";
import { RISK_CLASSES } from "../core/verdict/risk-class.ts";
import { count, paragraphs, some } from "../markdown/markdown.ts";
import { linesOf } from "./additions.ts";
import type { Backtest } from "./backtest.ts";
import { approvalsOf, type JudgedChange, type Ruling } from "./ruling.ts";
import type { Effect } from "./suggest.ts";
import { costliestPaths, type Totals, totalsOf } from "./totals.ts";

const SUBJECT = 72;
const MARKS = 24;
const PATH = 200;

const EFFECTS: Record<keyof Effect, string> = {
  noPermission: "no longer need /allow",
  noApproval: "no longer need an approval",
  fewerApprovals: "need fewer approvals",
  moreApprovals: "need more approvals",
};

/** What was asked. */
export interface Setting {
  branch: string;
  tip: Oid;
  /** Where the policy came from. Null for the defaults. */
  policy: string | null;
  mode: "enforce" | "observe";
  mergeMethods: string[];
}

export function toJson({ changes, unread, root, suggestions, together }: Backtest, setting: Setting): object {
  return {
    ...setting,
    changes: changes.map(({ commit, base, head, subject, agent, marks, governed, ruling }) => ({
      ...{ commit, base, head, subject, agent: agent?.login ?? null, marks, governed },
      ...{ class: ruling.class, outcome: ruling.outcome, reasons: ruling.reasons, approvals: approvalsOf(ruling) },
      ...{ needs: ruling.needs, allow: ruling.allow, files: ruling.changes.length, notes: ruling.notes },
    })),
    unread,
    root,
    totals: { all: totalsOf(changes), governed: totalsOf(changes.filter(({ governed }) => governed)) },
    paths: costliestPaths(changes),
    suggestions: suggestions.map(({ what, addition, effect }) => ({ what, lines: linesOf(addition), effect })),
    together,
  };
}

export function toText(result: Backtest, setting: Setting): string {
  const { changes } = result;
  const heading = [
    `${count(changes.length, "change")} on ${setting.branch}, each judged as if an agent had proposed it`,
    `Policy: ${setting.policy}${setting.mode === "observe" ? ", which blocks nothing under `mode: observe`" : ""}`,
  ];
  const any = changes.length > 0;
  return paragraphs(
    any && table([["COMMIT", "CLASS", "NEEDS", "MARKS", "SUBJECT"], ...changes.map(rowOf)]),
    lines(heading),
    any && formatTotals(changes),
    formatPaths(changes),
    ...formatSuggestions(result),
    ...formatGaps(result, setting),
  );
}

function rowOf({ commit, subject, marks, ruling }: JudgedChange): string[] {
  const needs = [
    approvalsOf(ruling) > 0 && count(approvalsOf(ruling), "approval"),
    ruling.allow !== null && "/allow",
    ...ruling.reasons.flatMap(({ code }) => (/^(approval-needed|no-criterion|authorized)$/.test(code) ? [] : code)),
  ];
  const risk = ruling.class?.toUpperCase() ?? "-";
  const needed = [...new Set(needs.filter(Boolean))].join(", ") || "nothing";
  return [short(commit), risk, needed, cut(marks.join(",") || "-", MARKS), cut(subject, SUBJECT)];
}

function formatTotals(changes: JudgedChange[]): string {
  const [all, governed] = [totalsOf(changes), totalsOf(changes.filter((change) => change.governed))];
  const row = (name: string, read: (totals: Totals) => number | undefined): string[] => [
    name,
    ...[all, governed].map((totals) => String(read(totals) ?? 0).padStart("GOVERNED".length)),
  ];
  const marked = changes.filter(({ marks }) => marks.length > 0).length;
  const names = Object.entries(all.marks).map(([name, amount]) => `${cut(name, MARKS)} ${amount}`);
  return paragraphs(
    table([
      ["", "     ALL", "GOVERNED"],
      row("Changes", (totals) => totals.changes),
      ...RISK_CLASSES.toReversed().map((risk) => row(risk.toUpperCase(), ({ classes }) => classes[risk])),
      ...Object.keys(all.reasons).map((code) => row(code, ({ reasons }) => reasons[code])),
    ]),
    lines([
      `${count(marked, "change")} carried an agent's marks${marked > 0 ? `: ${some(names, "more").join(", ")}` : ""}.`,
      "The App may govern more: it also sees who opened a pull request, and who pushed.",
    ]),
  );
}

function formatPaths(changes: JudgedChange[]): string | null {
  const rows = costliestPaths(changes).map((one) => [`  ${one.changes}`, one.class.toUpperCase(), cut(one.path, PATH)]);
  return rows.length > 0 ? `The paths that most often needed more than an approval:\n${table(rows)}` : null;
}

function formatSuggestions({ suggestions, together }: Backtest): string[] {
  if (suggestions.length === 0) return [];
  return [
    "Lines that would have spared work. Put them under the same key if your policy has it. None loosens what is CRITICAL.",
    ...suggestions.map(
      ({ what, addition, effect }) => `# ${what}\n# ${formatEffect(effect)}.\n${linesOf(addition).trimEnd()}`,
    ),
    ...(together ? [`Together: ${formatEffect(together)}.`] : []),
  ];
}

function formatEffect(effect: Effect): string {
  return (Object.keys(EFFECTS) as (keyof Effect)[])
    .filter((key) => effect[key].length > 0)
    .map((key) => `${count(effect[key].length, "change")} would ${EFFECTS[key]}`)
    .join(", and ");
}

/** What the figures leave out, or rest on. */
function formatGaps({ changes, unread, root }: Backtest, { mergeMethods }: Setting): string[] {
  const noted = changes.flatMap(({ commit, ruling }) => ruling.notes.map((note) => ({ commit, ...note })));
  const byMethod = changes.some(({ ruling }) =>
    ruling.reasons.some((reason) => reason.code === "rebase-needed" && reason.cause !== "moved"),
  );
  const named = (all: { commit: Oid }[]): string =>
    some(
      all.map(({ commit }) => short(commit)),
      "more",
    ).join(", ");
  const gaps = [
    ...[...groupBy(noted, ({ code }) => code).values()].map((all) =>
      formatDoubt(all[0] as (typeof noted)[number], named(all)),
    ),
    unread.length > 0 && `Not read, and not counted: ${named(unread)}. ${unread[0]?.why}`,
    root !== null && `The history starts at ${short(root)}, which was no pull request and is not counted.`,
    byMethod &&
      `rebase-needed is with the merge methods ${mergeMethods.join(", ")}. Name those that you allow with --merge-methods.`,
  ];
  return gaps.flatMap((gap) => (gap ? printable(gap) : []));
}

/** `explain` words a conflict for a branch that can still be rebased. These have landed. */
function formatDoubt({ code, message, commit }: Ruling["notes"][number] & { commit: Oid }, commits: string): string {
  const start = `The App may have judged ${commits} otherwise than the table says.`;
  return code === "rebase-conflict"
    ? `${start} Rebasing the merged branch here ran into a conflict, and a clone cannot tell whether GitHub would have met it too. ` +
        "If not, the check would have said rebase-needed, and the agent would have had to rebase or squash first. " +
        "Nothing has to be done now. If your repository allows no rebase merges, say so with --merge-methods."
    : `${start} This clone lacks something that the App would have read. Fetch it, and run this again. In ${short(commit)}: ${message}`;
}

function table(rows: string[][]): string {
  return lines(inColumns(rows));
}

function lines(texts: string[]): string {
  return texts.map(printable).join("\n");
}

function short(commit: Oid): string {
  return commit.slice(0, 10);
}
