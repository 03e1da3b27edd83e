/** What `doctor` and `protect` print. What many repositories have in common is said once. */

import { isShared } from "../changes/find-policy.ts";
import { inColumns } from "../core/columns.ts";
import { groupBy } from "../core/lists.ts";
import { printable } from "../core/printable.ts";
import type { Diagnosis, Examined } from "../install/diagnose-organization.ts";
import type { TopicFinding } from "../install/finding.ts";
import { byName } from "../install/organization.ts";
import type { Change, Outcome } from "../install/protect-organization.ts";

const WIDTH = 120;
const MESSAGE_AT = 25;
const GRAVEST_FIRST = ["problem", "warning", "unchecked"] as const;

export function findingLines(finding: TopicFinding): string[] {
  const label = (finding.status.padEnd(11) + finding.topic).padEnd(MESSAGE_AT);
  const fix = "fix" in finding ? [`${" ".repeat(MESSAGE_AT)}Fix: ${finding.fix}`] : [];
  return [label + finding.message, ...fix].map(printable);
}

export function rulesetLines(ruleset: object): string[] {
  return JSON.stringify(ruleset, null, 2).split("\n").map(printable);
}

export function diagnosisLines({ findings, repositories }: Diagnosis): string[] {
  const found = repositories.flatMap(({ repository, findings }) => findings.map((one) => ({ repository, one })));
  const details = GRAVEST_FIRST.flatMap((wanted) => {
    const graded = found.filter(({ one }) => one.status === wanted);
    return [...groupBy(graded, ({ one }) => JSON.stringify(one))].flatMap(([finding, places]) => [
      ...findingLines(JSON.parse(finding)),
      ...nameLines(`${" ".repeat(MESSAGE_AT)}In:  `, places),
    ]);
  });
  const rows = repositories.map((one) => [one.repository, one.status, ...countsOf(one), noteOn(one)]);
  const ofApp = findings.filter(({ status }) => status === "problem").length;
  return [
    ...findings.flatMap(findingLines),
    ...details,
    "",
    ...table(["REPOSITORY", "RESULT", "PROBLEMS", "WARNINGS", "UNCHECKED", "NOTE"], rows),
    `${totals(repositories, ["ok", "problem", "failed", "skipped"])} Problems with the App: ${ofApp}.`,
  ];
}

function countsOf({ status, findings }: Examined): string[] {
  if (findings.length === 0 && status !== "ok") return ["-", "-", "-"];
  return GRAVEST_FIRST.map((wanted) => String(findings.filter(({ status }) => status === wanted).length));
}

function noteOn({ reason, findings }: Examined): string {
  const topics = findings.filter(({ status }) => status === "problem").map(({ topic }) => topic);
  return reason ?? [...new Set(topics)].join(", ");
}

export function planLines(changes: Change[], appId: number): string[] {
  const same = groupBy(changes, ({ rulesets }) => JSON.stringify(rulesets)).values();
  const lines = [...same].flatMap((group) => [
    ...nameLines("To be created in: ", group),
    ...(group[0]?.rulesets.flatMap(rulesetLines) ?? []),
    "",
  ]);
  const where = changes.length === 1 ? "1 repository" : `${changes.length} repositories`;
  lines.push(`With this added to ${where}, their policies' branches require ${requirement(appId)}.`);
  const shared = changes.find(isShared);
  if (shared) lines.push(`A policy in ${shared.repository} then counts for the others. Read it first.`);
  const forks = changes.filter(({ fork }) => fork);
  if (forks.length > 0) lines.push(...nameLines("A fork can then be synced only by a pull request: ", forks));
  return lines;
}

export function requirement(appId: number): string {
  return `the check from App ${appId}, and an up-to-date branch or a merge queue`;
}

export function outcomeLines(outcomes: (Outcome | (Change & { reason: string }))[]): string[] {
  const rows = outcomes.toSorted(byName).map(({ repository, status, reason }) => [repository, status, reason]);
  const changed = outcomes.some(({ status }) => status === "planned") ? "planned" : "protected";
  return [
    ...table(["REPOSITORY", "RESULT", "NOTE"], rows),
    totals(outcomes, [changed, "unchanged", "failed", "skipped"]),
  ];
}

function totals<Status extends string>(rows: { status: Status }[], statuses: Status[]): string {
  const counts = statuses.map((wanted) => `${rows.filter(({ status }) => status === wanted).length} ${wanted}`);
  return `Repositories: ${counts.join(", ")}.`;
}

function table(headings: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  const cells = [headings, ...rows].map((row) => row.map((cell) => printable(cell.replaceAll("\n", " "))));
  return [...inColumns(cells), ""];
}

/** Every name, on as many lines as that takes. */
function nameLines(label: string, places: { repository: string }[]): string[] {
  const names = [...new Set(places.map(({ repository }) => printable(repository)))].join(", ");
  const lines = names.match(new RegExp(`\\S.{0,${WIDTH - label.length - 1}}(?= |$)|\\S+`, "g")) ?? [];
  return lines.map((line, index) => (index === 0 ? label : " ".repeat(label.length)) + line);
}
