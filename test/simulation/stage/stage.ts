import { setImmediate, setTimeout } from "node:timers/promises";
import type { Reply } from "../../../src/sandbox/rest/call.ts";
import type { Delivery } from "../../../src/sandbox/webhook-queue.ts";
import type { Carriage, Outage } from "../histories/history.ts";
import { AppProcess, type Surroundings } from "./app-process.ts";
import type { Lag } from "./lag.ts";
import type { MemoryGitHub } from "./memory-github.ts";
import type { Strains } from "./strains.ts";

/** More requests than this without a pause means that the App is going round in circles. */
const ENDLESS = 2000;
/** The intake lets the event loop turn twice before it wakes the workers. */
const QUIET_TURNS = 3;
/** A larger burst of webhooks would make the workers wait by the real clock. */
const AT_ONCE = 8;

const FAILURES: Record<Exclude<Outage["kind"], "crash">, Reply> = {
  "bad-gateway": { status: 502, body: { message: "Bad Gateway" } },
  "rate-limit": { status: 429, headers: { "retry-after": "30" }, body: { message: "Slow down" } },
};

const DEATH: Outage = { kind: "crash", target: "any", after: false, skip: 0, times: 1 };

export interface Request {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string;
}

interface Parked extends Request {
  resolve(response: unknown): void;
  reject(error: Error): void;
}

export interface Witness {
  /** GitHub has carried out a request of the App's. `answered` is false if the App never learns that. */
  served(request: Request, reply: Reply, answered: boolean): void;
  /** The App is between two of its requests. */
  between(): Promise<void>;
  failed(error: Error): void;
  note(line: string): void;
}

/**
 * The App, GitHub and the network between them. Nothing moves unless the history moves it.
 *
 * For speed and replay, Octokit's `fetch` calls the sandbox in this process, webhooks enter at Probot's `receive`, git
 * objects stay in memory, and the clock and the queue's poll follow the history. Intake's deadline is still on the real
 * clock, so a history fails if its process is suspended for 8 seconds.
 */
export class Stage {
  /** Picks one of so many. */
  choose: (count: number) => number = () => 0;
  outage: Outage | null = null;
  lag: Lag | null = null;
  #app: AppProcess | undefined;
  #life = 0;
  #parked: Parked[] = [];
  #late: Delivery[] = [];
  #carriage: Carriage = "prompt";

  constructor(
    private readonly github: MemoryGitHub,
    private readonly clock: { now: number },
    private readonly witness: Witness,
    private readonly strains: Strains,
  ) {}

  /** Kills the App, if it runs, and starts it on what it had written. */
  async restart(): Promise<void> {
    const dir = this.#app?.snapshot();
    await this.stop();
    const life = this.#life;
    const surroundings: Surroundings = {
      now: () => this.clock.now,
      pacing: this.strains.paced,
      onError: (error) => void (life === this.#life && this.witness.failed(error)),
      fetch: (url, init) =>
        new Promise((resolve, reject) => {
          if (life === this.#life) this.#parked.push({ ...init, url, resolve, reject });
          else reject(new Error("The process is dead"));
        }),
    };
    this.#app = await AppProcess.start(surroundings, dir);
  }

  get app(): AppProcess {
    return this.#app as AppProcess;
  }

  async stop(): Promise<void> {
    this.#life += 1;
    const stopped = this.#app?.discard();
    this.#app = undefined;
    for (const { reject } of this.#parked.splice(0)) reject(new Error("The process is dead"));
    await stopped;
  }

  /** Carries the webhooks sent since the last call, and until the next, in this way. Earlier ones that are late may follow. */
  async deliver(carriage: Carriage): Promise<void> {
    this.#carriage = carriage;
    await this.#carry();
    if (carriage !== "prompt") return;
    for (let count = this.choose(this.#late.length + 1); count > 0; count--) await this.#deliverLate();
  }

  async deliverAll(): Promise<void> {
    await this.deliver("prompt");
    while (this.#late.length > 0) {
      await this.#deliverLate();
      await this.work(this.choose(4));
    }
  }

  /** Serves up to so many of the App's requests, in any order. */
  async work(requests = Number.POSITIVE_INFINITY): Promise<void> {
    await this.#carry();
    this.#app?.poll();
    for (let served = 0; ; served++) {
      await quiet();
      if (this.#parked.length === 0 || served >= requests) return;
      if (served > ENDLESS) throw new Error("The App never comes to rest");
      await this.#serve(this.#parked[this.choose(this.#parked.length)] as Parked);
      await this.witness.between();
      await this.#carry();
    }
  }

  async #carry(): Promise<void> {
    const sent = this.github.outbox.splice(0);
    const carriage = this.#carriage;
    this.github.listAsFailed(carriage === "lost" ? sent : []);
    if (carriage === "late" || carriage === "repeated") this.#late.push(...sent);
    if (carriage !== "prompt" && carriage !== "repeated") return;
    while (sent.length > 0) await Promise.all(sent.splice(0, AT_ONCE).map((one) => this.#app?.receive(one)));
  }

  async #deliverLate(): Promise<void> {
    const [delivery] = this.#late.splice(this.choose(this.#late.length), 1) as [Delivery];
    this.witness.note(`late ${delivery.guid} ${delivery.event} ${delivery.payload.action ?? ""}`);
    await this.#app?.receive(delivery);
  }

  async #serve(request: Parked): Promise<void> {
    const { method, url, headers, body } = request;
    const outage = this.strains.kills?.(request) ? DEATH : this.#strikes(request);
    let reply: Reply | undefined;
    if (!outage || (outage.after && outage.kind !== "rate-limit")) {
      const answer = (): Promise<Reply> => this.github.answer(method, url, headers, body);
      reply = await (this.lag && !writes(request) ? this.lag.during(answer) : answer());
      this.witness.served(request, reply, !outage);
    }
    if (outage) this.witness.note(`${outage.kind} ${reply ? "after" : "before"} ${method} ${url}`);
    if (outage?.kind === "crash") {
      await this.restart();
      return this.#app?.poll();
    }
    this.#parked.splice(this.#parked.indexOf(request), 1);
    request.resolve(this.#response(url, outage ? FAILURES[outage.kind] : (reply as Reply)));
  }

  #strikes(request: Request): Outage | null {
    const { outage } = this;
    const aimed = { any: true, write: writes(request), dispatch: request.url.endsWith("/dispatches") };
    if (!outage || !aimed[outage.target] || outage.skip-- > 0) return null;
    if (--outage.times === 0) this.outage = null;
    return outage;
  }

  /** As much of a `Response` as Octokit reads. A real one's streams would cost a good part of a history's time. */
  #response(url: string, { status, headers, raw, body }: Reply): object {
    const text = raw?.toString() ?? JSON.stringify(body) ?? "";
    const common = { date: new Date(this.clock.now).toUTCString(), "content-type": "application/json" };
    return {
      url,
      status,
      headers: new Map(Object.entries({ ...common, ...headers })),
      body: text,
      text: async () => text,
    };
  }
}

function writes({ method, url }: Request): boolean {
  return method !== "GET" && !/\/(graphql|access_tokens)$/.test(url);
}

/** Resolves once the App waits for nothing but GitHub. */
async function quiet(): Promise<void> {
  for (let turn = 0; turn < QUIET_TURNS; turn++) {
    await setImmediate();
    for (; isMerging(); turn = -1) await setTimeout(2);
  }
}

/** The App merges texts with the real git, on real files, which takes more than a few turns. */
function isMerging(): boolean {
  return process.getActiveResourcesInfo().some((kind) => /^(ProcessWrap|FSReq|CloseReq)/.test(kind));
}
