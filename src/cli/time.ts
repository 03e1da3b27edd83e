const UNITS: Record<string, number> = { "": 1000, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export const TIME_HELP = "Give seconds, or a time such as 90s, 10m or 2h.";

/** In milliseconds. Null if it is no time. */
export function parseTime(text: string): number | null {
  const [, amount, unit = ""] = /^(\d{1,6}(?:\.\d+)?)([smhd]?)$/.exec(text) ?? [];
  return amount ? Number(amount) * (UNITS[unit] as number) : null;
}
