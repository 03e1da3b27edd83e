import { z } from "zod";
import type { Period } from "../audit/report/period.ts";
import { UserError } from "../core/errors.ts";
import { printable } from "../core/printable.ts";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
/** There is no `m`, which one person takes for minutes and another for months. */
const UNITS: Record<string, number> = { H: HOUR, D: DAY, W: 7 * DAY };

const Time = z.iso.datetime({ offset: true }).or(z.iso.datetime({ offset: true, precision: z.TimePrecision.Minute }));

/** What `--since` and `--until` say. A bare day is in UTC, and is wholly inside the period at either end. */
export function parsePeriod(given: { since?: string; until?: string }, now: number): Period {
  const since = given.since === undefined ? -Infinity : parseEnd("--since", given.since, now, 0);
  const until = given.until === undefined ? Infinity : parseEnd("--until", given.until, now, DAY);
  if (since < until) return { since, until };
  const [from, to] = [since, until].map((time) => new Date(time).toISOString());
  throw new UserError(
    `--since has to be earlier than --until, but this period would start at ${from} and end at ${to}.`,
  );
}

function parseEnd(flag: string, given: string, now: number, intoDay: number): number {
  const text = given.trim().toUpperCase().replace(" ", "T");
  const [, amount, unit = ""] = /^(\d{1,4})([HDW])$/.exec(text) ?? [];
  if (amount) return now - Number(amount) * (UNITS[unit] as number);
  if (z.iso.date().safeParse(text).success) return Date.parse(text) + intoDay;
  const zoned = /(Z|[+-]\d\d:\d\d)$/.test(text) ? text : `${text}Z`;
  if (Time.safeParse(zoned).success) return Date.parse(zoned);
  throw new UserError(
    `${flag} cannot be "${printable(given)}". Give a day such as 2027-01-31, a time such as 2027-01-31T09:00:00Z, ` +
      "or hours, days or weeks ago, such as 12h, 7d or 4w.",
  );
}
