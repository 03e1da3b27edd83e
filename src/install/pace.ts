import { setTimeout as sleep } from "node:timers/promises";
import { GitHubError } from "../core/errors.ts";
import { type Need, type Request, type Slot, SPAN, waitsOf } from "../core/pacing.ts";
import type { Meter } from "../github/connection.ts";
import { type Headers, rateIn, type Sending } from "../github/errors.ts";

const MINUTE = 60_000;
/** GitHub asks for a second between writes. */
const WRITE_GAP = 1000;
/** GitHub may ban a client that goes on and on while it is limited. */
const MAX_REFUSALS = 5;

export interface PaceOptions {
  /** Whether GitHub has secondary rate limits. */
  pacing: boolean;
  /** Is told of each wait for a limit, in milliseconds. */
  onWait(wait: number): void;
  clock?: { now(): number; sleep(milliseconds: number): Promise<unknown> };
}

/** Keeps one token's requests under the rate limits, by the App's own rule. Where a job would be put off, this waits. */
export class Pace implements Meter {
  readonly #clock: NonNullable<PaceOptions["clock"]>;
  readonly #rates = new Map<string, Request["rate"]>();
  #slots: Slot[] = [];
  #nextWrite = 0;
  #pausedUntil = 0;
  #refusals = 0;
  #turn: Promise<unknown> = Promise.resolve();

  /** `need` says how much of each limit is left for others who use the token, as the running App does. */
  constructor(
    private readonly need: Need,
    private readonly options: PaceOptions,
  ) {
    this.#clock = options.clock ?? { now: Date.now, sleep };
  }

  /** Does `work` again after a rate limit. GitHub has not acted on a request that it refused so. */
  async patiently<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        const result = await work();
        if (this.#clock.now() >= this.#pausedUntil) this.#refusals = 0;
        return result;
      } catch (error) {
        if (!(error instanceof GitHubError) || error.pause === null || this.#refusals >= MAX_REFUSALS) throw error;
      }
    }
  }

  before(sending: Sending): Promise<void> {
    const admitted = this.#turn.then(() => this.#admit(sending));
    this.#turn = admitted.catch(() => {});
    return admitted;
  }

  after({ resource, write }: Sending, headers: Headers): void {
    const now = this.#clock.now();
    if (write && this.options.pacing) this.#nextWrite = now + WRITE_GAP;
    const rate = rateIn(headers, now);
    if (rate) this.#rates.set(resource, rate);
  }

  refused(_: Sending, { pause }: GitHubError): void {
    if (pause === null) return;
    const now = this.#clock.now();
    // Requests that were under way together are refused together.
    if (now >= this.#pausedUntil) this.#refusals += 1;
    this.#pausedUntil = Math.max(this.#pausedUntil, now + pause);
  }

  async #admit(sending: Sending): Promise<void> {
    const { sleep, now } = this.#clock;
    if (this.#refusals >= MAX_REFUSALS) throw new GitHubError("GitHub's rate limit is used up", 429);
    if (sending.write && this.#nextWrite > now()) await sleep(this.#nextWrite - now());
    for (let wait = this.#waitFor(sending); wait > 0; wait = this.#waitFor(sending)) {
      this.options.onWait(wait);
      await sleep(wait);
    }
    if (!this.options.pacing) return;
    const [at, writes] = [now(), Number(sending.write)];
    this.#slots = this.#slots.filter((slot) => slot.at + (slot.writes ? SPAN : MINUTE) > at);
    this.#slots.push({ at, requests: 1, writes, content: writes, ownRequests: 0, ownWrites: 0, ownContent: 0 });
  }

  #waitFor({ resource, write }: Sending): number {
    const now = this.#clock.now();
    const { pacing } = this.options;
    const rate = this.#rates.get(resource) ?? null;
    const request = { need: this.need, bulk: true, write, content: Number(write), begun: false, rate, pacing };
    const { long, brief } = waitsOf(request, this.#slots, now);
    return Math.max(long, brief, this.#pausedUntil - now);
  }
}
