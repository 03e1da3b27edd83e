import { type GitHubError, PutOff } from "../core/errors.ts";
import { type Need, NO_ACCOUNT, type Paced, type Slot, SPAN, type Spent, timeFor, waitsOf } from "../core/pacing.ts";
import type { Meter } from "../github/connection.ts";
import { type Headers, rateIn, type Sending } from "../github/errors.ts";
import type { RateLimit } from "../store/queue/backlog.ts";
import { type Lease, PRESSING } from "../store/queue/leases.ts";
import { BACKGROUND } from "../store/queue/queue.ts";
import { addSpending, loadSpending } from "../store/spending.ts";
import type { Db } from "../store/tables.ts";
import type { Metrics } from "./monitoring.ts";

const MINUTE = 60_000;
/** Sweeps have a budget of their own, so they are no work in bulk. No account has this id. */
const SWEEPS = -1;
/** Nothing is ever charged to this one. */
const NOBODY = -2;
const NOTHING: Spent = { requests: 0, writes: 0, content: 0 };

export interface PacerOptions {
  db: Db;
  metrics: Pick<Metrics, "rateLimit">;
  /** Whether to keep under GitHub's secondary limits too. */
  pacing: boolean;
  now(): number;
}

/** What GitHub last told this process about one installation. Times are by this process's clock. */
interface Known {
  rates: Map<string, RateLimit & { until: number }>;
  noCommentsUntil: number;
  /** Writes are counted one at a time, so that jobs which run together cannot all take the last place. */
  turn: Promise<unknown>;
  /** The jobs in bulk that wait for room, by their keys. */
  lines: Map<string, { until: number; places: Map<string, number> }>;
}

/** Keeps each installation's jobs within its rate limits, by the rule in `core/pacing.ts`. */
export class Pacer {
  readonly #known = new Map<number, Known>();

  constructor(private readonly options: PacerOptions) {}

  async meter(lease: Lease): Promise<JobMeter> {
    const { key, installation, job, priority, causes } = lease;
    const { db, now } = this.options;
    const id = installation ?? 0;
    const known = this.#known.get(id) ?? {
      rates: new Map(),
      noCommentsUntil: 0,
      turn: Promise.resolve(),
      lines: new Map(),
    };
    this.#known.set(id, known);
    const spentBy = async (account: number): Promise<number> =>
      (await loadSpending(db, id, account, now())).reduce((sum, slot) => sum + slot.ownRequests, 0);
    // Nobody waits because another has asked for the same job.
    const { account: last, other } = causes;
    const lighter = other !== NO_ACCOUNT && (await spentBy(other)) < (await spentBy(last)) ? other : last;
    const need = needOf(lease);
    const account = priority === BACKGROUND ? SWEEPS : lighter;
    // A repository's job carries everyone's news, so no one account's spending holds it up.
    return new JobMeter(this.options, id, key, known, { need, account, exempt: job.kind === "repository" });
  }
}

function needOf({ job: { kind }, priority, causes }: Lease): Need {
  if (kind === "thread" || kind === "labels") return "comment";
  if (kind === "run" && priority !== BACKGROUND) return "stop";
  // An issue has no green of its own, but its objective and its executions can be refused.
  return priority <= PRESSING || (kind === "issue" && causes.doubt !== "none") ? "doubt" : "work";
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
  /** Awaited before each read. */
  giveWay?: () => Promise<void>;
  /** The reads that each account has yet to be charged for. */
  readonly #unsaved = new Map<number, number>();
  #slots: Slot[] | undefined;

  constructor(
    private readonly options: PacerOptions,
    private readonly installation: number,
    private readonly key: string,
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
      if (write) await this.before({ resource: "core", write, comment: need === "comment", content: 0 });
      this.purpose.prepaid = write;
      return await work();
    } finally {
      [this.purpose, this.#slots] = [outer, undefined];
    }
  }

  async before(sending: Sending): Promise<void> {
    const { purpose, known } = this;
    const { content } = sending;
    if (sending.write && purpose.prepaid) {
      purpose.prepaid = false;
      if (content > 0) await this.#charge(purpose.account, { content });
    } else if (sending.write) {
      const counted = known.turn.then(async () => {
        this.#slots = undefined;
        await this.#admit(sending);
        await this.#charge(purpose.account, { requests: 1, writes: 1, content });
      });
      known.turn = counted.catch(() => {});
      await counted;
    } else {
      await this.giveWay?.();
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
    const rate = rateIn(headers, now());
    if (!rate) return;
    const { limit, remaining } = rate;
    this.rate = { limit, remaining };
    this.known.rates.set(resource, rate);
    metrics.rateLimit.set({ installation: this.installation, resource }, remaining);
  }

  /** Call it when the job has ended, however it did. */
  async save(): Promise<void> {
    for (const [account, reads] of this.#unsaved) await this.#charge(account, { requests: reads });
  }

  async #charge(account: number, spent: Partial<Spent>): Promise<void> {
    const { db, now, pacing } = this.options;
    if (pacing || this.known.rates.size > 0)
      await addSpending(db, this.installation, account, { ...NOTHING, ...spent }, now());
  }

  async #admit({ resource, write, comment, content }: Sending): Promise<void> {
    const { db, pacing } = this.options;
    const { need, account, exempt = false, begun = false } = this.purpose;
    const now = this.options.now();
    if ((comment || need === "comment") && holds(this.known.noCommentsUntil, now))
      throw new PutOff("GitHub takes no comments for now", this.known.noCommentsUntil - now);
    const reported = this.known.rates.get(resource);
    const rate = reported && holds(reported.until, now) ? reported : null;
    const request = { need, bulk: account === NO_ACCOUNT && !exempt, write, content, begun, rate, pacing };
    // Where even work in bulk has room, it does not matter who has spent what.
    if (!pacing && waitsOf({ ...request, bulk: true }, [], now).long === 0) return;

    this.#slots ??= await loadSpending(db, this.installation, exempt ? NOBODY : account, now);
    const reads = exempt ? 0 : (this.#unsaved.get(account) ?? 0);
    const unsaved = { ...NOTHING, at: now, requests: reads, ownRequests: reads, ownWrites: 0, ownContent: 0 };
    const { long, brief } = waitsOf(request, [...this.#slots, unsaved], now);
    const pause = Math.max(long, brief);
    if (pause === 0) return;
    const behind = request.bulk ? timeFor(this.#placeInLine(`${need} ${write}`, now, pause), request) : 0;
    const message = "Little of GitHub's rate limit is left, so this waits its turn";
    throw new PutOff(message, pause + behind, long === 0 && (request.bulk || exempt));
  }

  /** How many jobs were put off before this one, to wait for the same room. */
  #placeInLine(name: string, now: number, pause: number): number {
    const earlier = this.known.lines.get(name);
    const line = earlier && holds(earlier.until, now) ? earlier : { until: now + pause, places: new Map() };
    this.known.lines.set(name, line);
    const place = line.places.get(this.key) ?? line.places.size;
    line.places.set(this.key, place);
    return place;
  }
}

/** A time that is more than an hour away was noted by a clock that was ahead. */
function holds(until: number, now: number): boolean {
  return until > now && until <= now + SPAN + MINUTE;
}
