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
