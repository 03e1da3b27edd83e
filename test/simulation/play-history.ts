import { parseNodeId } from "../../src/sandbox/payloads/node-id.ts";
import type { Reply } from "../../src/sandbox/rest/call.ts";
import type { Traffic } from "../../src/sandbox/server/traffic.ts";
import { Cast } from "./cast/cast.ts";
import { attempt, printLine, Scene } from "./cast/scene.ts";
import { isStrain, Strainers } from "./cast/strainers.ts";
import { WayOut } from "./cast/way-out.ts";
import type { History, Setup, Step } from "./histories/history.ts";
import type { RunFacts } from "./model/execution-model.ts";
import { Model, REQUIRED } from "./model/model.ts";
import { Standstill } from "./model/standstill.ts";
import { Violation } from "./model/violation.ts";
import { Onlooker, type Printed, type PrintedCheck, type PrintedOffer } from "./onlooker.ts";
import { projectOf } from "./project.ts";
import { Lag } from "./stage/lag.ts";
import { MemoryGitHub } from "./stage/memory-github.ts";
import { type Request, Stage, type Witness } from "./stage/stage.ts";
import { Strains } from "./stage/strains.ts";
import { Tally } from "./tally.ts";

const SECOND = 1000;
const START = Date.UTC(2026, 0, 5);

/** The seconds that the App is given, one stretch after another. It gets a sweep only where nothing else would tell it. */
const PATIENCE = {
  calm: [6],
  retries: [70, 70, 6],
  sweep: [70, 900, 70, 6],
  trials: [11, 11, 70, 70, 6],
  hour: [3720, 70, 70, 6],
};

export interface PlayOptions {
  tally?: Tally;
  /** Gets a line for each thing that happens. */
  trace?(line: string): void;
  watch?(traffic: Traffic): void;
}

/** Plays one history against a fresh App, and throws a `Violation` as soon as it breaks an invariant. */
export async function playHistory({ setup, steps }: History, options: PlayOptions = {}): Promise<void> {
  const clock = { now: START };
  const github = await MemoryGitHub.open(projectOf(setup), setup, () => clock.now);
  options.watch?.(github.traffic);
  const { tally = new Tally(), trace } = options;
  // The sandbox takes its delivery ids from the real clock.
  const masked = trace && ((line: string) => trace(line.replace(/deliveries\/\d+/, "deliveries/ID")));
  masked?.(JSON.stringify(setup));
  tally.begin(setup.features);
  await new Play(github, setup, clock, tally, masked).run(steps);
}

class Play implements Witness {
  readonly #onlooker: Onlooker;
  readonly #model: Model;
  readonly #stage: Stage;
  readonly #scene: Scene;
  readonly #cast: Cast;
  readonly #strains: Strains;
  readonly #strainers: Strainers;
  #standstill: Standstill | null = null;
  /** What has happened since things last settled. */
  #since = { retries: false, sweep: false, vanished: false };
  #bug: Error | undefined;

  constructor(
    github: MemoryGitHub,
    setup: Setup,
    private readonly clock: { now: number },
    private readonly tally: Tally,
    private readonly trace: PlayOptions["trace"],
  ) {
    this.#onlooker = new Onlooker(github, setup);
    this.#model = new Model(this.#onlooker.facts(clock.now));
    this.#strains = new Strains(github, setup.features.includes("limits"));
    this.#stage = new Stage(github, clock, this, this.#strains);
    this.#scene = new Scene(github, this.#onlooker, this.#model, setup, clock, tally);
    this.#strainers = new Strainers(this.#scene, this.#stage, this.#strains);
    this.#cast = new Cast(this.#scene, (line) => this.note(line));
  }

  async run(steps: Step[]): Promise<void> {
    try {
      await this.#stage.restart();
      // The App answers for nothing from before it first saw the repository.
      await this.#stage.work();
      for (const step of steps) await this.#step(step);
      await this.#settle(true);
      await new WayOut(this.#cast, (line) => this.trace?.(line)).clearAll(() => this.#settle(false));
      await this.#harvest(steps.at(-1)?.luck ?? 0);
      await this.#audit();
    } finally {
      await this.#stage.stop();
    }
  }

  served({ method, url, body }: Request, reply: Reply, answered: boolean): void {
    this.tally.add("requests");
    this.trace?.(`    ${method} ${url.replace(/.*\/api(\/v3)?(\/repos\/acme\/app)?/, "")} ${subjectOf(body)}`);
    if (reply.status >= 500) throw new Error(`The sandbox failed on ${url}: ${JSON.stringify(reply.body)}`);
    if (!this.#strains.limited && reply.status === 403 && /rate limit/.test(JSON.stringify(reply.body)))
      throw new Violation("under-strain", `The App ran into a secondary limit with ${method} ${url}`);
    if (method === "GET" || reply.status >= 300) return;
    const { id, data } = (reply.body ?? {}) as { id: number; data?: { edit?: object } };
    if (/\/check-runs(\/\d+)?$/.test(url)) this.#checked(this.#onlooker.check(id), answered);
    else if (/\/comments(\/\d+)?$/.test(url)) this.#commented(this.#onlooker.comment(id), answered);
    else if (data?.edit) this.#commented(this.#onlooker.comment(editedBy(body)), answered);
    else if (url.endsWith("/dispatches")) {
      const run = this.#onlooker.runs().at(-1) as RunFacts;
      this.#ran(
        answered ? "dispatches" : "dispatches, unanswered",
        this.#model.executions.started(run, this.#model.outlook, this.clock.now),
      );
      this.#model.owed.started(run);
    }
  }

  between(): Promise<void> {
    return this.#cast.agent.look();
  }

  /** A job may fail because GitHub did, and for no other reason. */
  failed(error: Error & { status?: number }): void {
    this.note(`a job failed: ${error.message}`);
    if (this.#strains.limited && /rate limit/i.test(error.message)) return;
    if (![429, 502].includes(error.status ?? 0) && !/answered 502/.test(error.message)) this.#bug ??= error;
  }

  note(line: string): void {
    this.trace?.(`  ${line}`);
  }

  async #step(step: Step): Promise<void> {
    const { act, webhooks, outage, lag, hasty, strike, until, luck } = step;
    const [stage, scene] = [this.#stage, this.#scene];
    // Which policy was the last valid one would otherwise depend on what the App had seen.
    if (act.kind === "break-policy") await this.#settle(true);
    this.trace?.(JSON.stringify(step));
    this.tally.add("steps");
    stage.choose = chooser(luck);
    if (act.kind === "restart") await stage.restart();
    if (act.kind === "wait") await this.#pass(act.minutes * 60);
    if (scene.hasty) this.tally.add("acts in the second of the last");
    scene.tick();
    scene.hasty = hasty;
    stage.lag = lag && new Lag(scene.github, lag);
    const heads = scene.pulls.map(({ head }) => head.sha);
    if (await attempt(() => (isStrain(act) ? this.#strainers.perform(act) : this.#cast.perform(act))))
      this.tally.add(`acts ${act.kind}`);
    scene.beat();
    if (stage.lag) this.#lagBehind(stage.lag, heads);
    if (outage) stage.outage = { ...outage };
    this.#since.retries ||= stage.outage !== null;
    this.#since.vanished ||= webhooks === "vanished";
    this.#since.sweep ||= webhooks === "vanished" || webhooks === "lost";
    this.#cast.agent.plan(strike, luck);
    await this.#cast.agent.look();
    await stage.deliver(webhooks);
    await stage.work(typeof until === "number" ? until : undefined);
    if (until === "settled") await this.#settle(true);
  }

  #lagBehind(lag: Lag, heads: string[]): void {
    lag.acted();
    this.tally.add("acts that reads lagged behind");
    for (const [index, { number, head }] of this.#scene.pulls.entries())
      if (heads[index] !== head.sha) this.#model.pull(number)?.lag();
  }

  async #pass(seconds: number): Promise<void> {
    await this.#stage.work();
    this.#stage.lag = null;
    this.clock.now += seconds * SECOND;
    this.#model.observe(this.#onlooker.facts(this.clock.now));
    await this.between();
    await this.#stage.work();
  }

  /** `counted` is false after the history itself, where nearly every check is green. */
  async #settle(counted: boolean): Promise<void> {
    const { retries, sweep, vanished } = this.#since;
    const [stage, onlooker, { agent }] = [this.#stage, this.#onlooker, this.#cast];
    this.trace?.("settling");
    stage.outage = null;
    this.#scene.hasty = false;
    await stage.deliverAll();
    if (this.#strains.any) await this.#outlast();
    else await this.#wait(sweep ? "sweep" : retries || this.#strains.paced ? "retries" : "calm");
    if (this.#bug) throw new Violation("no-crash", `A job failed by itself: ${this.#bug.stack}`);
    const compared = this.#model.settled(onlooker.facts(this.clock.now), onlooker.checks(), onlooker.runs(), vanished);
    this.#standstill?.judge(this.#model);
    this.#standstill = null;
    for (const { of, expected, authorized } of counted ? compared : []) {
      this.tally.add(`checks of a ${of}: ${expected}`);
      if (authorized) this.tally.add("greens by approval");
    }
    this.#since = { retries: false, sweep: false, vanished: false };
    agent.plan(null, 0);
    await agent.look();
  }

  async #wait(patience: keyof typeof PATIENCE): Promise<void> {
    for (const [index, seconds] of PATIENCE[patience].entries()) {
      // The App needs the last stretch for whatever the agent has merged until then.
      if (index === PATIENCE[patience].length - 1) {
        await this.#stage.work();
        this.#cast.agent.plan(null, 0);
      }
      await this.#pass(seconds);
    }
  }

  /** Gives the App its time under the strain, and then ends that. Without all the news or its reserve it owes nothing yet. */
  async #outlast(): Promise<void> {
    const { limited, noReserve } = this.#strains;
    await this.#wait("trials");
    const checks = this.#onlooker.checks();
    if (!this.#since.sweep && !noReserve) this.#standstill = new Standstill(checks, this.clock.now);
    if (checks.some(({ reasons }) => reasons.includes("cannot-evaluate"))) this.tally.add("greens shut under strain");
    this.trace?.("the strain ends");
    await this.#strainers.relieve();
    await this.#wait(limited ? "hour" : this.#since.sweep ? "sweep" : "retries");
  }

  /** In one history of three the agent ends by taking all that is green by now. */
  async #harvest(luck: number): Promise<void> {
    if (luck % 3 !== 1) return;
    this.trace?.("the agent takes what is green");
    this.#scene.tick();
    this.#cast.agent.plan({ after: 0, takes: "anything" }, Math.floor(luck / 3));
    await this.#cast.agent.look();
    await this.#settle(false);
  }

  async #audit(): Promise<void> {
    const entries = await this.#stage.app.audit().catch((error: Error) => {
      throw new Violation("ledger", error.message);
    });
    for (const { proposal, event } of entries) {
      this.trace?.(`ledger ${proposal} ${JSON.stringify(event)}`);
      this.tally.add(`entries ${event.type}`);
      if (event.type === "approved") this.tally.add(`approvals by ${event.comment?.split("/")[0]}`);
      if (event.how === "dispatch") this.tally.add("runs only detected");
      if (event.how === "withdrawn")
        this.tally.add(`bypasses found later, of ${event.run ? "runs" : "merges or commands"}`);
    }
    for (const outcome of this.#model.owed.check(entries)) this.tally.add(`merges ${outcome}`);
  }

  #checked(check: PrintedCheck, answered: boolean): void {
    this.note(`${check.name} on ${check.commit.slice(0, 7)}: ${check.reasons} ${printLine(check.line)}`);
    if (check.green && check.name === REQUIRED) this.tally.add("greens posted");
    if (/^countersign(\/other-base)?$/.test(check.name)) this.#show(check, answered);
    this.#model.posted(check);
    this.#standstill?.posted(check, this.clock.now);
    if (check.name === "countersign/tool") this.#cast.toolUsers.posted(check);
    const caller = this.#cast.callers.answered(check);
    if (caller)
      this.#ran("commands", this.#model.executions.claimed(caller.thread, caller.action, this.#model.outlook));
  }

  #commented(comment: Printed | PrintedOffer, answered: boolean): void {
    this.note(
      `comment on #${comment.thread}: ${printLine(comment.line) || JSON.stringify(comment.text.slice(0, 220))}`,
    );
    const draft = /^\/accept (\w+)/m.exec(comment.text)?.[1];
    if (draft) {
      this.#scene.drafts.push(draft);
      this.#model.objective.drafted(draft, answered, comment.text.includes("proposed this scope"));
    } else if ("proposer" in comment) {
      this.#model.offered(comment);
      if (comment.pending) moveToEnd(this.#scene.offers, comment);
    } else this.#show(comment, answered);
  }

  #show(printed: Printed, acknowledged: boolean): void {
    const { thread, line } = printed;
    if (!line) return;
    const { shown } = this.#scene;
    shown.set(thread, moveToEnd(shown.get(thread) ?? [], printed));
    this.#model.shown(thread, line, acknowledged);
  }

  #ran(what: string, standing: boolean): void {
    this.tally.add(`runs of ${what}`);
    if (!standing && this.#standstill)
      throw new Violation("under-strain", `One of the ${what} ran after its authority had gone`);
    if (!standing) this.tally.add("runs in the window");
  }
}

function moveToEnd<T extends Printed>(list: T[], printed: T): T[] {
  const at = list.findIndex(
    ({ thread, line }) => thread === printed.thread && printLine(line) === printLine(printed.line),
  );
  if (at >= 0) list.splice(at, 1);
  list.push(printed);
  return list;
}

/** With no luck, always the first. */
function chooser(luck: number): (count: number) => number {
  let state = luck;
  return (count) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % count;
  };
}

function subjectOf(body = ""): string {
  return /"number":\d+|mergeQueue\(/.exec(body)?.[0] ?? "";
}

/** The id of the comment that a GraphQL mutation edits. */
function editedBy(body = ""): number {
  return Number(parseNodeId(JSON.parse(body).variables.edit.id).key);
}
