/** From `since` up to, but not including, `until`, in milliseconds. An open end is infinite. */
export interface Period {
  since: number;
  until: number;
}

export const ALL_TIME: Period = { since: -Infinity, until: Infinity };

export function isWithin({ since, until }: Period, at: string): boolean {
  const time = Date.parse(at);
  return since <= time && time < until;
}
