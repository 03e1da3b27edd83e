import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../core/errors.ts";
import { Outage } from "./connect.ts";

const FIRST_PAUSE = 200;
/** At this pace a wait uses about 720 requests an hour. A workflow's token has 1,000. */
const LONGEST_PAUSE = 10_000;

/** A wait with a time limit: it paces the polling, sits out outages, and tells the user what it is waiting for. */
export class Patience {
  private deadline: number;
  private nextPause = FIRST_PAUSE;
  private awaited = "";

  constructor(
    milliseconds: number,
    readonly say: (text: string) => void,
  ) {
    this.deadline = performance.now() + milliseconds;
  }

  /** For an answer that is due soon: polls quickly again, and stays at least this much longer. */
  renew(milliseconds: number): void {
    this.deadline = Math.max(this.deadline, performance.now() + milliseconds);
    this.nextPause = FIRST_PAUSE;
  }

  /** Sleeps until the next look, or throws a `Timeout` if there is no time left for one. */
  async pause(awaited: string, atLeast = 0): Promise<void> {
    const left = this.deadline - performance.now();
    if (left <= 0) throw new Timeout(`The time is up. ${awaited}`);
    if (awaited !== this.awaited) this.say(awaited);
    this.awaited = awaited;
    await sleep(Math.min(left, Math.max(this.nextPause, atLeast)));
    if (atLeast > left) throw new Timeout(`The time is up. ${awaited}`);
    this.nextPause = Math.min(this.nextPause * 1.3, LONGEST_PAUSE);
  }

  /** Repeats `attempt` for as long as GitHub is down or rate-limited. */
  async persist<T>(attempt: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof Outage)) throw error;
        await this.pause(`${error.message} That is neither a yes nor a no.`, error.cause?.pause ?? 0);
      }
    }
  }
}

/** How `status`, `wait` and `request` end. Any other failure is 1. */
export const EXIT = { passed: 0, waiting: 2, blocked: 3, pending: 4, closed: 5, timeout: 6 } as const;

/** The gate said no. */
export class Refusal extends UserError {
  override exitCode = EXIT.blocked;
}

/** The time ran out before a yes or a no. */
export class Timeout extends UserError {
  override exitCode = EXIT.timeout;
}
