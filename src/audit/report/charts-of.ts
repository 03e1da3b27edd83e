import { RISK_CLASSES } from "../../core/verdict/risk.ts";
import { type AuditReport, isProposal, type Moment, type Story } from "./audit-report.ts";
import { periodsBetween } from "./periods.ts";
import type { Chart, Series } from "./render-chart.ts";

const AGENTS_NAMED = 5;

const WAITS: [label: string, belowSeconds: number][] = [
  ["< 5 min", 300],
  ["< 1 hour", 3600],
  ["< 4 hours", 4 * 3600],
  ["< 1 day", 86_400],
  ["< 1 week", 7 * 86_400],
  ["longer", Number.POSITIVE_INFINITY],
];

const INCIDENTS: [Moment["incident"] & string, string][] = [
  ["caught", "Changed after approval"],
  ["denial", "Denials"],
  ["bypass", "Bypasses"],
];

/** For a report that is not empty. */
export function chartsOf({ proposals: stories, since }: AuditReport): Chart[] {
  const proposals = stories.filter(isProposal);
  const moments = stories.flatMap(({ timeline }) => timeline).filter(({ at }) => at >= (since ?? ""));
  const times = moments.map(({ at }) => at).sort();
  const { unit, labels, indexOf } = periodsBetween(new Date(times[0] as string), new Date(times.at(-1) as string));
  const opened = (some: Story[]): number[] =>
    tally(
      labels.length,
      some.map((one) => indexOf(one.opened)),
    );
  const waited = (some: Story[]): number[] =>
    tally(
      WAITS.length,
      some.flatMap(({ secondsToApproval: seconds }) =>
        seconds === null ? [] : WAITS.findIndex(([, below]) => seconds < below),
      ),
    );
  const byClass = (count: (some: Story[]) => number[]): Series[] =>
    [...RISK_CLASSES, null]
      .map((risk) => ({
        name: risk?.toUpperCase() ?? "Unread",
        color: risk ?? "other",
        values: count(proposals.filter((one) => one.class === risk)),
      }))
      .filter(({ color, values }) => color !== "other" || values.some(Boolean));

  const agents = busiestAgents(proposals);
  const others = proposals.filter(({ agent }) => !agents.includes(agent));
  const byAgent = agents.map((name, index) => ({
    name,
    color: `agent${index}`,
    values: opened(proposals.filter(({ agent }) => agent === name)),
  }));
  if (others.length > 0) byAgent.push({ name: "Others", color: "other", values: opened(others) });
  const incidents = INCIDENTS.map(([kind, name]) => ({
    name,
    color: kind,
    values: tally(
      labels.length,
      moments.filter(({ incident }) => incident === kind).map(({ at }) => indexOf(at)),
    ),
  }));
  return [
    { title: "Proposals by agent", caption: `Opened per ${unit}`, labels, series: byAgent },
    { title: "Proposals by class", caption: `Opened per ${unit}, as last judged`, labels, series: byClass(opened) },
    {
      title: "Time to approval",
      caption: "From the first verdict on a change to its first approval",
      labels: WAITS.map(([label]) => label),
      series: byClass(waited),
    },
    { title: "Changes caught, denials and bypasses", caption: `Per ${unit}`, labels, series: incidents },
  ];
}

function tally(length: number, indexes: number[]): number[] {
  const counts = Array<number>(length).fill(0);
  for (const index of indexes) counts[index] = (counts[index] ?? 0) + 1;
  return counts;
}

function busiestAgents(proposals: Story[]): string[] {
  const counts = new Map<string, number>();
  for (const { agent } of proposals) counts.set(agent, (counts.get(agent) ?? 0) + 1);
  return [...counts]
    .sort(([, a], [, b]) => b - a)
    .slice(0, AGENTS_NAMED)
    .map(([agent]) => agent);
}
