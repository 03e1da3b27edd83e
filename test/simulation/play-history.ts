import { GitHubError } from "../../src/core/errors.ts";
import type { Reply } from "../../src/sandbox/rest/call.ts";
import type { Traffic } from "../../src/sandbox/server/traffic.ts";
import { Cast } from "./cast.ts";
import type { Step } from "./histories.ts";
import type { RunFacts } from "./model/dispatch-model.ts";
import { Model } from "./model/model.ts";
import type { Line } from "./model/said.ts";
import { Violation } from "./model/violation.ts";
import { Onlooker } from "./onlooker.ts";
import { PROJECT } from "./project.ts";
import { MemoryGitHub } from "./stage/memory-github.ts";
import { type Request, Stage, type Witness } from "./stage/stage.ts";
import { Tally } from "./tally.ts";

const SECOND = 1000;
const START = Date.UTC(2026, 0, 5);

/** The seconds that the App is given, one stretch after another. It gets a sweep only where nothing else would tell it. */
const PATIENCE = { calm: [6], retries: [70, 70, 6], sweep: [70, 900, 70, 6] };

export interface PlayOptions {
  tally?: Tally;
  /** Gets a line for each thing that happens. */
  trace?(line: string): void;
  watch?(traffic: Traffic): void;
}

/** Plays one history against a fresh App, and throws a `Violation` as soon as it breaks an invariant. */
export async function playHistory(steps: Step[], options: PlayOptions = {}): Promise<void> {
  const clock = { now: START };
  const github = await MemoryGitHub.open(PROJECT, () => clock.now);
  options.watch?.(github.traffic);
  const { tally = new Tally(), trace } = options;
  // The sandbox takes its delivery ids from the real clock.
  const masked = trace && ((line: string) => trace(line.replace(/deliveries\/\d+/, "deliveries/ID")));
  await new Play(github, clock, tally, masked).run(steps);
}

class Play implements Witness {
  readonly #onlooker: Onlooker;
  readonly #model: Model;
  readonly #stage: Stage;
  readonly #cast: Cast;
  readonly #lines = new Map<number, Line[]>();
  /** What has happened since things last settled. */
  #since = { retries: false, sweep: false, vanished: false };
  #bug: Error | undefined;

  constructor(
    github: MemoryGitHub,
    private readonly clock: { now: number },
    private readonly tally: Tally,
    private readonly trace: PlayOptions["trace"],
  ) {
    this.#onlooker = new Onlooker(github);
    this.#model = new Model(this.#onlooker.facts(clock.now));
    this.#stage = new Stage(github, clock, this);
    const scene = { github, model: this.#model, lines: this.#lines };
    this.#cast = new Cast({ ...scene, beat: () => this.#beat(), now: () => clock.now });
  }

  async run(steps: Step[]): Promise<void> {
    try {
      await this.#stage.restart();
      for (const step of steps) await this.#step(step);
      await this.#settle("final");
      if (this.trace) for (const entry of this.#stage.ledger()) this.trace(`ledger ${entry}`);
      this.tally.add("histories");
    } finally {
      await this.#stage.stop();
    }
  }

  served({ method, url, body }: Request, reply: Reply, answered: boolean): void {
    this.tally.add("requests");
    this.trace?.(`    ${method} ${url.replace(/.*\/api(\/v3)?(\/repos\/acme\/app)?/, "")} ${subjectOf(body)}`);
    if (reply.status >= 500) throw new Error(`The sandbox failed on ${url}: ${JSON.stringify(reply.body)}`);
    if (method === "GET" || reply.status >= 300) return;
    const { id } = (reply.body ?? {}) as { id: number };
    if (url.endsWith("/check-runs")) {
      const check = this.#onlooker.check(id);
      this.note(`${check.name} on ${check.commit.slice(0, 7)}: ${check.reasons} ${printLine(check.line)}`);
      if (check.line) this.#show(check.thread, check.line, answered);
      if (check.green && check.name === "countersign") this.tally.add("greens posted");
      this.#model.posted(check);
    } else if (/\/comments(\/\d+)?$/.test(url)) {
      const shown = this.#onlooker.comment(id);
      this.note(`comment: ${shown ? printLine(shown.line) : body?.slice(0, 220)}`);
      if (shown) this.#show(shown.thread, shown.line, answered);
    } else if (url.endsWith("/dispatches")) {
      this.tally.add(answered ? "dispatches answered" : "dispatches unanswered");
      this.#model.started(this.#onlooker.runs().at(-1) as RunFacts);
    }
  }

  /** A job may fail because GitHub did, and for no other reason. */
  failed(error: Error): void {
    this.note(`a job failed: ${error.message}`);
    if (!(error instanceof GitHubError && [429, 502].includes(error.status)) && !/answered 502/.test(error.message))
      this.#bug ??= error;
  }

  note(line: string): void {
    this.trace?.(`  ${line}`);
  }

  async #step(step: Step): Promise<void> {
    const { act, webhooks, outage, until, luck } = step;
    const stage = this.#stage;
    // Which policy was the last valid one would otherwise depend on what the App had seen.
    if (act.kind === "break-policy") await this.#settle("interim");
    this.trace?.(JSON.stringify(step));
    this.tally.add("steps");
    stage.choose = chooser(luck);
    if (act.kind === "restart") await stage.restart();
    if (act.kind === "wait") await this.#pass(act.minutes * 60);
    this.clock.now += SECOND;
    await this.#cast.perform(act);
    this.#beat();
    if (outage) stage.outage = { ...outage };
    this.#since.retries ||= stage.outage !== null;
    this.#since.vanished ||= webhooks === "vanished";
    this.#since.sweep ||= webhooks === "vanished" || webhooks === "lost";
    await stage.deliver(webhooks);
    await stage.work(typeof until === "number" ? until : undefined);
    if (until === "settled") await this.#settle("interim");
  }

  #beat(): void {
    this.#model.observe(this.#onlooker.facts(this.clock.now));
    this.clock.now += SECOND;
  }

  async #pass(seconds: number): Promise<void> {
    await this.#stage.work();
    this.clock.now += seconds * SECOND;
    await this.#stage.work();
  }

  async #settle(when: "interim" | "final"): Promise<void> {
    const { retries, sweep, vanished } = this.#since;
    this.trace?.("settling");
    this.#stage.outage = null;
    await this.#stage.deliverAll();
    for (const seconds of PATIENCE[sweep ? "sweep" : retries ? "retries" : "calm"]) await this.#pass(seconds);
    if (this.#bug) throw new Violation("no-crash", `A job failed by itself: ${this.#bug.stack}`);
    const onlooker = this.#onlooker;
    const compared = this.#model.settled(onlooker.facts(this.clock.now), onlooker.checks(), onlooker.runs(), vanished);
    for (const { of, expected, authorized } of compared) {
      this.tally.add(`${when} ${of} ${expected}`);
      if (authorized) this.tally.add(`${when} ${of} authorized`);
    }
    this.#since = { retries: false, sweep: false, vanished: false };
  }

  #show(thread: number, line: Line, acknowledged: boolean): void {
    const others = (this.#lines.get(thread) ?? []).filter((other) => printLine(other) !== printLine(line));
    this.#lines.delete(thread);
    this.#lines.set(thread, [...others, line]);
    this.#model.shown(thread, line, acknowledged);
  }
}

/** With no luck, always the first. */
function chooser(luck: number): (count: number) => number {
  let state = luck;
  return (count) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % count;
  };
}

function printLine(line: Line | null): string {
  return line ? `${line.digest.slice(0, 16)}@${line.revision}` : "";
}

function subjectOf(body = ""): string {
  return /"number":\d+|mergeQueue\(/.exec(body)?.[0] ?? "";
}
