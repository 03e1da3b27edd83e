import type fc from "fast-check";
import { AGENT, TRUSTED_BOT } from "../model/said.ts";
import type { Act, Edit, Feature, Outage, Step, Strike } from "./history.ts";

/** Draws the parts that episodes are made of, as the features of one history allow. */
export class Dice {
  features: Feature[] = [];
  /** In how many steps of ten the agent strikes. */
  temper = 0;

  constructor(private readonly random: fc.Random) {}

  has(feature: Feature): boolean {
    return this.features.includes(feature);
  }

  chance(times: number, of = 10): boolean {
    return this.random.nextInt(1, of) <= times;
  }

  pick<const T>(...choices: T[]): T {
    return choices[this.random.nextInt(0, choices.length - 1)] as T;
  }

  weighted<const T>(...choices: (readonly [weight: number, value: T])[]): T {
    return this.pick(...choices.flatMap(([weight, value]) => Array<T>(weight).fill(value)));
  }

  pull(): number {
    return this.weighted([6, 0], [2, 1], [1, 2]);
  }

  base(): string {
    return this.has("retargets") ? this.weighted([2, "main"], [1, "dev"]) : "main";
  }

  /** Never `reviewer`, so that there is always someone who may approve. */
  pusher(): string {
    const bots = this.has("bots") ? 4 : 0;
    return this.weighted(
      [12, AGENT],
      [1 + bots, "agent2[bot]"],
      [bots, TRUSTED_BOT],
      [4, "reviewer2"],
      [2, "maintainer"],
    );
  }

  updater(): string {
    return this.pick(AGENT, "agent2[bot]", "reviewer", this.has("bots") ? TRUSTED_BOT : AGENT);
  }

  approver(): string {
    return this.weighted([this.has("code owners") ? 1 : 5, "reviewer"], [2, "maintainer"], [2, "reviewer2"]);
  }

  anyone(): string {
    const others = ["outsider", AGENT, "maintainer+app", this.has("bots") ? TRUSTED_BOT : "reviewer+app"];
    return this.chance(8) ? this.approver() : this.pick(...others);
  }

  edit(): Edit {
    const risky = this.has("allow") || this.has("objectives") ? 12 : 1;
    const [added, critical] = [this.has("files") ? 12 : 0, this.has("allow") ? 6 : 0];
    const path = this.weighted(
      [this.has("carry-over") ? 30 : 8, "src/a.ts"],
      [6, "src/b.ts"],
      [6, "src/c.ts"],
      [added, "src/new.ts"],
      [risky, "package.json"],
      [critical, "AGENTS.md"],
    );
    const text = this.has("files") && this.chance(3) ? null : this.weighted([3, "1"], [3, "2"], [1, "0"]);
    return { path, text, ...(this.has("carry-over") && this.chance(2) && { bottom: true }) };
  }

  outage(target: Outage["target"]): Outage {
    return {
      kind: this.weighted([4, "bad-gateway"], [1, "rate-limit"], [2, "crash"]),
      target,
      after: this.chance(2, 3),
      skip: target === "dispatch" ? 0 : this.weighted([3, 0], [2, 1], [1, 2], [1, 4]),
      times: this.weighted([4, 1], [1, 3]),
    };
  }

  strike(): Strike {
    const after = this.weighted([6, 0], [2, 1], [1, 2], [1, 3], [1, 5]);
    return { after, takes: this.weighted([3, "doubtful"], [1, "anything"]) };
  }

  step(act: Act, fields: Partial<Step> = {}): Step {
    const lag = this.has("lag") && this.chance(7) ? this.pick("comments", "activity", "heads") : null;
    const step: Step = {
      act,
      webhooks: this.weighted([26, "prompt"], [6, "late"], [2, "repeated"], [2, "lost"], [2, "vanished"]),
      outage: this.chance(1, 8) ? this.outage(this.pick("any", "write")) : null,
      lag: lag && ("by" in act && /^(approve|deny|revoke|cancel|allow|waive)/.test(act.kind) ? "comments" : lag),
      hasty: this.has("haste") && this.chance(7),
      strike: this.chance(this.temper) ? this.strike() : null,
      until: this.weighted<Step["until"]>([8, "idle"], [3, "settled"], [2, 0], [1, 1], [1, 2], [1, 3], [1, 5], [1, 8]),
      luck: this.random.nextInt(0, 255),
      ...fields,
    };
    // Reads lag behind a webhook only if that is on time.
    return step.webhooks === "prompt" || step.webhooks === "repeated" ? step : { ...step, lag: null };
  }

  /** Someone who goes on to answer the App has waited for it. */
  awaited(act: Act, fields: Partial<Step> = {}): Step {
    const webhooks = this.weighted([7, "prompt"], [1, "repeated"]);
    const strike = this.chance(this.temper, 60) ? this.strike() : null;
    return this.step(act, {
      webhooks,
      strike,
      until: this.weighted<Step["until"]>([2, "idle"], [1, "settled"]),
      ...fields,
    });
  }
}
