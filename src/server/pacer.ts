import { type GitHubError, PutOff } from "../core/errors.ts";
import { type Need, NO_ACCOUNT, type Paced, roomAt, type Use } from "../core/pacing.ts";
import type { Meter } from "../github/connection.ts";
import type { Headers, Sending } from "../github/errors.ts";
import type { RateLimit } from "../store/queue/backlog.ts";
import { type Lease, PRESSING } from "../store/queue/leases.ts";
import { BACKGROUND } from "../store/queue/queue.ts";
import { addSpending, loadSpending, type Slot } from "../store/spending.ts";
import type { Db } from "../store/tables.ts";
import type { Metrics } from "./monitoring.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const POINTS_PER_MINUTE = 900;
const WRITES_PER_MINUTE = 80;
/** A job that has begun may go this much further, so that it is not dropped at its last request. */
const GRACE = 1.05;
/** Sweeps have a budget of their own, so they are no work in bulk. No account has this id. */
const SWEEPS = -1;

export interface PacerOptions {
  db: Db;
  metrics: Pick<Metrics, "rateLimit">;
  /** Null leaves GitHub's secondary limits out. */
  pacing: { writesPerHour: number } | null;
  now(): number;
}

/** What GitHub last told this process about one installation. Times are by this process's clock. */
interface Known {
  rates: Map<string, RateLimit & { until: number }>;
  noCommentsUntil: number;
  /** Writes are counted one at a time, so that jobs which run together cannot all take the last place. */
  turn: Promise<unknown>;
}

/** Keeps each installation's jobs within its rate limits, by the rule in `core/pacing.ts`. */
export class Pacer {
  readonly #known = new Map<number, Known>();

  constructor(private readonly options: PacerOptions) {}

  async meter({ installation, job, priority, causes }: Lease): Promise<JobMeter> {
    const { db, now } = this.options;
    const id = installation ?? 0;
    const known = this.#known.get(id) ?? { rates: new Map(), noCommentsUntil: 0, turn: Promise.resolve() };
    this.#known.set(id, known);
    const spentBy = async (account: number): Promise<number> =>
      (await loadSpending(db, id, account, now())).reduce((sum, slot) => sum + slot.ownRequests, 0);
    // Nobody waits because another has asked for the same job.
    const { account: last, other } = causes;
    const lighter = other !== NO_ACCOUNT && (await spentBy(other)) < (await spentBy(last)) ? other : last;
    const need = job.kind === "thread" ? "comment" : priority <= PRESSING ? "doubt" : "work";
    const account = priority === BACKGROUND ? SWEEPS : lighter;
    // A repository's job carries everyone's news, so no one account's spending holds it up.
    return new JobMeter(this.options, id, known, { need, account, exempt: job.kind === "repository" });
  }
}

interface Purpose {
  need: Need;
  account: number;
  exempt?: boolean;
  /** A request has been let through for it. */
  begun?: boolean;
  /** Its next write has been counted. */
  prepaid?: boolean;
}

/** Counts the requests of one run of a job, and throws `PutOff` in place of one that has to wait. */
export class JobMeter implements Meter {
  requests = 0;
  /** What GitHub last said, if it has a limit. */
  rate: RateLimit | null = null;
  /** The reads that each account has yet to be charged for. */
  readonly #unsaved = new Map<number, number>();
  #slots: Slot[] | undefined;

  constructor(
    private readonly options: PacerOptions,
    private readonly installation: number,
    private readonly known: Known,
    private purpose: Purpose,
  ) {}

  /** On whose account the jobs go that this one queues. */
  get account(): number {
    return this.purpose.account === SWEEPS ? NO_ACCOUNT : this.purpose.account;
  }

  /** Runs `work` for this need and account. A write is counted beforehand, so `work` can record that it is sent. */
  async paced<T>(given: Paced, work: () => Promise<T>): Promise<T> {
    const { need, account, write = false } = given;
    const outer = this.purpose;
    [this.purpose, this.#slots] = [{ need, account: account || outer.account }, undefined];
    try {
      if (write) await this.before({ resource: "core", write, comment: need === "comment" });
      this.purpose.prepaid = write;
      return await work();
    } finally {
      [this.purpose, this.#slots] = [outer, undefined];
    }
  }

  async before(sending: Sending): Promise<void> {
    const { purpose, known } = this;
    if (sending.write && purpose.prepaid) {
      purpose.prepaid = false;
    } else if (sending.write) {
      const counted = known.turn.then(async () => {
        this.#slots = undefined;
        await this.#admit(sending);
        await this.#charge(purpose.account, 1, 1);
      });
      known.turn = counted.catch(() => {});
      await counted;
    } else {
      await this.#admit(sending);
      this.#unsaved.set(purpose.account, (this.#unsaved.get(purpose.account) ?? 0) + 1);
    }
    purpose.begun = true;
  }

  refused({ comment }: Sending, error: GitHubError): void {
    if (error instanceof PutOff && comment) this.known.noCommentsUntil = this.options.now() + error.pause;
  }

  after({ resource }: Sending, headers: Headers): void {
    const { now, metrics } = this.options;
    this.requests += 1;
    const [limit, remaining] = [Number(headers["x-ratelimit-limit"]), Number(headers["x-ratelimit-remaining"])];
    if (!(limit > 0 && remaining >= 0)) return;
    const left = Number(headers["x-ratelimit-reset"]) * 1000 - Date.parse(String(headers.date));
    this.rate = { limit, remaining };
    this.known.rates.set(resource, { limit, remaining, until: now() + (left || 0) });
    metrics.rateLimit.set({ installation: this.installation, resource }, remaining);
  }

  /** Call it when the job has ended, however it did. */
  async save(): Promise<void> {
    for (const [account, reads] of this.#unsaved) await this.#charge(account, reads, 0);
  }

  async #charge(account: number, requests: number, writes: number): Promise<void> {
    const { db, now, pacing } = this.options;
    if (pacing || this.known.rates.size > 0)
      await addSpending(db, this.installation, account, { requests, writes }, now());
  }

  async #admit({ resource, write, comment }: Sending): Promise<void> {
    const { db, pacing } = this.options;
    const { need, account, exempt, begun } = this.purpose;
    const now = this.options.now();
    // Anything later than an hour from now was noted by a clock that was ahead.
    const holds = (until: number): boolean => until > now && until <= now + HOUR + MINUTE;
    if ((comment || need === "comment") && holds(this.known.noCommentsUntil))
      throw new PutOff("GitHub takes no comments for now", this.known.noCommentsUntil - now);
    const reported = this.known.rates.get(resource);
    const rate = reported && holds(reported.until) ? reported : null;
    const bulk = account === NO_ACCOUNT && !exempt;
    const wait = (limit: number, cost: number, uses: Use[], asking = { need, bulk, cost }): number =>
      roomAt(limit, exempt ? uses.map((use) => ({ ...use, own: 0 })) : uses, asking, now) - now;
    // Only GitHub itself makes a green wait for the next hour.
    const hourly = need !== "withdrawal";
    const primary = (own: number): number =>
      rate && hourly
        ? wait(rate.limit * (begun ? GRACE : 1), 1, [{ until: rate.until, all: rate.limit - rate.remaining, own }])
        : 0;
    const secondary = pacing && (write || !begun);
    if (!secondary && primary(Infinity) === 0) return;

    this.#slots ??= await loadSpending(db, this.installation, account, now);
    const slots = this.#slots;
    const uses = (span: number, cost: (requests: number, writes: number) => number): Use[] =>
      slots.map((slot) => ({
        until: slot.at + span,
        all: cost(slot.requests, slot.writes),
        own: cost(slot.ownRequests, slot.ownWrites),
      }));
    const long = [primary(slots.reduce((sum, slot) => sum + slot.ownRequests, this.#unsaved.get(account) ?? 0))];
    const brief = [0];
    if (secondary) {
      brief.push(wait(POINTS_PER_MINUTE, write ? 5 : 1, uses(MINUTE, points)));
      // The comments' job reads only in order to write.
      if (write || need === "comment") {
        brief.push(wait(WRITES_PER_MINUTE, 1, uses(MINUTE, writes)));
        if (hourly) long.push(wait(pacing.writesPerHour, 1, uses(HOUR + MINUTE, writes)));
      }
    }
    const pause = Math.max(...long, ...brief);
    if (pause === 0) return;
    const message = "Little of GitHub's rate limit is left, so this waits its turn";
    throw new PutOff(message, pause, Math.max(...long) === 0 && (bulk || Boolean(exempt)));
  }
}

const points = (requests: number, writes: number): number => requests + 4 * writes;
const writes = (_requests: number, count: number): number => count;
