import type { Change, Entry } from "../core/action.ts";
import type { ActionDifference } from "../core/compare-actions.ts";
import { count, linesWithin, list, paragraphs, pathOf } from "./markdown.ts";

/** GitHub holds 65,535 bytes in each of a check's summary and text. */
export const TEXT_BUDGET = 60_000;

const TYPES: Record<string, string> = { "100755": " (executable)", "120000": " (symlink)", "160000": " (submodule)" };

export function renderChange(change: Change): string {
  const { before, after } = change;
  const verb = before === null ? "added" : after === null ? "deleted" : "modified";
  const side = ({ mode, oid }: Entry): string => `\`${mode} ${oid}\`${TYPES[mode] ?? ""}`;
  const sides = [before, after].filter((entry) => entry !== null).map(side);
  return `- ${verb} ${pathOf(change)} · ${sides.join(" → ")}`;
}

export function renderChanges(changes: Change[]): string {
  return paragraphs(
    `### ${count(changes.length, "change")}`,
    linesWithin(changes, renderChange, TEXT_BUDGET, (left) => {
      const command = "`countersign digest BASE HEAD --json`";
      return `**${count(left, "more change")} left out.** The digest covers them all; ${command} lists them.`;
    }),
  );
}

export function renderDifference({ added, dropped, changed }: ActionDifference, since: string): string {
  const groups = [
    ["changed", changed.map(({ now }) => now)],
    ["added to the proposal", added],
    ["dropped from the proposal", dropped],
  ] as const;
  const present = groups.filter(([, changes]) => changes.length > 0);
  if (present.length === 0) return `Since ${since}: the same changes, into another branch.`;
  const rows = present.flatMap(([label, changes]) => changes.map((change) => ({ label, change })));
  return paragraphs(
    `Since ${since}: ${list(present.map(([label, changes]) => `${count(changes.length, "file")} ${label}`))}.`,
    linesWithin(
      rows,
      ({ label, change }) => `- ${pathOf(change)} ${label}`,
      2000,
      (left) => `And ${count(left, "more file")}.`,
    ),
  );
}
