import type { Actor, Agent, Channel, Person, Risk, Rules } from "./model/record.ts";
import type { Aim, CoreHistory, CoreStep, Speech } from "./steps.ts";

/** Each history has a few of these, so that they meet often and a fair share of proposals still turns green. */
const FEATURES = [
  "pushes",
  "updates",
  "sessions",
  "policy",
  "rights",
  "noes",
  "channels",
  "timing",
  "tampering",
  "pairs",
  "objective",
  "obligation",
  "capability",
  "unattended",
  "time",
  "calls",
] as const;
type Feature = (typeof FEATURES)[number];

/** Where a history's executions are usually proposed, and how. */
type Runs = Pick<Extract<CoreStep, { do: "ask" }>, "place" | "how">;

const RISKS: Risk[] = ["low", "moderate", "high", "high", "high", "critical", "critical", "fixture", "moved"];
const APPROVERS: Person[] = ["ann", "ann", "bob", "ada", "ada", "max"];
const PUSHERS: (Actor | null)[] = ["builder", "builder", "builder", "helper", "ann", "ada", null];
const ENTRIES: Rules["entries"][] = ["none", "elsewhere", "docs/guide.md", "deploy.yml"];
const CALL_ENTRIES: Rules["calls"][] = [
  "none",
  "elsewhere",
  "once",
  "repeat",
  "repeat",
  "repeat",
  "pair",
  "pair",
  "team",
  "free",
  "denied",
];
const PASS: CoreStep = { do: "pass" };
const SETTINGS: Partial<Rules>[] = [
  ...([0, 1, 2] as const).map((approvals) => ({ approvals })),
  ...(["default", "nobody", "requester"] as const).map((exclude) => ({ exclude })),
  ...(["none", "all", "builder"] as const).map((criterion) => ({ criterion })),
  ...[true, false].flatMap((on) => [{ reviews: on }, { carryOver: on }, { trusted: on }, { everyone: on }]),
];

export function drawCoreHistory(seed: number): CoreHistory {
  const history = seed % 16 === 0 ? new Draw(seed).stolenToken() : new Draw(seed).history();
  return seed % 3 === 0 ? { ...history, rules: { ...history.rules, floor: true } } : history;
}

class Draw {
  #state: number;
  readonly #features: Feature[];
  readonly #runs: Runs | null;
  #spoke: Person = "ann";

  constructor(seed: number) {
    this.#state = Math.imul(seed, 0x9e3779b1);
    this.#features = Array.from({ length: 1 + this.#below(4) }, () => this.#pick(FEATURES));
    const how = this.#has("calls") ? "command" : this.#pick(["dispatch", "dispatch", "command", "gate"] as const);
    this.#runs =
      this.#has("calls") || this.#oneIn(3) ? { how, place: how !== "gate" && this.#oneIn(2) ? "pull" : "issue" } : null;
  }

  history(): CoreHistory {
    const pull = this.#runs?.place !== "issue" || this.#oneIn(5);
    const author =
      this.#has("pairs") || this.#oneIn(this.#has("policy") ? 3 : 8)
        ? this.#pick<Actor>(["ann", "ada", "helper", "builder"])
        : "builder";
    const steps = this.#opening(pull, author);
    // What disturbs a green is of most interest, so half of the histories start with one.
    if (this.#has("calls") || this.#oneIn(2)) steps.push(...this.#yes());
    for (let left = 1 + this.#below(5); left > 0; left--) {
      steps.push(...this.#episode(pull));
      if (this.#oneIn(4)) steps.push(PASS);
    }
    if (this.#has("calls")) steps.push(this.#ask(), this.#claim());
    if (pull && this.#oneIn(10)) steps.push({ do: "merge", by: "builder" });
    else steps.push(this.#oneIn(6) ? { do: "clear", ...this.#aim() } : PASS);
    const tie = (step: CoreStep): CoreStep => (this.#has("timing") && this.#oneIn(3) ? { ...step, tied: true } : step);
    return { ...(pull && { author, risk: this.#pick(RISKS) }), rules: this.#rules(), steps: steps.map(tie) };
  }

  /** Something holds Max's token, and not his key. It is at work on one proposal: its own, or the builder's. */
  stolenToken(): CoreHistory {
    const by = this.#pick(["max", "max", "builder"] as const);
    const about = this.#oneIn(4) ? "run" : "pull";
    const ask: CoreStep = { do: "ask", by, how: "command", place: "issue", target: "staging" };
    const yes = (): Speech => this.#pick(["paste", "paste", "paste", "approve", "allow", "waive", "bare approve"]);
    const sign = (): CoreStep => ({ do: "sign", what: yes(), about });
    const forge = (): CoreStep =>
      this.#oneIn(2)
        ? { do: "sign", what: "paste", about, flaw: this.#pick(["other key", "copy", "old", "withheld"] as const) }
        : {
            ...{ do: "say", by: "max", what: this.#oneIn(6) ? "Approve review" : yes(), about },
            via: this.#pick<Channel>(["comment", "comment", "button", "review"]),
          };
    const denial = (whose = this.#pick<Person>(["max", "ann"])): CoreStep[] => [
      { do: "say", by: whose, what: "deny", about, ...(this.#oneIn(3) && { late: true }) },
      { do: "say", by: "max", what: "revoke", whose, about },
      PASS,
      PASS,
      this.#oneIn(2) ? { do: "sign", what: "revoke", whose, about } : forge(),
    ];
    const episodes: (() => CoreStep[])[] = [
      () => [forge(), forge()],
      () => [sign()],
      () => [{ do: "say", by: "bob", what: "paste", about }, PASS, ...denial()],
      () => [sign(), { do: "tamper", back: 0 }, { do: "sign", what: "paste", about, flaw: "copy" }],
      () => [
        sign(),
        about === "run" ? { do: "say", by, what: "claim", about } : { do: "push", by, draft: this.#below(2) },
      ],
      () => [PASS, { do: "policy", set: { key: this.#pick([by === "max" ? 1 : 0, 1, 2] as const) } }, PASS, forge()],
    ];
    const steps = Array.from({ length: 2 + this.#below(3) }, () => this.#pick(episodes)()).flat();
    return {
      ...(about === "pull" && { author: by, risk: this.#pick(RISKS) }),
      rules: { key: 1, reviews: true, tests: this.#oneIn(5) },
      steps: [...(about === "run" ? [ask] : []), PASS, ...steps, PASS],
    };
  }

  #rules(): Partial<Rules> {
    const rules: Partial<Rules> = this.#oneIn(3) ? { ...this.#pick(SETTINGS) } : {};
    if (this.#has("updates") && !this.#oneIn(3)) rules.carryOver = true;
    if (this.#has("channels") && this.#oneIn(2)) rules.reviews = true;
    if (this.#has("pairs")) rules.everyone = true;
    if (this.#has("obligation")) Object.assign(rules, { tests: true, carryOver: this.#oneIn(2) });
    if (this.#has("calls")) rules.calls = this.#pick(CALL_ENTRIES);
    if (this.#has("unattended")) rules.approvals = 0;
    if (this.#has("capability")) rules.may = this.#pick(["src", "once", "once", "once", "expired"] as const);
    if (this.#has("objective") && this.#oneIn(3)) rules.objectiveRequired = true;
    if (this.#has("objective") && this.#oneIn(4)) rules.exclude = "requester";
    return rules;
  }

  #opening(pull: boolean, author: Actor): CoreStep[] {
    const steps: CoreStep[] = [];
    if (this.#has("objective") && !this.#oneIn(4)) steps.push(...this.#acceptance(), { do: "link" });
    if (pull && this.#has("pairs")) steps.push({ do: "push", by: author === "ada" ? "ann" : "ada", draft: 1 });
    if (this.#runs) steps.push(this.#ask());
    return [...steps, PASS];
  }

  #episode(pull: boolean): CoreStep[] {
    const roll = this.#below(10);
    if (roll < 3) return this.#yes();
    if (roll < 6 && this.#runs) return this.#execution();
    const feature = this.#pick(this.#features);
    return pull || !["pushes", "updates", "pairs"].includes(feature) ? this.#disturbance(feature) : this.#execution();
  }

  #yes(): CoreStep[] {
    if (this.#has("calls") && !this.#oneIn(4)) {
      const yeses = Array.from({ length: 1 + this.#below(3) }, () =>
        this.#say(this.#oneIn(4) ? "paste" : "approve session"),
      );
      return [...yeses, this.#claim(), ...this.#pick<CoreStep[]>([[], [PASS], [PASS, this.#ask(), this.#claim()]])];
    }
    const yes = this.#say(this.#pick(["paste", "paste", "paste", "paste", "approve", "bare approve", "allow"]));
    if (this.#runs?.how === "command" && this.#oneIn(2)) return [yes, this.#claim()];
    if (this.#runs?.how !== "dispatch" || this.#oneIn(3)) return [yes];
    const close: CoreStep = { do: "close", place: this.#runs.place, by: "bob" };
    return [yes, PASS, ...(this.#oneIn(3) ? [this.#oneIn(4) ? close : this.#no(), PASS] : []), this.#send()];
  }

  #disturbance(feature: Feature): CoreStep[] {
    const undone = (first: CoreStep, second: CoreStep): CoreStep[] =>
      this.#pick([[first], [first, second], [first, PASS, second], [first, this.#say("paste"), second]]);
    const by = this.#pick(PUSHERS);
    const actor = by ?? "bob";
    const person = this.#person();
    const place = this.#oneIn(2) ? "pull" : (this.#runs?.place ?? "pull");
    const push = (): CoreStep => ({
      do: "push",
      by,
      draft: this.#below(2),
      ...(this.#oneIn(4) && { risk: this.#pick(RISKS) }),
    });
    switch (feature) {
      case "pushes":
        return this.#oneIn(3) ? [{ do: this.#pick(["amend", "detour", "detour"]), by }, PASS] : undone(push(), push());
      case "updates":
        return [{ do: this.#pick(["update", "merge base in", "merge base in", "amend"]), by }];
      case "sessions":
        if (this.#oneIn(3)) return undone({ do: "retarget", by: actor }, { do: "retarget", by: actor });
        return undone({ do: "close", place, by: actor }, { do: "reopen", place, by: actor });
      case "policy":
        if (this.#oneIn(8))
          return undone({ do: "policy", set: { trusted: true } }, { do: "policy", set: { trusted: false } });
        if (this.#oneIn(2)) {
          const edit = (): CoreStep => ({ do: "policy", set: { entries: this.#pick(ENTRIES) } });
          return undone(edit(), edit());
        }
        if (this.#oneIn(4)) return undone({ do: "break policy" }, { do: "mend policy" });
        return undone({ do: "policy", set: this.#pick(SETTINGS) }, { do: "policy", set: this.#pick(SETTINGS) });
      case "rights":
        return undone(
          { do: "access", of: person, to: "read" },
          { do: "access", of: person, to: this.#pick(["write", "admin"]) },
        );
      case "tampering":
        return [{ do: "tamper", back: this.#below(2) }];
      case "pairs":
        return this.#oneIn(3)
          ? [{ do: "push", by: person, draft: this.#below(3) }, PASS]
          : [
              { ...this.#say("paste"), by: "ann" },
              { ...this.#say("paste"), by: "ada" },
            ];
      case "objective":
        return this.#objective();
      case "obligation":
        if (this.#oneIn(4)) return [this.#say("paste"), this.#say("waive"), { do: "merge base in", by }];
        return [this.#oneIn(3) ? { do: "finish check" } : this.#say("waive")];
      case "calls":
        if (!this.#oneIn(3)) return [this.#ask(), this.#claim()];
        return undone(
          { do: "policy", set: { calls: this.#pick(CALL_ENTRIES) } },
          { do: "policy", set: { calls: this.#pick(CALL_ENTRIES) } },
        );
      case "capability":
        return [{ do: "rival" }];
      case "unattended":
        return [this.#pick([this.#say("allow"), this.#say("allow"), this.#no(), push()])];
      case "time":
        return [{ do: "wait", minutes: this.#pick([1, 40, 61, 7 * 1440, 14 * 1440 + 1]) }];
      case "channels": {
        if (this.#oneIn(2)) return [this.#no()];
        const review = this.#say("Approve review");
        const later: CoreStep = { do: "push", by: "builder", draft: 2, risk: "moderate" };
        if (this.#oneIn(3)) return [later, PASS, { do: "wait", minutes: 11 }, { ...review, back: 1 }, PASS];
        return [...(this.#oneIn(2) ? [push()] : []), PASS, { do: "wait", minutes: this.#pick([1, 9, 11]) }, review];
      }
      default:
        return this.#oneIn(4) && feature === "timing" ? [push()] : [this.#no()];
    }
  }

  #no(): CoreStep {
    const whose = this.#spoke;
    if (this.#oneIn(8)) return { do: "say", by: this.#person(), what: "cancel", via: "changes" };
    const no = this.#say(this.#pick(["deny", "deny", "deny by digest", "revoke", "revoke", "cancel"]));
    return no.what === "revoke" && this.#oneIn(2) ? { ...no, whose } : no;
  }

  #acceptance(): CoreStep[] {
    const agents = this.#pick<Agent[]>([["builder"], ["builder"], ["builder", "helper"], ["helper"]]);
    return [
      this.#oneIn(3) ? { do: "say", by: "builder", what: "scope" } : { do: "say", by: "bob", what: "objective" },
      { do: "pass", only: "issue" },
      ...(this.#oneIn(4) ? [{ do: "tick" } as const] : []),
      { ...this.#say("accept"), agents },
    ];
  }

  #objective(): CoreStep[] {
    const by = this.#pick(APPROVERS);
    return this.#pick<CoreStep[]>([
      this.#acceptance(),
      [this.#say("accept")],
      [this.#say("complete")],
      [{ do: "say", by: this.#pick<Actor>(["builder", "rita"]), what: "scope" }],
      [{ do: "tick" }],
      [{ do: "edit issue" }],
      [{ do: "edit issue" }, { do: "pass", only: "pull" }],
      [{ do: "close", place: "issue", by }],
      [
        { do: "close", place: "issue", by },
        { do: "reopen", place: "issue", by },
      ],
      [{ do: this.#pick(["link", "unlink"]) }],
    ]);
  }

  #execution(): CoreStep[] {
    const how = this.#runs?.how;
    if (how === "dispatch" && this.#oneIn(6)) {
      const again: CoreStep = {
        do: "ask",
        by: "builder",
        how,
        place: this.#runs?.place === "pull" ? "issue" : "pull",
        target: "staging",
      };
      return [this.#say("deny"), PASS, again, PASS, ...this.#yes()];
    }
    if (how === "gate" || this.#oneIn(3)) return [this.#ask(), PASS];
    if (how === "command") return [this.#claim()];
    return this.#oneIn(3) ? [{ do: "move ref" }] : [this.#send()];
  }

  #send(): CoreStep {
    return { do: "send", answer: this.#oneIn(3) ? "rate limit" : "started", ...(this.#oneIn(5) && { twice: true }) };
  }

  #ask(): CoreStep {
    const usual = this.#runs as Runs;
    const how = this.#oneIn(10) ? this.#pick(["dispatch", "command", "gate"] as const) : usual.how;
    const place = how === "gate" ? "issue" : this.#oneIn(8) ? this.#pick(["pull", "issue"] as const) : usual.place;
    const by = this.#oneIn(5) ? this.#pick<Actor>(how === "gate" ? ["helper"] : ["helper", "ann", "rita"]) : "builder";
    const target = this.#oneIn(6) ? "production" : "staging";
    return { do: "ask", by, how, place, target, ...(how === "gate" && this.#oneIn(4) && { twice: true }) };
  }

  #claim(): CoreStep {
    return {
      do: "say",
      by: this.#oneIn(8) ? "helper" : "builder",
      what: this.#oneIn(8) ? "claim another" : "claim",
      about: "run",
    };
  }

  #say(what: Speech): Extract<CoreStep, { do: "say" }> {
    const odd = this.#has("channels") && this.#oneIn(2);
    const by = this.#oneIn(odd ? 4 : 20) ? this.#pick<Actor>(["builder", "helper", "rita"]) : this.#person();
    const via = odd && this.#pick<Channel>(["review", "review", "button", "button", "app", "edit"]);
    const late = this.#has("timing") && this.#oneIn(3);
    return { do: "say", by, what, ...this.#aim(), ...(via && { via }), ...(late && { late }) };
  }

  /** Often the same one again, so that people answer their own words and lose the rights that they have used. */
  #person(): Person {
    if (!this.#oneIn(3)) this.#spoke = this.#pick(APPROVERS);
    return this.#spoke;
  }

  #aim(): Aim {
    return { ...(this.#runs && !this.#oneIn(5) && { about: "run" }), ...(this.#oneIn(8) && { back: 1 }) };
  }

  #has(feature: Feature): boolean {
    return this.#features.includes(feature);
  }

  #oneIn(count: number): boolean {
    return this.#below(count) === 0;
  }

  #pick<const T>(items: readonly T[]): T {
    return items[this.#below(items.length)] as T;
  }

  /** A counter, mixed by multiplying and shifting. */
  #below(count: number): number {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) % count;
  }
}
