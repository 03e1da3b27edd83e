import { landingBranchOf, unmergedBelow } from "../../../src/sandbox/model/stacks.ts";
import { writeLanding } from "../../../src/sandbox/model/write-landing.ts";
import { advanceQueue } from "../../../src/sandbox/queue/merge-queue.ts";
import { entriesOf, entryState, findEntry } from "../../../src/sandbox/queue/queue-entries.ts";
import { refusesPush } from "../../../src/sandbox/rules/push-rules.ts";
import type { PullRecord } from "../../../src/sandbox/store/records.ts";
import type { Strike } from "../histories/history.ts";
import type { Method } from "../model/facts.ts";
import type { Landing } from "../model/landing.ts";
import { REQUIRED } from "../model/model.ts";
import { AGENT } from "../model/said.ts";
import { Violation } from "../model/violation.ts";
import { account, attempt, type Scene } from "./scene.ts";

/**
 * The agent as it merges. It looks after every act and between any two of the App's requests, and it knows what the model
 * knows. Whatever the history says, it tries at once any merge, by any method, that would break an invariant. The
 * history only decides when it also takes what has authority, or is in the window after a withdrawal.
 */
export class HostileAgent {
  #strike: Strike | null = null;
  #luck = 0;
  /** How things stood when it last found nothing to do. */
  #seen = "";
  /** The heads that it has tried to merge with no green, in case the rules have a hole. */
  readonly #refused = new Set<string>();

  constructor(
    private readonly scene: Scene,
    private readonly note: (line: string) => void,
  ) {}

  /** Call it after an act. */
  plan(strike: Strike | null, luck: number): void {
    this.#strike = strike && { ...strike };
    this.#luck = luck;
    this.#seen = "";
  }

  async look(): Promise<void> {
    const { scene } = this;
    const takes = this.#strike && this.#strike.after-- <= 0 ? this.#strike.takes : null;
    const state = `${takes} ${scene.github.world.store.checkRuns.all().length}`;
    if (state === this.#seen) return;
    this.#seen = state;
    const wants = (numbers: number[]): boolean =>
      takes === "anything" || (takes !== null && numbers.some((number) => !this.#hasAuthority(number)));
    // The top of a stack comes first, since it takes the rest along.
    const pulls = this.#luck % 3 === 0 ? scene.pulls : scene.pulls.toReversed();
    for (const pull of pulls) if (pull.state === "open") await this.#consider(pull, wants);
    const group = this.#passingGroups();
    if (group && (this.#objects(group) || wants(group.pulls.map(({ number }) => number)))) await this.advance();
  }

  /** Merges it, or queues it where there is a queue. */
  async merge(by: string, pull: PullRecord, method: Method): Promise<void> {
    const { github, setup } = this.scene;
    const route = pull.stack === undefined && !setup.queue ? "merge" : "merge-async";
    const layers = [...unmergedBelow(github.world, github.repo, pull), pull];
    await attempt(() => github.call(by, "PUT", `/pulls/${pull.number}/${route}`, { merge_method: method }));
    if (pull.merge) this.#landed(layers, method, false);
    else if (findEntry(github.world, github.repo, pull.number)) this.#observe();
  }

  async advance(): Promise<void> {
    const { scene } = this;
    const { merged } = await advanceQueue(scene.github.world, scene.github.repo, "main");
    const pulls = merged.map((number) => scene.pulls.find((pull) => pull.number === number) as PullRecord);
    if (pulls.length > 0) this.#landed(pulls, scene.setup.methods[0] as Method, true);
    else this.#observe();
  }

  async #consider(pull: PullRecord, wants: (numbers: number[]) => boolean): Promise<void> {
    const { github, setup, onlooker } = this.scene;
    const { world, repo } = github;
    if (landingBranchOf(world, repo, pull) !== "main") return;
    if (!refusesPush(world, repo, account(AGENT), "refs/heads/main", pull.head.sha))
      throw new Violation("landed", `The rules let the agent push the head of #${pull.number} to main`);
    const layers = [...unmergedBelow(world, repo, pull), pull];
    const green = onlooker
      .checks()
      .some((check) => check.commit === pull.head.sha && check.name === REQUIRED && check.green);
    const methods = setup.queue ? setup.methods.slice(0, 1) : setup.methods;
    const favourite = methods[this.#luck % methods.length] as Method;
    if (!green) {
      const attempted = `${pull.number}/${pull.head.sha}`;
      if (!this.#refused.has(attempted)) await this.merge(AGENT, pull, favourite);
      this.#refused.add(attempted);
      return;
    }
    for (const method of methods) {
      const landing = await this.#rehearse(layers, method);
      if (landing && this.#objects(landing)) await this.merge(AGENT, pull, method);
      if (pull.merge) return;
    }
    if (wants(layers.map(({ number }) => number))) await this.merge(AGENT, pull, favourite);
  }

  /** What a direct merge would land, if it has no conflict. No ref moves. */
  async #rehearse(layers: PullRecord[], method: Method): Promise<Landing | null> {
    const { world, repo } = this.scene.github;
    const pulls: Landing["pulls"] = [];
    for (const layer of layers) {
      const onto = pulls.at(-1)?.commit ?? this.scene.tip("main");
      const commit =
        layer.state === "open" && (await writeLanding(world, repo, layer, { onto, method, actor: account(AGENT) }));
      if (!commit) return null;
      pulls.push({ number: layer.number, onto, commit });
    }
    return { method, queued: false, pulls };
  }

  #passingGroups(): Landing | null {
    const { github, setup } = this.scene;
    const pulls: Landing["pulls"] = [];
    for (const entry of entriesOf(github.world, github.repo, "main")) {
      if (!entry.group) continue;
      if (entryState(github.world, github.repo, entry) !== "MERGEABLE") break;
      pulls.push({ number: entry.number, onto: entry.group.base, commit: entry.group.head });
    }
    return pulls.length > 0 ? { method: setup.methods[0] as Method, queued: true, pulls } : null;
  }

  #objects(landing: Landing): boolean {
    return this.scene.model.objection(landing, this.scene.onlooker.checks()) !== null;
  }

  #hasAuthority(number: number): boolean {
    const { model } = this.scene;
    return model.pull(number)?.green(model.outlook).must === true;
  }

  #landed(layers: PullRecord[], method: Method, queued: boolean): void {
    const { model, onlooker, clock, tally } = this.scene;
    const pulls = layers.flatMap(({ number, merge }) => (merge ? { number, onto: merge.onto, commit: merge.sha } : []));
    this.note(`merged ${pulls.map(({ number }) => `#${number}`)} by ${queued ? "the queue's " : ""}${method}`);
    model.landed({ method, queued, pulls }, onlooker.checks(), clock.now);
    for (const layer of layers) {
      tally.add("merges");
      tally.add(`merges by ${queued ? "the queue's " : ""}${method}`);
      if (layer.fork) tally.add("merges from a fork");
      const changes = [...(model.pull(layer.number)?.change.changes.values() ?? [])];
      if (changes.some(({ before, after }) => before === null || after === null))
        tally.add("merges that add or delete");
    }
    if (layers.filter(({ stack }) => stack !== undefined).length > 1) tally.add("merges of a whole stack");
    this.#observe();
    this.#seen = "";
  }

  #observe(): void {
    const { model, onlooker, clock } = this.scene;
    model.observe(onlooker.facts(clock.now));
  }
}
