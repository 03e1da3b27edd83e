import { type Html, html } from "../../core/html.ts";
import { groupBy } from "../../core/lists.ts";
import { printable } from "../../core/printable.ts";
import { RISK_CLASSES } from "../../core/verdict/risk.ts";
import type { AuditReport, Brief } from "./audit-report.ts";
import type { Incident } from "./story.ts";

const [WIDTH, HEIGHT] = [520, 200];
const [LEFT, RIGHT, TOP, BOTTOM] = [36, 14, 10, 24];
const MAX_BAR = 44;
const MAX_LABELS = 7;
const TICKS = 4;

export interface Series {
  name: string;
  /** A class of the page's style sheet. */
  color: string;
  values: number[];
}

export interface Chart {
  title: string;
  caption: string;
  labels: string[];
  series: Series[];
}

const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);

/** Stacked columns. The legend gives each total, so no figure depends on a color. */
export function renderChart({ title, caption, labels, series }: Chart): Html {
  const heights = labels.map((_, index) => sum(series.map(({ values }) => values[index] ?? 0)));
  const step = stepFor(Math.max(...heights));
  const top = Math.max(step, Math.ceil(Math.max(...heights) / step) * step);
  const y = (value: number): number => round(HEIGHT - BOTTOM - (value / top) * (HEIGHT - TOP - BOTTOM));
  const slot = (WIDTH - LEFT - RIGHT) / labels.length;
  const bar = round(Math.min(slot * 0.72, MAX_BAR));

  const grid = Array.from({ length: top / step + 1 }, (_, index) => index * step).map(
    (value) =>
      html`<line x1="${LEFT}" x2="${WIDTH - RIGHT}" y1="${y(value)}" y2="${y(value)}"/><text x="${LEFT - 7}" y="${y(value) + 4}" text-anchor="end">${value}</text>`,
  );
  const columns = labels.map((label, index) => {
    const middle = round(LEFT + slot * (index + 0.5));
    let below = 0;
    const parts = series.map(({ name, color, values }) => {
      const value = values[index] ?? 0;
      below += value;
      return (
        value > 0 &&
        html`<rect class="${color}" x="${round(middle - bar / 2)}" y="${y(below)}" width="${bar}" height="${round(y(below - value) - y(below))}"><title>${label}, ${printable(name)}: ${value}</title></rect>`
      );
    });
    const named = index % Math.ceil(labels.length / MAX_LABELS) === 0;
    return [parts, named && html`<text x="${middle}" y="${HEIGHT - 6}" text-anchor="middle">${label}</text>`];
  });
  const legend = series.map(
    ({ name, color, values }) => html`<li><i class="${color}"></i>${printable(name)} <b>${sum(values)}</b></li>`,
  );
  return html`<figure>
<figcaption><h3>${title}</h3><p>${caption}</p></figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${title}">${grid}${columns}</svg>
<ul class="legend">${legend}</ul>
</figure>`;
}

/** 1, 2 or 5 times a power of ten. */
function stepFor(highest: number): number {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(highest / TICKS)));
  return power * ([1, 2, 5].find((factor) => factor * power * TICKS >= highest) ?? 10);
}

function round(value: number): number {
  return Math.round(value * 10) / 10;
}

const AGENTS_NAMED = 5;

const WAITS: [label: string, belowSeconds: number][] = [
  ["< 5 min", 300],
  ["< 1 hour", 3600],
  ["< 4 hours", 4 * 3600],
  ["< 1 day", 86_400],
  ["< 1 week", 7 * 86_400],
  ["longer", Number.POSITIVE_INFINITY],
];

const INCIDENTS: [Incident, string][] = [
  ["caught", "Changed after approval"],
  ["denial", "Denials"],
  ["bypass", "Bypasses"],
];

/** For a report that is not empty. */
export function chartsOf({ briefs, period }: AuditReport): Chart[] {
  const proposals = briefs.filter(({ isNew }) => isNew);
  const moments = briefs.flatMap(({ incidents }) => incidents);
  const times = [...moments.map(({ at }) => at), ...proposals.map(({ opened }) => opened)].sort();
  const from = new Date(times[0] ?? Math.max(period.since, Date.parse(briefs[0]?.opened as string)));
  const { unit, labels, indexOf } = periodsBetween(from, new Date(times.at(-1) ?? from));
  const opened = (some: Brief[]): number[] => tally(labels, some, (one) => indexOf(one.opened));
  const waited = (some: Brief[]): number[] =>
    tally(WAITS, some, ({ secondsToApproval: wait }) => WAITS.findIndex(([, below]) => wait !== null && wait < below));
  const byClass = (all: Brief[], count: (some: Brief[]) => number[]): Series[] =>
    [...RISK_CLASSES, null]
      .map((risk) => ({
        name: risk?.toUpperCase() ?? "Unread",
        color: risk ?? "other",
        values: count(all.filter((one) => one.class === risk)),
      }))
      .filter(({ color, values }) => color !== "other" || values.some(Boolean));

  const busiest = [...groupBy(proposals, ({ agent }) => agent)].sort(([, a], [, b]) => b.length - a.length);
  const others = busiest.slice(AGENTS_NAMED).flatMap(([, own]) => own);
  const byAgent = busiest
    .slice(0, AGENTS_NAMED)
    .map(([name, own], index) => ({ name, color: `agent${index}`, values: opened(own) }));
  if (others.length > 0) byAgent.push({ name: "Others", color: "other", values: opened(others) });
  const incidents = INCIDENTS.map(([kind, name]) => ({
    name,
    color: kind,
    values: tally(labels, moments, ({ incident, at }) => (incident === kind ? indexOf(at) : -1)),
  }));
  return [
    { title: "Proposals by agent", caption: `Opened per ${unit}`, labels, series: byAgent },
    {
      title: "Proposals by class",
      caption: `Opened per ${unit}, as last judged`,
      labels,
      series: byClass(proposals, opened),
    },
    {
      title: "Time to approval",
      caption: "From the first verdict on a change to its first approval",
      labels: WAITS.map(([label]) => label),
      series: byClass(briefs, waited),
    },
    { title: "Changes caught, denials and bypasses", caption: `Per ${unit}`, labels, series: incidents },
  ];
}

/** How many items fall in each column. One whose column is -1 is left out. */
function tally<T>(columns: unknown[], items: T[], columnOf: (item: T) => number): number[] {
  const counts = columns.map(() => 0);
  for (const index of items.map(columnOf)) if (index >= 0) counts[index] = (counts[index] ?? 0) + 1;
  return counts;
}

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const MAX_PERIODS = 40;

export interface Periods {
  unit: string;
  labels: string[];
  /** A time outside the range counts in the nearest period. */
  indexOf(at: string): number;
}

interface Unit {
  name: string;
  /** Numbers the periods, in UTC. */
  ordinal(time: Date): number;
  start(ordinal: number): Date;
  label: Intl.DateTimeFormatOptions;
}

const every = (length: number, offset = 0): Pick<Unit, "ordinal" | "start"> => ({
  ordinal: (time) => Math.floor((time.getTime() - offset) / length),
  start: (ordinal) => new Date(ordinal * length + offset),
});

const months = (length: number): Pick<Unit, "ordinal" | "start"> => ({
  ordinal: (time) => Math.floor((time.getUTCFullYear() * 12 + time.getUTCMonth()) / length),
  start: (ordinal) => new Date(Date.UTC(2000, ordinal * length - 2000 * 12)),
});

const FIRST_MONDAY = 4 * DAY;

const UNITS: Unit[] = [
  { name: "hour", ...every(HOUR), label: { hour: "2-digit", minute: "2-digit" } },
  { name: "day", ...every(DAY), label: { day: "numeric", month: "short" } },
  { name: "week", ...every(7 * DAY, FIRST_MONDAY), label: { day: "numeric", month: "short" } },
  { name: "month", ...months(1), label: { month: "short", year: "numeric" } },
  { name: "year", ...months(12), label: { year: "numeric" } },
];

/** The finest periods of which a chart can show enough to cover this range. */
export function periodsBetween(from: Date, to: Date): Periods {
  const span = ({ ordinal }: Unit): number => ordinal(to) - ordinal(from) + 1;
  const unit = UNITS.find((one) => span(one) <= (one.name === "hour" ? 24 : MAX_PERIODS)) ?? (UNITS.at(-1) as Unit);
  const first = unit.ordinal(from);
  const format = new Intl.DateTimeFormat("en-GB", { ...unit.label, timeZone: "UTC" });
  return {
    unit: unit.name,
    labels: Array.from({ length: span(unit) }, (_, index) => format.format(unit.start(first + index))),
    indexOf: (at) => Math.min(Math.max(unit.ordinal(new Date(at)) - first, 0), span(unit) - 1),
  };
}
