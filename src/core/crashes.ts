/**
 * A job that ends the process cannot be caught, and from outside looks like any job that ran at a kill. So a job that
 * two servers died under becomes a suspect, and is tried alone, on a server that has shown that it lives without it.
 * Only deaths in those trials set it aside.
 */

import type { Work } from "./jobs.ts";
import type { Notice } from "./thread/notice.ts";

export const SUSPECT = 2;
export const SET_ASIDE = SUSPECT + 2;
/** How long a server runs before it tries a suspect. */
export const CALM = 10_000;
/** The last moment that a date can hold. */
export const NOT_BY_ITSELF = 8.64e15;

const MINUTE = 60_000;

/** A job's record. `crashes` starts again at 0 with any run that the process outlives. */
export interface Crashes {
  crashes: number;
  triedAt: number;
}

/** These read nothing that someone else wrote, and one of them takes greens away. */
export function isAboveSuspicion({ kind }: Work): boolean {
  return kind === "check" || kind === "timer";
}

/** When a suspect may be tried. One that is set aside gets a trial for each new reason, with ever longer gaps. */
export function nextTrial(
  { crashes, triedAt }: Crashes,
  deliveries: { receivedAt: number; notice: Notice }[],
  serverStart: number,
): number {
  const calm = serverStart + CALM;
  if (crashes < SET_ASIDE) return calm;
  if (!deliveries.some(({ receivedAt, notice }) => receivedAt > triedAt && asksAgain(notice))) return NOT_BY_ITSELF;
  return Math.max(calm, triedAt + Math.min(2 ** (crashes - SET_ASIDE), 60) * MINUTE);
}

function asksAgain(notice: Notice): boolean {
  if (notice.kind !== "commented") return notice.kind === "pushed" || notice.kind === "merged";
  return notice.comment.commands.some((command) => command.name === "countersign" && !command.help);
}

export const SET_ASIDE_CAUSE = "The server died each time that it read this, as by running out of memory";

/** Why a suspect was not run. The message is safe to show in a check. */
export class Crashed extends Error {
  override name = "Crashed";

  constructor(readonly nextTrial: number) {
    super(nextTrial === NOT_BY_ITSELF ? SET_ASIDE_CAUSE : "The server died while it read this");
  }
}
