import type { Dispatch } from "../../../src/core/run/dispatch.ts";
import { stepFromClaimed } from "../../../src/core/run/dispatch.ts";
import { readSigned } from "../../../src/core/signature/statement.ts";
import { linesFor } from "../../../src/core/thread/apply.ts";
import type { Frozen, Proposal } from "../../../src/core/thread/state.ts";
import { signedComment } from "../../support/ssh-keys.ts";
import { BrokenInvariant, Invariants, type ShownLine } from "./invariants.ts";
import { MemoryApp } from "./memory-app.ts";
import { MemoryRepository } from "./memory-repository.ts";
import { Authority } from "./model/authority.ts";
import { changeOf, entryFor, type Fact, type Place, runOf, SIGNER, type Word, type World } from "./model/record.ts";
import type { Aim, CoreHistory, CoreStep } from "./steps.ts";
import { ACCOUNTS, commitOf, KEYS, rulesOf, subjectNamed, THREADS } from "./translate.ts";

type StepOf<D extends CoreStep["do"]> = Extract<CoreStep, { do: D }>;

/** Plays a history through `apply`, and throws at the first invariant that is broken. */
export function playCore(history: CoreHistory, careful = true): Invariants {
  const player = new Player(history, careful);
  for (const step of history.steps) player.take(step);
  return player.invariants;
}

/** What a step changes, if it does no more than that. */
function settingsAfter(step: CoreStep, { world, time }: MemoryRepository): Partial<World> | null {
  switch (step.do) {
    case "policy":
      return { rules: rulesOf({ ...world.rules, ...step.set }), invalid: false };
    case "break policy":
    case "mend policy":
      return { invalid: step.do === "break policy" };
    case "access":
      return { access: { ...world.access, [step.of]: step.to } };
    case "finish check":
      return { passing: true };
    case "edit issue":
      return { version: time };
    case "link":
    case "unlink":
      return { linked: step.do === "link" };
    case "move ref":
      return { tip: 1 - world.tip };
    default:
      return null;
  }
}

class Player {
  readonly invariants: Invariants;
  readonly #github: MemoryRepository;
  readonly #app: MemoryApp;
  readonly #hasPull: boolean;
  #posted?: { place: Place; words: Word[]; body: string };

  constructor(history: CoreHistory, careful: boolean) {
    this.#github = new MemoryRepository(history);
    this.invariants = new Invariants(this.#github, careful);
    this.#app = new MemoryApp(this.#github, this.invariants);
    this.#hasPull = history.risk !== undefined;
  }

  take(step: CoreStep): void {
    const github = this.#github;
    github.time += step.tied ? 1 : 2000;
    if (step.do === "pass") this.#pass(step.only);
    else if (step.do === "say") this.#say(step);
    else if (step.do === "sign") this.#sign(step);
    else if (step.do === "ask") this.#ask(step);
    else if (step.do === "send") this.#send(step);
    else if (step.do === "clear") this.#clear(step);
    else if (step.do === "tamper") this.#tamper(step);
    else if (step.do === "tick") github.ticks += 1;
    else if (step.do === "rival") this.#rival();
    else if (step.do === "wait") github.time += step.minutes * 60_000;
    else if (step.do === "close" || step.do === "reopen") this.#closeOrReopen(step);
    else {
      const changes = settingsAfter(step, github);
      if (changes) github.set(changes);
      else if (this.#hasPull && github.world.pull === "open") this.#changePull(step);
    }
  }

  #pass(only?: Place): void {
    const { past } = this.#github;
    if (only !== "pull" && past.said.some(({ place }) => place === "issue")) this.#app.pass("issue");
    if (only !== "issue" && this.#hasPull) this.#app.pass("pull");
  }

  #changePull(step: CoreStep): void {
    const github = this.#github;
    const { change } = github.world;
    if (step.do === "push") {
      const to = changeOf({ ...change, draft: step.draft, risk: step.risk ?? change.risk });
      github.push(step.by, to === change ? "amend" : "change", to);
    } else if (step.do === "amend" || step.do === "update") github.push(step.by, step.do, change);
    else if (step.do === "detour") github.push(step.by, step.do, changeOf({ ...change, draft: 9 }));
    else if (step.do === "merge base in")
      github.push(step.by, "update", changeOf({ ...change, basis: change.basis + 1 }));
    else if (step.do === "retarget") {
      const base = change.base === "main" ? "release" : "main";
      github.set({ change: changeOf({ ...change, base }) }, { is: "retargeted", by: step.by });
      github.retargeted = { id: String(github.now), createdAt: github.second, by: ACCOUNTS[step.by] };
    } else {
      github.mergedAt = github.second;
      github.set({ pull: "merged" });
      this.#pass("pull");
      this.#pass();
    }
  }

  #closeOrReopen({ do: act, place, by }: Extract<CoreStep, { do: "close" | "reopen" }>): void {
    const github = this.#github;
    if (github.world[place] !== (act === "close" ? "open" : "closed")) return;
    const version = place === "issue" && act === "reopen" ? github.time : github.world.version;
    github.set(
      { [place]: act === "close" ? "closed" : "open", version },
      { is: act === "close" ? "closed" : "reopened", place, by },
    );
    if (act === "close" && place === "issue") github.issueClosedAt = github.second;
    if (act === "close") return;
    github.reopened[place] = String(github.now);
    if (place === "pull") github.reopener = ACCOUNTS[by];
  }

  #line({ about = "pull", back = 0 }: Aim): ShownLine | undefined {
    const lines = this.invariants.lines.filter(({ subject }) => (subject.kind === "change") === (about === "pull"));
    const asked = this.#github.past.said.findLast(({ words }) => words[0]?.say === "ask")?.place;
    const last = lines.findLast(({ place }) => place === asked) ?? lines.at(-1);
    if (back === 0) return last;
    return lines.findLast(({ subject, revision }) => subject !== last?.subject || revision !== last.revision) ?? last;
  }

  #say(step: StepOf<"say">): void {
    const github = this.#github;
    const { by, what, late } = step;
    if (what === "Approve review") return void this.#review(step);
    const line = this.#line(step);
    const onIssue = ["objective", "scope", "accept", "complete"].includes(what);
    const place = onIssue || !this.#hasPull ? "issue" : (line?.place ?? "pull");
    const words = this.#words(step, line);
    const impossible =
      step.via === "button"
        ? !["paste", "approve"].includes(what)
        : place === "issue" && ["review", "changes"].includes(step.via ?? "");
    const via = impossible ? "comment" : (step.via ?? "comment");
    if (!words) return;
    if (via === "changes") words.push({ say: "deny", subject: null });
    if (via !== "button" || !line) github.comment(place, by, via, words, late);
    else {
      const published = github.past.moments[line.at]?.time as number;
      const pressed = line.allowButton ? [{ say: "approve", line, allows: true } as const] : words.slice(-1);
      github.comment(place, by, via, pressed, false, published - (published % 1000));
    }
  }

  #sign({ what, whose, flaw, about }: StepOf<"sign">): void {
    const github = this.#github;
    this.#pass();
    github.time += 2000;
    const line = this.#line({ about });
    const words = this.#words({ do: "say", by: SIGNER, what, whose }, line);
    const { key } = github.world.rules;
    if (!line || !words) return;
    const { repository, number, pullRequest, executions } = this.#app.threads[line.place];
    const { digest, session, revision } = [pullRequest, ...executions].find(
      (one) => one?.id === line.id,
    ) as Frozen<Proposal>;
    const subject = { repository, thread: number, digest, session, revision };
    // Lines are read from the signed text outside the core, so any will do here.
    const body = signedComment(KEYS[flaw === "other key" ? 0 : key], subject, ["/approve"], github.time);
    if (flaw === "withheld") github.comment(line.place, SIGNER, "comment", [{ say: "cancel" }]);
    if (flaw === "old" || flaw === "withheld") github.time += flaw === "old" ? 601_000 : 2000;
    const posted = flaw === "copy" ? this.#posted : { place: line.place, words, body };
    if (!posted) return;
    if (key && !flaw) this.#posted = posted;
    github.comment(posted.place, SIGNER, "comment", posted.words);
    github.attach(readSigned(posted.body) ?? undefined, flaw ? undefined : key);
    this.#pass();
  }

  /** Of the head, or from a page that still shows the commit before. */
  #review({ by, late, back = 0 }: StepOf<"say">): void {
    const github = this.#github;
    const commit = (back > 0 && [...github.heads.keys()].at(-2)) || github.head;
    const change = github.heads.get(commit)?.change;
    if (this.#hasPull && change)
      github.comment("pull", by, "review", [{ say: "approve", line: null, reviewed: { commit, change } }], late);
  }

  #words({ what, whose, agents = ["builder"] }: StepOf<"say">, line?: ShownLine): Word[] | undefined {
    const { drafted } = this.#app;
    if (what === "accept") return drafted && [{ say: what, agents, ...drafted }];
    if (what === "scope") return [{ say: what }];
    if (what === "objective" || what === "complete" || what === "cancel") return [{ say: what }];
    if (what === "bare approve") return [{ say: "approve", line: null }];
    if (what === "deny") return [{ say: what, subject: null }];
    if (what === "revoke") return [{ say: what, whose: whose ?? null }];
    if (!line) return undefined;
    const { subject } = line;
    const allow: Word = { say: "allow", name: subject.name };
    if (what === "allow") return [allow];
    if (what === "paste") return [...(line.overreach ? [allow] : []), { say: "approve", line }];
    if (what === "approve" || what === "waive") return [{ say: what, line }];
    if (what === "approve session") return [{ say: "approve", line, repeats: true }];
    if (what === "deny by digest") return [{ say: "deny", subject: subject.kind === "change" ? null : subject }];
    if (subject.kind !== "command") return undefined;
    return [{ say: "claim", line, computed: what === "claim" ? subject : runOf("command", "elsewhere", 0) }];
  }

  #tamper({ back }: StepOf<"tamper">): void {
    const github = this.#github;
    const editable = github.past.said.filter(
      ({ via, words }) =>
        ["comment", "review"].includes(via) &&
        !["ask", "claim"].includes(words[0]?.say as string) &&
        !words.some((word) => "reviewed" in word),
    );
    const said = editable.at(-1 - back);
    github.set({});
    if (said?.tampered === Infinity) said.tampered = github.now;
  }

  #ask({ by, how, place, target, twice }: StepOf<"ask">): void {
    const github = this.#github;
    const subject = runOf(how === "command" ? how : "dispatch", target, github.world.tip);
    if (how === "gate") github.askAtGate(by, subject, twice ? 2 : 1);
    else github.comment(this.#hasPull ? place : "issue", by, "comment", [{ say: "ask", subject }]);
  }

  /** The workflow's job takes up the oldest dispatch that has been claimed. */
  #send({ answer, twice }: StepOf<"send">): void {
    const github = this.#github;
    const claim = this.#app.claimed.shift();
    if (!claim) return;
    const { place, dispatch, at } = claim;
    const { proposal, session, digest } = dispatch;
    const thread = { kind: "issue", repository: THREADS.repository, number: THREADS[place] } as const;
    const cleared = this.#app.threads[place].executions.some((one) => one.id === proposal && one.cleared);
    const claimed = { ...dispatch, thread, state: "claimed", claimedAt: at } satisfies Dispatch;
    const next = stepFromClaimed(claimed, { runs: [], commit: commitOf(github.world.tip), cleared }, github.time);
    const fate =
      "ending" in next ? next.ending : answer === "started" ? ({ kind: "started", run: 1 } as const) : "stale";
    const subject = subjectNamed(digest);
    const isIt = (fact: Fact): boolean => fact.is === "claimed" && fact.place === place && fact.subject === subject;
    const use = github.past.moments.findLast(({ fact }) => isIt(fact))?.fact as Extract<Fact, { is: "claimed" }>;
    const told = (): void => {
      if (typeof fate === "string") use.returned = Math.min(use.returned, github.now);
    };
    if (typeof fate !== "string") this.invariants.sending(place, subject, session);
    for (let left = twice ? 2 : 1; left > 0; left--)
      github.news[place].push({ news: { kind: "dispatch-ended", proposal, session, fate }, told });
  }

  /** A proposal outside this history takes the builder's one use if that is free, or gives it back. */
  #rival(): void {
    const { holders } = this.#app;
    if (!holders.delete("rival") && holders.size === 0) holders.add("rival");
    this.#github.set({ rival: holders.has("rival") });
  }

  /** Every red has a way out: two people who have had no hand in anything type the lines that the App prints. */
  #clear(aim: Aim): void {
    const github = this.#github;
    const waits = (): boolean => github.past.said.some(({ heard }) => heard === Infinity) || github.detouring;
    github.set({ passing: true });
    this.#pass();
    if (waits()) return;
    const from = github.past.moments.findLastIndex(({ fact }) => fact.is === "passed");
    const line = this.#line({ about: aim.about });
    if (!line || line.green || line.at < from) return;
    const { place, subject, revision, id } = line;
    const model = new Authority(github.past, place, subject, revision);
    if (model.bar(true) || (subject.kind !== "change" && subject.tip !== github.world.tip)) return;
    const typed = linesFor(this.#app.threads[place], id, this.#app.context(place));
    const words = typed.map((text): Word => {
      const [command, argument = "", number] = text.split(/[ @]/);
      if (command === "/allow") return { say: "allow", name: argument };
      return { say: "approve", line: { ...line, subject: subjectNamed(argument), revision: Number(number) } };
    });
    this.#pasteUntilGreen(line, words);
  }

  #pasteUntilGreen({ place, subject, id }: ShownLine, first: Word[]): void {
    const github = this.#github;
    const before = github.now;
    const cleared = (): boolean =>
      this.invariants.lines.some((line) => line.at > before && line.id === id && line.green) ||
      github.past.moments.slice(before).some(({ fact }) => fact.is === "claimed" && fact.subject === subject);
    github.time += 2000;
    github.comment(place, "una", "comment", first);
    this.#pass(place);
    if ((entryFor(subject, github.world.rules) ?? github.world.rules).approvals === 2) {
      github.time += 2000;
      const line = this.invariants.lines.findLast((one) => one.id === id) as ShownLine;
      github.comment(place, "vic", "comment", [{ say: "approve", line }]);
      this.#pass(place);
    }
    if (!cleared()) throw new BrokenInvariant("The printed lines do not clear it", subject.label);
    this.invariants.seen.push("cleared");
  }
}
