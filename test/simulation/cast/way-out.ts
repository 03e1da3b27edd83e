import type { PullRecord } from "../../../src/sandbox/store/records.ts";
import type { Method } from "../model/facts.ts";
import { nameFor } from "../model/model.ts";
import { type PolicyName, policyOf } from "../model/policies.ts";
import type { PullModel } from "../model/pull-model.ts";
import { ADMIN, AGENT } from "../model/said.ts";
import { Violation } from "../model/violation.ts";
import type { Printed, PrintedCheck, PrintedOffer } from "../onlooker.ts";
import type { Cast } from "./cast.ts";
import { printLine, type Scene } from "./scene.ts";

const PEOPLE = ["reviewer", "reviewer2", ADMIN];
/** No red takes more turns than this, even with every reason at once. */
const MAX_ROUNDS = 14;

/** Does, at the end of a history, what each shut check says to do. It goes by the App's words, not by the model. */
export class WayOut {
  readonly #scene: Scene;
  /** What has been tried, so that advice which does not work is noticed. */
  readonly #tried = new Set<string>();
  #repair: number | undefined;

  constructor(
    private readonly cast: Cast,
    private readonly note: (line: string) => void,
  ) {
    this.#scene = cast.scene;
  }

  /** `settle` lets the App answer. */
  async clearAll(settle: () => Promise<void>): Promise<void> {
    for (let round = 0; ; round++) {
      const shut = this.#shut();
      const [first] = shut;
      if (!first) return;
      if (round === MAX_ROUNDS) throw stuck(first);
      // Nothing else can pass before the repair of the policy has, and that may need approvals too.
      const repair = shut.filter(({ thread }) => thread === this.#repair);
      const due = repair.length > 0 ? repair : shut;
      const anyHas = (reason: string): boolean => due.some(({ reasons }) => reasons.includes(reason));
      if (anyHas("policy-invalid")) await this.#mendPolicy(first);
      else if (anyHas("objective-inactive")) await this.#renewObjective(due, settle);
      else for (const one of due) await this.#follow(one);
      await settle();
    }
  }

  #shut(): (PrintedCheck | PrintedOffer)[] {
    const { onlooker, model, pulls } = this.#scene;
    const places = pulls.flatMap(({ number, state, head }) =>
      state === "open" ? `${head.sha} ${nameFor(model.pull(number) as PullModel)}` : [],
    );
    return [
      ...onlooker.checks().filter(({ commit, name, green }) => !green && places.includes(`${commit} ${name}`)),
      ...onlooker.offers().filter(({ pending, reasons }) => pending && !reasons.includes("authorized")),
    ];
  }

  async #follow(shut: PrintedCheck | PrintedOffer): Promise<void> {
    const scene = this.#scene;
    const { thread, reasons, text } = shut;
    const pull = scene.pulls.find(({ number }) => number === thread) as PullRecord;
    const named = (pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, name]) => name as string);
    if (reasons.includes("shared-head")) {
      const others = /is the head of (.*?)\. /
        .exec(text)?.[1]
        ?.match(/\d+/g)
        ?.filter((one) => Number(one) !== thread);
      for (const other of others ?? [])
        await this.#do(shut, `close #${other}`, () =>
          scene.github.call(ADMIN, "PATCH", `/pulls/${other}`, { state: "closed" }),
        );
    } else if (reasons.includes("rebase-needed") || reasons.includes("ambiguous-merge-base")) {
      const onto = /Squash the branch|squash it into/.test(text) ? "merge base" : "tip";
      const by = pull.fork ? pull.author.login : AGENT;
      await this.#do(shut, `one commit on the ${onto}`, () => this.cast.branches.flatten(by, pull, onto));
    } else if (reasons.includes("denied")) {
      for (const by of named(/`denied`: `(\w+)` denied/g))
        await this.#do(shut, `${by} revokes`, () => scene.say(thread, by, "/revoke", { command: "revoke" }));
    } else if (/^\/approve /m.test(text)) {
      const by = await this.#nextPerson(shut, "pastes");
      const execution = "proposer" in shut ? shut.line.digest : undefined;
      await this.#do(shut, `${by} pastes ${printLine(shut.line)}`, () => scene.approve(thread, by, shut, execution));
    } else if (reasons.includes("obligation-open") && shut.line) {
      const { line } = shut;
      const by = await this.#nextPerson(shut, "waives");
      // Of the two ways, odd threads take one and even threads the other.
      if ("commit" in shut && (thread % 2 === 1 || this.#isRuledOut(shut, by)))
        await this.#do(shut, "the tests pass", () => this.cast.test(shut.commit, "success"));
      else await this.#do(shut, `${by} waives ${printLine(line)}`, () => this.#waive(shut, by));
    } else throw stuck(shut);
  }

  #waive(shut: PrintedCheck | PrintedOffer, by: string): Promise<void> {
    const line = shut.line as PrintedOffer["line"];
    const printed = /`(\/waive [^`]+)`/.exec(shut.text)?.[1];
    if (!printed) throw stuck(shut);
    const execution = "proposer" in shut ? line.digest : undefined;
    return this.#scene.say(shut.thread, by, printed, { command: "waive", line, execution });
  }

  /** Someone who has not answered this line yet: first whom the check names, and last who is ruled out. */
  async #nextPerson(shut: PrintedCheck | PrintedOffer, verb: string): Promise<string> {
    const { model } = this.#scene;
    const wanted = (person: string): boolean =>
      (person === ADMIN && shut.text.includes("`countersign approve ")) ||
      shut.text.includes(person === ADMIN ? "from anyone with admin permission" : `from \`${person}\``);
    const rank = (person: string): number => 2 * Number(this.#isRuledOut(shut, person)) + Number(!wanted(person));
    const left = PEOPLE.filter((one) => !this.#tried.has(`${subjectOf(shut)} ${one} ${verb} ${printLine(shut.line)}`));
    const [person] = left.sort((a, b) => rank(a) - rank(b));
    if (!person) throw stuck(shut);
    if (!model.outlook.writers.includes(person))
      await this.#do(shut, `${person} may write again`, () => this.cast.perform({ kind: "toggle-write", of: person }));
    return person;
  }

  #isRuledOut(shut: PrintedCheck | PrintedOffer, person: string): boolean {
    const { model } = this.#scene;
    if ("proposer" in shut) return shut.proposer === person;
    return model.pull(shut.thread)?.provenance.ruledOut(person, model.outlook).may === true;
  }

  /** "Repair it in a pull request that changes nothing else." */
  async #mendPolicy(shut: Printed): Promise<void> {
    const { cast } = this;
    const scene = this.#scene;
    const { setup, model } = scene;
    const repair = scene.pulls.find(({ number }) => number === this.#repair);
    scene.tick();
    if (repair) {
      await cast.agent.merge(ADMIN, repair, setup.methods[0] as Method);
      if (setup.queue) await cast.agent.advance();
      return scene.tick();
    }
    await this.#do(shut, "a pull request repairs the policy", async () => {
      const { text } = policyOf(model.outlook.policy.name as PolicyName, setup.terms);
      const head = await scene.commit(ADMIN, [scene.tip("main")], cast.withPolicy(text));
      this.#repair = await cast.branches.open({ by: ADMIN, base: "main" }, head);
    });
  }

  /** "Reopen and accept it again", "with all of them", and "a pull request has to say that it closes that issue". */
  async #renewObjective(shut: Printed[], settle: () => Promise<void>): Promise<void> {
    const { cast } = this;
    const { github, model, onlooker, pulls } = this.#scene;
    const inactive = shut.filter(({ reasons }) => reasons.includes("objective-inactive"));
    const first = inactive[0] as Printed;
    if (onlooker.objective()?.state === "closed")
      await this.#do(first, "the issue is reopened", () => cast.perform({ kind: "close-or-reopen-issue" }));
    await this.#do(first, "a draft is asked for", () => cast.perform({ kind: "draft" }));
    await settle();
    const authors = pulls.map(({ author }) => author.login).filter((login) => model.outlook.writers.includes(login));
    const agents = [...new Set([AGENT, "agent2[bot]", ...authors])];
    await this.#do(first, "the draft is accepted", () => cast.perform({ kind: "accept", by: ADMIN, agents }));
    for (const one of inactive.filter(({ text }) => text.includes("has to say that it closes"))) {
      const { author, head, number } = pulls.find((pull) => pull.number === one.thread) as PullRecord;
      if (agents.includes(author.login) || !one.text.includes("open its commits"))
        await this.#do(one, "it links the issue", () => cast.branches.link(number));
      else
        await this.#do(one, "the agent opens its commits", async () => {
          await github.call(ADMIN, "PATCH", `/pulls/${number}`, { state: "closed" });
          this.#scene.beat();
          await cast.branches.open({ by: AGENT, base: "main", links: true }, head.sha);
        });
    }
  }

  async #do(shut: Printed, what: string, deed: () => Promise<unknown>): Promise<void> {
    const key = `${subjectOf(shut)} ${what}`;
    if (this.#tried.has(key)) throw stuck(shut);
    this.#tried.add(key);
    this.note(`way out of ${key}`);
    for (const reason of shut.reasons) this.#scene.tally.add(`ways out of ${reason}`);
    this.#scene.tick();
    await deed();
    this.#scene.beat();
  }
}

function subjectOf(shut: Printed): string {
  return "proposer" in shut ? `#${shut.thread} ${shut.line?.digest.slice(0, 7)}` : `#${shut.thread}`;
}

function stuck(shut: Printed): Violation {
  return new Violation("way-out", `${subjectOf(shut)} stays shut (${shut.reasons}) after all that it says was done`);
}
