import type { Account, Oid } from "../../../src/core/ids.ts";
import type { Push } from "../../../src/core/provenance/trail.ts";
import type { Comment } from "../../../src/core/thread/command.ts";
import type { Heard, RunNews } from "../../../src/core/thread/input.ts";
import type {
  Actor,
  ChangeSubject,
  Channel,
  Fact,
  Past,
  Place,
  PushKind,
  RunSubject,
  Said,
  Word,
  World,
} from "./model/record.ts";
import { changeOf } from "./model/record.ts";
import type { CoreHistory } from "./steps.ts";
import { ACCOUNTS, commandOf, commitOf, dispatchOf, rulesOf } from "./translate.ts";

const GATE_PATIENCE = 30 * 60_000;
const ACCESS = {
  ann: "write",
  bob: "write",
  ada: "admin",
  max: "admin",
  rita: "read",
  una: "write",
  vic: "write",
} as const;
const OTHER: Fact = { is: "other" };
type Pushed = Extract<Fact, { is: "pushed" }>;

/** Stands in for GitHub: one pull request, one issue, and what waits to be delivered. It writes the record for the model. */
export class MemoryRepository {
  readonly past: Past;
  world: World;
  time = Date.UTC(2026, 0, 1);
  head = commitOf(100);
  readonly heads = new Map<Oid, { change: ChangeSubject; how: PushKind }>();
  readonly reopened: Record<Place, string | null> = { pull: null, issue: null };
  reopener: Account | null = null;
  retargeted: { id: string; createdAt: number; by: Account } | null = null;
  mergedAt = 0;
  issueClosedAt = 0;
  /** How often the issue's box was ticked or unticked. The model is not told, since that changes nothing. */
  ticks = 0;
  /** `told` is called as the App takes the news in. */
  readonly news: Record<Place, { news: RunNews; told(): void }[]> = { pull: [], issue: [] };
  #comments: { said: Said; comment: Comment; late: boolean; receivedAt: number | null }[] = [];
  readonly #keys = new Map<string, Said>();
  #chain: Push[] = [];
  #detours: { fact: Pushed; pushes: Push[]; missed: boolean }[] = [];

  constructor({ author = "builder", risk = "moderate", rules = {} }: CoreHistory) {
    const change = changeOf({ risk, draft: 0, base: "main", basis: 0 });
    this.world = {
      ...{ rules: rulesOf(rules), invalid: false, access: ACCESS, change, pull: "open", issue: "open" },
      ...{ version: 0, linked: false, passing: false, tip: 0, rival: false },
    };
    this.past = { author, moments: [], said: [], shown: [] };
    this.heads.set(this.head, { change, how: "change" });
    this.note(OTHER);
  }

  get now(): number {
    return this.past.moments.length - 1;
  }

  /** The time by GitHub's clock. */
  get second(): number {
    return this.time - (this.time % 1000);
  }

  get detouring(): boolean {
    return this.#detours.length > 0;
  }

  note(fact: Fact): void {
    this.past.moments.push({ time: this.time, world: this.world, fact });
  }

  set(changes: Partial<World>, fact = OTHER): void {
    this.world = { ...this.world, ...changes };
    this.note(fact);
  }

  push(by: Actor | null, how: PushKind, change: ChangeSubject): void {
    const fact: Pushed = { is: "pushed", by, how, told: how === "detour" ? Infinity : this.now + 1 };
    const after = commitOf(100 + this.heads.size);
    const push = { before: this.head, after, by: by && ACCOUNTS[by], at: this.second };
    this.heads.set(after, { change, how });
    if (how === "detour") {
      this.#detours.push({ fact, pushes: [push, { ...push, before: after, after: this.head }], missed: false });
      this.note(fact);
      return;
    }
    this.#chain.push(push);
    this.head = after;
    this.set({ change, passing: false }, fact);
  }

  /** A detour misses one pass, and so fits nowhere in the chain of the next. */
  takePushes(): { chain: Push[]; stray: Push[] } {
    const due = this.#detours.filter(({ missed }) => missed);
    this.#detours = this.#detours.filter(({ missed }) => !missed);
    for (const detour of this.#detours) detour.missed = true;
    for (const { fact } of due) fact.told = this.now;
    return { chain: this.#chain.splice(0), stray: due.flatMap(({ pushes }) => pushes) };
  }

  /** `since` is when the check run was published whose button is pressed. Each person's press on one counts once. */
  comment(place: Place, by: Actor, via: Channel, words: Word[], late = false, since?: number): void {
    const id = this.past.said.length + 1;
    // Reviews and comments are numbered apart.
    const keys = {
      review: `review/${id}${words.some((word) => "reviewed" in word) ? "/approved" : ""}`,
      changes: `review/${id}/changes-requested`,
      button: `button/${since}-${by}`,
      edit: `comment/${id}/edited`,
    };
    const key = keys[via as keyof typeof keys] ?? `comment/${id}`;
    if (this.#keys.has(key)) return;
    const said = this.#say(place, by, via, words);
    const commands = words.map((word) => commandOf(word, by));
    const comment: Comment = {
      key,
      id: key.startsWith("review") ? id : 1000 + id,
      nodeId: "",
      by: ACCOUNTS[by],
      viaApp: via === "app",
      at: this.second,
      commands,
    };
    if (since !== undefined) Object.assign(comment, { since, at: Math.max(this.second, since + 1000) });
    if (via === "changes") comment.implied = true;
    this.#keys.set(key, said);
    this.#comments.push({ said, comment, late, receivedAt: late ? null : this.time });
  }

  /** Puts a signature on the last comment. The model is told only the `key` of one that its owner has just made. */
  attach(signature: Comment["signature"], key?: number): void {
    const last = this.#comments.at(-1);
    if (!last) return;
    last.comment.signature = signature;
    last.said.key = key;
  }

  askAtGate(by: Actor, subject: RunSubject, times: number): void {
    const said = this.#say("issue", by, "gate", [{ say: "ask", subject }]);
    const action = dispatchOf(subject);
    const run = { run: this.now, attempt: 1, by: ACCOUNTS[by], workflow: action.workflow };
    const news = { kind: "approval-asked", ...run, action, until: this.time + GATE_PATIENCE } as const;
    for (let left = times; left > 0; left--) this.news.issue.push({ news, told: () => this.hear(said) });
  }

  #say(place: Place, by: Actor, via: Channel, words: Word[]): Said {
    this.note(OTHER);
    const said = { place, by, via, words, written: this.now, missed: -1, heard: Infinity, tampered: Infinity };
    this.past.said.push(said);
    return said;
  }

  saidIn(key: string): Said {
    return this.#keys.get(key) as Said;
  }

  hear(said: Said): void {
    this.note(OTHER);
    said.heard = this.now;
  }

  deliver(place: Place, hears: (comment: Comment) => boolean): Heard[] {
    const heard: Heard[] = [];
    this.#comments = this.#comments.filter((one) => {
      const { said, comment, late, receivedAt } = one;
      if (said.place !== place) return true;
      if (late) said.missed = this.now;
      one.late = false;
      if (late || !hears(comment)) return true;
      const rewritten = said.via === "edit";
      heard.push({ comment, intact: said.tampered === Infinity && !rewritten, rewritten, receivedAt });
      return false;
    });
    return heard;
  }
}
