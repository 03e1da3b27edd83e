import { setTimeout as sleep } from "node:timers/promises";
import { Outage, Timeout } from "./errors.ts";

/** How long the App gets for an answer that needs no person. */
export const ANSWER_MILLISECONDS = 60_000;
const FIRST_PAUSE = 200;
/** At this pace a wait uses about 720 requests an hour. A workflow's token has 1,000. */
const LONGEST_PAUSE = 10_000;
/** After a look that cost nothing. */
const LONGEST_FREE_PAUSE = 2000;

/** A wait with a time limit: it paces the polling, sits out outages, and tells the user what it is waiting for. */
export class Patience {
  private deadline: number;
  private nextPause = FIRST_PAUSE;
  private awaited = "";
  private spentBefore = 0;

  constructor(
    private readonly client: { spent(): number },
    milliseconds: number,
    private readonly say: (text: string) => void,
    private readonly signal?: AbortSignal,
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
    const longest = this.client.spent() === this.spentBefore ? LONGEST_FREE_PAUSE : LONGEST_PAUSE;
    this.spentBefore = this.client.spent();
    await sleep(Math.min(left, Math.max(Math.min(this.nextPause, longest), atLeast)), undefined, {
      signal: this.signal,
    });
    if (atLeast > left) throw new Timeout(`The time is up. ${awaited}`);
    this.nextPause = Math.min(this.nextPause * 1.3, LONGEST_PAUSE);
  }

  /** Repeats `attempt` for as long as GitHub is down or rate-limited. */
  async persist<T>(attempt: () => Promise<T>): Promise<T> {
    for (;;) {
      this.signal?.throwIfAborted();
      try {
        return await attempt();
      } catch (error) {
        this.signal?.throwIfAborted();
        if (!(error instanceof Outage)) throw error;
        await this.pause(`${error.message} That is neither a yes nor a no.`, error.cause?.pause ?? 0);
      }
    }
  }
}
