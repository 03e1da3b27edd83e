/** Who may spend which part of an installation's rate limits, and how long the others wait. */

import type { Command } from "./thread/command.ts";
import type { Notice } from "./thread/notice.ts";

/** In place of an account, for work that no one person's act stands behind, or that one act caused in bulk. */
export const NO_ACCOUNT = 0;

/** An act that makes more jobs due than this, as a policy edit does, must not use up its author's share. */
export const BULK = 10;

/**
 * The part of a limit that may be in use when work of each kind stops. A `doubt` finds out whether a green must go, and
 * a `withdrawal` takes it away. `heavy` is for work in bulk, and for an account that has had its `SHARE`.
 */
const CEILINGS = {
  comment: { heavy: 0.5, light: 0.7 },
  work: { heavy: 0.6, light: 0.8 },
  doubt: { heavy: 0.7, light: 0.9 },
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

const HARMLESS: Command["name"][] = ["approve", "countersign", "dispatch", "propose", "claim", "malformed"];

/** Whether a green may have to go for this notice. One that is known not to can wait unread, and the green can stand. */
export function castsDoubt(notice: Notice): boolean {
  if (notice.kind !== "commented") return notice.kind !== "status-tampered";
  const { by, commands } = notice.comment;
  return !by.bot && commands.some(({ name }) => !HARMLESS.includes(name));
}
