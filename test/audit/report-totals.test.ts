import fc from "fast-check";
import { expect } from "vitest";
import { NO_COUNTS } from "../../src/audit/report/story.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { Caller } from "../support/calls.ts";
import { dropRules, LISTED, newestCheck, setStage } from "../support/executions.ts";
import { auditLedger, entriesIn } from "../support/ledger.ts";
import { reportOn } from "../support/report.ts";
import { POLICY, story, type World } from "../support/world.ts";

/** Each act does what it can, and keeps its own count of what a person who watched would say had happened. */
class Watcher {
  readonly seen = { merged: 0, ran: 0, caught: 0, denials: 0, bypasses: 0 };
  #pull?: { thread: PullRequest; branch: string; approved: boolean };
  #merged?: PullRequest;
  #serial = 0;

  constructor(
    private readonly world: World,
    private readonly issue: PullRequest,
  ) {}

  async #open() {
    const branch = `work-${++this.#serial}`;
    this.#pull ??= {
      thread: await this.world.agent.propose(branch, { [`src/${branch}.ts`]: "" }),
      branch,
      approved: false,
    };
    return this.#pull;
  }

  async approve(): Promise<void> {
    const pull = await this.#open();
    await this.world.reviewer.approve(pull.thread);
    pull.approved = true;
  }

  async push(): Promise<void> {
    const pull = await this.#open();
    await this.world.agent.push(pull.branch, { [`src/${pull.branch}.ts`]: String(this.#serial) });
    this.seen.caught += Number(pull.approved);
    pull.approved = false;
  }

  async deny(): Promise<void> {
    const pull = await this.#open();
    await this.world.reviewer.comment(pull.thread, "/deny");
    this.seen.denials++;
    pull.approved = false;
  }

  async merge(): Promise<void> {
    const { thread, approved } = await this.#open();
    await this.world.agent.merge(thread);
    this.seen[approved ? "merged" : "bypasses"]++;
    [this.#pull, this.#merged] = [undefined, thread];
  }

  async denyTooLate(): Promise<void> {
    await this.world.wait(1000);
    if (this.#merged) await this.world.reviewer.comment(this.#merged, "/deny");
  }

  async dispatch(): Promise<void> {
    await this.world.agent.comment(this.issue, "/dispatch deploy.yml target=staging");
    await this.world.reviewer.comment(this.issue, (await newestCheck(this.world)).lines);
    this.seen.ran++;
  }

  async call(): Promise<void> {
    const caller = new Caller(this.world, this.issue, { name: "db.insert", session: `claude:${++this.#serial}` });
    const nonce = await caller.propose();
    await this.world.reviewer.comment(this.issue, `${(await caller.check()).line} session`);
    this.seen.ran += Number(await caller.claim(nonce)) + Number(await caller.attempt());
  }
}

const ACTS = [
  "approve",
  "approve",
  "approve",
  "push",
  "deny",
  "merge",
  "merge",
  "denyTooLate",
  "dispatch",
  "call",
] as const;
const HISTORIES = fc.sample(fc.array(fc.constantFrom(...ACTS), { minLength: 14, maxLength: 14 }), {
  seed: 16,
  numRuns: 4,
  unbiased: true,
});

story.for(HISTORIES.map((acts) => ({ acts, title: acts.join(" ") })))(
  "the totals are what happened, agree with verify, and add up over any two periods: $title",
  async ({ acts }, { world }) => {
    await setStage(world, { [POLICY]: `${LISTED}calls: [{ id: add, tools: [db.insert], repeat: true }]` });
    const watcher = new Watcher(world, await setStage(world));
    await dropRules(world);
    for (const act of acts) await watcher[act]();

    const times = entriesIn(await auditLedger(world)).map(({ at }) => Date.parse(at));
    const { totals } = await reportOn(world);

    expect(totals).toMatchObject(watcher.seen);
    const events = Object.keys(NO_COUNTS)
      .filter((name) => name !== "proposals")
      .concat("opened");
    const adds = fc.asyncProperty(fc.constantFrom(...times), async (cut) => {
      const before = await reportOn(world, { since: -Infinity, until: cut });
      const after = await reportOn(world, { since: cut, until: Infinity });
      for (const name of events) expect(before.totals[name] + after.totals[name], name).toBe(totals[name]);
    });
    await fc.assert(adds, { seed: 16, numRuns: 4 });
  },
);
