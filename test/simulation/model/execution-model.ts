import { createHash } from "node:crypto";
import type { Bounds } from "./bounds.ts";
import type { Outlook } from "./facts.ts";
import { HOUR, type Meaning } from "./policies.ts";
import { countApprovals, type Line, type Said } from "./said.ts";
import { Violation } from "./violation.ts";

/** The App judges a dispatch again if it could not send it for a while, so an approval gets no more than this. */
const LIFETIME = HOUR + 120_000;

/** What a status comment says of one dispatch or command. */
export interface Offer {
  thread: number;
  line: Line;
  kind: "dispatch" | "command";
  proposer: string;
  /** It has been neither used nor ended. */
  pending: boolean;
}

export interface RunFacts {
  id: number;
  by: string;
  commit: string;
  target: string;
  cancelled: boolean;
}

interface Shown extends Offer {
  /** The policies that it can have been issued under. */
  policies: Map<string, Meaning>;
}

interface Word {
  said: Said;
  thread: number;
  at: number;
  heard: boolean;
  /** Whether the App takes it from its giver. */
  obeyed: Bounds;
  /** An approval that has had its run, or whose comment was changed. */
  gone: boolean;
  /** The digests that a denial surely blocks from now on, and the lines that it surely voids. */
  blocks: string[];
  voids: string[];
}

/** A run that the App started at the time `at`, on the line with this key. */
interface Sent {
  run: number;
  key: string;
  at: number;
}

/** Which dispatches and commands may run: one for each line that enough people approved, and that nobody denied. */
export class ExecutionModel {
  readonly #shown = new Map<string, Shown>();
  readonly #words: Word[] = [];
  readonly #spent = new Set<string>();
  readonly #drifted = new Set<number>();
  /** The threads in which anyone has proposed to run something, and those that have been closed. */
  readonly #asked = new Set<number>();
  readonly #closed = new Set<number>();
  /** Since the App last caught up: the lines that have had authority, and the tips of `main`. */
  #ready = new Set<string>();
  #tips = new Set<string>();
  readonly #sent: Sent[] = [];

  proposed(thread: number): void {
    this.#asked.add(thread);
  }

  shown(offer: Offer, { recentPolicies }: Outlook): void {
    const key = keyOf(offer.thread, offer.line);
    this.#shown.set(key, { policies: new Map(recentPolicies), ...this.#shown.get(key), ...offer });
  }

  /** Whether something in this thread waits for an approval, so that a bare one is refused. */
  waitsIn(thread: number): Bounds {
    return { may: this.#asked.has(thread), must: !this.#closed.has(thread) && this.#untouched(thread).length > 0 };
  }

  say(thread: number, said: Said, now: number): void {
    const line = said.command === "approve" && said.line;
    if (line && !this.#shown.has(keyOf(thread, line))) return;
    const meant = (offer: Offer): boolean =>
      said.command === "deny" && offer.thread === thread && (said.execution ?? offer.line.digest) === offer.line.digest;
    const blocks = this.#untouched(thread).flatMap((offer) => (meant(offer) ? offer.line.digest : []));
    const voids = [...this.#shown].flatMap(([key, offer]) => (meant(offer) ? key : []));
    const obeyed = { may: false, must: !said.via };
    this.#words.push({ said, thread, at: now, heard: false, obeyed, gone: false, blocks, voids });
  }

  tamper(id: number): void {
    for (const word of this.#words.filter(({ said }) => said.id === id)) {
      word.gone = true;
      word.obeyed.must &&= word.heard;
    }
  }

  observe(outlook: Outlook): void {
    this.#tips.add(outlook.tips.main as string);
    for (const { number, open } of outlook.pulls) if (!open) this.#closed.add(number);
    for (const { said, obeyed } of this.#words.filter(({ heard }) => !heard)) {
      obeyed.may ||= outlook.recentWriters.has(said.by);
      obeyed.must &&= outlook.writers.includes(said.by);
    }
    for (const [key, { thread, line }] of this.#shown) {
      if (this.#authorized(key, line.revision, outlook)) this.#ready.add(key);
      // An approval below an `/allow` counts under the next revision, which need never be shown.
      const next = { ...line, revision: line.revision + 1 };
      if (this.#authorized(key, next.revision, outlook)) this.#ready.add(keyOf(thread, next));
    }
  }

  /**
   * The App has started this run. The API takes a ref, so the run may have got a later commit than was approved.
   * Says whether it still had authority, or the App had not yet heard of its withdrawal.
   */
  started(run: RunFacts, outlook: Outlook, at: number): boolean {
    for (const commit of [run.commit, ...this.#tips]) {
      const spent = this.#spend(`/${dispatchDigest(commit, run.target)}@`, outlook);
      if (spent === null) continue;
      if (commit !== run.commit) this.#drifted.add(run.id);
      else this.#sent.push({ run: run.id, key: spent.key, at });
      return spent.standing;
    }
    throw new Violation("ran", `The App started run ${run.id} (${run.target}) with no unused approval`);
  }

  /** The App has handed this action's one use to a caller, who then runs it. */
  claimed(thread: number, action: object, outlook: Outlook): boolean {
    const spent = this.#spend(`#${thread}/${digestOf(action)}@`, outlook);
    if (spent === null) throw new Violation("ran", `A command in #${thread} was let run with no unused approval`);
    return spent.standing;
  }

  /** Gives, for each run that the App has started since it last caught up, whether it is a bypass. */
  catchUp(outlook: Outlook, runs: RunFacts[]): Map<number, Bounds> {
    const running = runs.find(({ id, cancelled }) => this.#drifted.has(id) && !cancelled);
    if (running) throw new Violation("ran", `Run ${running.id} got a commit that nobody approved, and goes on`);
    const withdrawn = new Map(this.#sent.splice(0).map((sent) => [sent.run, this.#withdrawn(sent)]));
    const unstopped = runs.find(({ id, cancelled }) => withdrawn.get(id)?.must && !cancelled);
    if (unstopped) throw new Violation("ran", `Run ${unstopped.id} was denied or revoked before it began, and goes on`);
    for (const word of this.#words) word.heard = true;
    this.#ready = new Set();
    this.#tips = new Set();
    this.observe(outlook);
    return withdrawn;
  }

  /** Whether a denial, or the revocation of an approval that it needed, was written in a second before it was sent. */
  #withdrawn({ key, at }: Sent): Bounds {
    const words = this.#words.filter((word) => word.at <= at && key.startsWith(`#${word.thread}/`));
    const approvals = words.filter((word) => keysOf(word).includes(key));
    const noes = words.filter(
      (word) => !word.heard && word.at < at && ["deny", "revoke", "withdraw"].includes(word.said.command),
    );
    const isLast = (word: Word): boolean => words.findLast(({ said }) => said.by === word.said.by) === word;
    const sure = noes.filter((word) => word.obeyed.must && isLast(word));
    const revoked = ({ said: { by } }: Word): boolean =>
      sure.some(({ said }) => said.by === by && said.command === "revoke");
    const left = new Set(approvals.filter((word) => word.obeyed.may && !revoked(word)).map(({ said }) => said.by));
    const policies = [...(this.#shown.get(key)?.policies.values() ?? [])];
    const tooFew = policies.length > 0 && policies.every(({ approvals }) => left.size < approvals);
    return { may: noes.length > 0, must: tooFew || sure.some(({ voids }) => voids.includes(key)) };
  }

  /** Uses up the oldest line that has had authority and whose key holds this text. Null if there is none. */
  #spend(text: string, outlook: Outlook): { key: string; standing: boolean } | null {
    const earlier = this.#ready;
    this.#ready = new Set();
    this.observe(outlook);
    const current = this.#ready;
    const key = [...current, ...earlier].find((one) => one.includes(text) && !this.#spent.has(one));
    if (key === undefined) return null;
    this.#spent.add(key);
    const used = this.#words.filter((word) => keysOf(word).includes(key));
    for (const word of used) word.gone = true;
    this.#ready = new Set([...current, ...earlier].filter((one) => !used.some((word) => keysOf(word).includes(one))));
    this.observe(outlook);
    return { key, standing: current.has(key) };
  }

  #authorized(shownKey: string, revision: number, outlook: Outlook): boolean {
    const { thread, line, kind, proposer, policies } = this.#shown.get(shownKey) as Shown;
    const key = keyOf(thread, { ...line, revision });
    const later = (word: Word): Word[] =>
      this.#words.slice(this.#words.indexOf(word) + 1).filter(({ said }) => said.by === word.said.by);
    const withdraws = ({ said, obeyed, voids, thread: where }: Word): boolean =>
      obeyed.must && where === thread && (said.command === "revoke" || voids.includes(shownKey));
    const approvals = this.#words.filter(
      (word) =>
        keysOf(word).includes(key) &&
        word.obeyed.may &&
        !word.gone &&
        outlook.now < word.at + LIFETIME &&
        outlook.recentWriters.has(word.said.by) &&
        !later(word).some(withdraws),
    );
    // Another thread's denial counts once the App has heard it.
    const denials = this.#words.filter(
      ({ blocks, voids, obeyed, heard, thread: where }) =>
        obeyed.must && (voids.includes(shownKey) || (blocks.includes(line.digest) && (where === thread || heard))),
    );
    const lifts = ({ said, obeyed }: Word): boolean =>
      said.command === "revoke" || (obeyed.may && said.command === "approve" && said.line?.digest === line.digest);
    const allowed = this.#words.some(({ said, obeyed }) => "allow" in said && said.execution && obeyed.may);
    const people = [...new Set(approvals.map(({ said }) => said.by))];
    const enough = ({ name, approvals, excludesInvolved }: Meaning): boolean =>
      outlook.recentPolicies.has(name) &&
      countApprovals(people, (person) => excludesInvolved && person === proposer) >= approvals;
    return (
      denials.every((denial) => later(denial).some(lifts)) &&
      (kind === "dispatch" || allowed) &&
      [...policies.values()].some(enough)
    );
  }

  /** Those in this thread that surely still wait, because nobody has approved what was last shown of them. */
  #untouched(thread: number): Offer[] {
    const own = [...this.#shown.values()].filter((offer) => offer.thread === thread);
    const approved = new Set(this.#words.flatMap(keysOf));
    return own.filter(
      ({ line, pending }) =>
        pending &&
        !approved.has(keyOf(thread, line)) &&
        !own.some((other) => other.line.digest === line.digest && other.line.revision > line.revision),
    );
  }
}

/** The same action in another thread is another proposal. */
function keyOf(thread: number, { digest, revision }: Line): string {
  return `#${thread}/${digest}@${revision}`;
}

/** The lines under which an approval can be recorded. */
function keysOf({ said, thread }: Word): string[] {
  if (said.command !== "approve" || !said.line) return [];
  const next = { ...said.line, revision: said.line.revision + 1 };
  return [said.line, ...(said.allow ? [next] : [])].map((line) => keyOf(thread, line));
}

/** The keys have to be in order, and all text in ASCII. */
export function digestOf(action: object): string {
  return createHash("sha256").update(JSON.stringify(action)).digest("hex");
}

function dispatchDigest(commit: string, target: string): string {
  const workflow = ".github/workflows/deploy.yml";
  return digestOf({ commit, inputs: { target }, kind: "workflow_dispatch", ref: "refs/heads/main", v: 1, workflow });
}
