/** Who may spend which part of an installation's rate limits, and how long the others wait. */

/** In place of an account, for work that no one person's act stands behind, or that one act caused in bulk. */
export const NO_ACCOUNT = 0;

/** An act that makes more jobs due than this, as a policy edit does, must not use up its author's share. */
export const BULK = 10;

/**
 * The part of a limit that may be in use when work of each kind stops. A `doubt` finds out whether a green must go, and
 * a `withdrawal` takes it away. An `inquiry` reads what would otherwise hold up other people's greens, and a `stop`
 * cancels or refuses a run. `heavy` is for work in bulk, and for an account that has had its `SHARE`: so no account can
 * spend on one kind what is kept for the next, or on any what is kept for other people's work.
 */
const CEILINGS = {
  comment: { heavy: 0.5, light: 0.7 },
  work: { heavy: 0.6, light: 0.85 },
  doubt: { heavy: 0.65, light: 0.9 },
  inquiry: { heavy: 0.7, light: 0.9 },
  stop: { heavy: 0.8, light: 0.9 },
  withdrawal: { heavy: 0.9, light: 1 },
};
const SHARE = 0.1;

export type Need = keyof typeof CEILINGS;

/** A part of a job that spends otherwise than the job does. With `write`, it begins with one, which is counted ahead. */
export interface Paced {
  need: Need;
  account?: number;
  write?: boolean;
}

/** Some use of a limit, which counts `until` a time. `own` is the part of the account that asks. */
export interface Use {
  until: number;
  all: number;
  own: number;
}

export interface Asking {
  need: Need;
  /** It has no share of its own. */
  bulk: boolean;
  cost: number;
}

/** When there is room, which may be `now`. `uses` are in the order in which they end. An unused limit always has room. */
export function roomAt(limit: number, uses: Use[], { need, bulk, cost }: Asking, now: number): number {
  const counting = uses.filter(({ until }) => until > now);
  let all = counting.reduce((sum, use) => sum + use.all, 0);
  let own = counting.reduce((sum, use) => sum + use.own, 0);
  let at = now;
  for (const use of counting) {
    if (all + cost <= limit * CEILINGS[need][bulk || own >= limit * SHARE ? "heavy" : "light"]) break;
    [all, own, at] = [all - use.all, own - use.own, use.until];
  }
  return at;
}

/** Requests, how many of them were writes, and how many comments, issues and reactions those created. */
export interface Spent {
  requests: number;
  writes: number;
  content: number;
}

/** What an installation spent up to the time `at`, and the part of the account that asks. */
export interface Slot extends Spent {
  at: number;
  ownRequests: number;
  ownWrites: number;
  ownContent: number;
}

const MINUTE = 60_000;
/** What is over a minute old is known only by the minute. */
export const SPAN = 61 * MINUTE;
const POINTS_PER_MINUTE = 900;
const WRITES_PER_MINUTE = 80;
const CONTENT_PER_HOUR = 500;
const WRITE_POINTS = 5;
/** A job that has begun may go this much further, so that it is not dropped at its last request. */
const GRACE = 1.05;

/** One request, and the limits that it is under. `rate` is the primary one, as GitHub last gave it. */
export interface Request extends Omit<Asking, "cost"> {
  write: boolean;
  content: number;
  /** Its job has made one already. */
  begun: boolean;
  rate: { limit: number; remaining: number; until: number } | null;
  /** The App's own count stands in for GitHub's secondary limits, which no header tells of. */
  pacing: boolean;
}

/** For how long the hourly limits hold a request back, and for how long those of a minute. */
export function waitsOf(request: Request, slots: Slot[], now: number): { long: number; brief: number } {
  const { need, bulk, write, content, begun, rate, pacing } = request;
  const wait = (limit: number, uses: Use[], cost = 1): number => roomAt(limit, uses, { need, bulk, cost }, now) - now;
  const uses = (span: number, each: number, write: number): Use[] =>
    slots.map(({ at, requests, writes, ownRequests, ownWrites }) => ({
      until: at + span,
      all: each * (requests - writes) + write * writes,
      own: each * (ownRequests - ownWrites) + write * ownWrites,
    }));
  const [long, brief] = [[0], [0]];
  if (rate) {
    const own = slots.reduce((sum, slot) => sum + slot.ownRequests, 0);
    long.push(wait(rate.limit * (begun ? GRACE : 1), [{ until: rate.until, all: rate.limit - rate.remaining, own }]));
  }
  if (pacing && (write || !begun)) {
    brief.push(wait(POINTS_PER_MINUTE, uses(MINUTE, 1, WRITE_POINTS), write ? WRITE_POINTS : 1));
    // The comments' job reads only in order to write.
    if (write || need === "comment") brief.push(wait(WRITES_PER_MINUTE, uses(MINUTE, 0, 1)));
    // An edit waits too, since new comments and reactions can go in the same request.
    if (content > 0 || need === "comment") {
      const created = slots.map((slot) => ({ until: slot.at + SPAN, all: slot.content, own: slot.ownContent }));
      long.push(wait(CONTENT_PER_HOUR, created));
    }
  }
  // Only GitHub itself makes a green stand until the next hour.
  return { long: need === "withdrawal" ? 0 : Math.max(...long), brief: Math.max(...brief) };
}

/** How long it takes at least to get through so many like jobs in bulk. Those behind them need not ask again sooner. */
export function timeFor(jobs: number, { need, write, pacing }: Request): number {
  if (!pacing || (need !== "work" && need !== "comment")) return 0;
  const part = (limit: number): number => Math.floor(limit * CEILINGS[need].heavy);
  // A pass makes two requests or more.
  const perMinute = !write && need === "work" ? part(POINTS_PER_MINUTE) / 2 : part(WRITES_PER_MINUTE);
  return Math.floor(jobs / perMinute) * MINUTE;
}
