import { Outage, UnseenPolicy } from "../client/errors.ts";
import type { Account } from "../core/ids.ts";
import { KNOWN_AGENTS } from "../core/policy/known-agents.ts";
import { everyAgent, withObserving } from "../core/policy/layers.ts";
import { DEFAULT_POLICY, mapUsers, type Policy } from "../core/policy/policy.ts";
import { explainCall } from "../core/verdict/explain-call.ts";
import type { CallExplanation } from "../core/verdict/explained.ts";
import { renderReasons } from "../markdown/render-reason.ts";

const MINUTE = 60_000;
/** No call is judged by an older copy, unless GitHub is down. */
export const FRESH = MINUTE;
export const LONGEST_OUTAGE = 5 * MINUTE;
/** While calls keep coming the copy is renewed ahead of time, so that none waits for it. */
const RENEWAL = 0.75 * FRESH;
const IDLE = 15 * MINUTE;

/** Stands in the copy for the token's account. */
const CALLER: Account = { id: 0, login: "caller", bot: true };

/** A call passes at once, is refused at once for these reasons, or is proposed. */
export type Ruling = "pass" | "propose" | { refused: string };

export interface PolicySource {
  policy(): Promise<Policy>;
  /** Whose the token is. Null if GitHub does not say. */
  caller(): Promise<Account | null>;
}

interface Copy {
  /** As it holds for the caller at least, and as it could. */
  surely: Policy;
  possibly: Policy;
  /** When it has to be read again, and until when it serves if that fails. */
  due: number;
  last: number;
  known: Map<string, Ruling>;
}

/** What the policy says of each tool, by a copy that is kept in memory only. */
export class Rulings {
  #copy: Copy | undefined;
  #reading: Promise<Copy> | undefined;
  #caller: Account | null | undefined;
  #renewal: NodeJS.Timeout | undefined;
  #usedAt: number;

  constructor(
    private readonly source: PolicySource,
    private readonly now: () => number = Date.now,
  ) {
    this.#usedAt = now();
  }

  /** The ruling, if one is at hand. */
  known(name: string): Ruling | undefined {
    this.#usedAt = this.now();
    return this.#isFresh(this.#copy) ? this.#copy.known.get(name) : undefined;
  }

  async find(name: string): Promise<Ruling> {
    const copy = this.#isFresh(this.#copy) ? this.#copy : await this.#read();
    const ruling = rule(name, copy, this.now());
    copy.known.set(name, ruling);
    return ruling;
  }

  /** A failure here is met again by the next call. */
  prepare(): void {
    this.#read().catch(() => {});
  }

  close(): void {
    this.#usedAt = -Infinity;
    clearTimeout(this.#renewal);
  }

  #isFresh(copy: Copy | undefined): copy is Copy {
    const left = (copy?.due ?? 0) - this.now();
    // More is left only if the clock has been set back.
    return left > 0 && left <= FRESH;
  }

  #read(): Promise<Copy> {
    this.#reading ??= this.#fetch().finally(() => {
      this.#reading = undefined;
      clearTimeout(this.#renewal);
      if (this.now() < this.#usedAt + IDLE) this.#renewal = setTimeout(() => this.prepare(), RENEWAL).unref();
    });
    return this.#reading;
  }

  async #fetch(): Promise<Copy> {
    const start = this.now();
    try {
      const policy = withObserving(await this.source.policy().catch(leaveToApp));
      if (this.#caller === undefined && everyAgent(policy).some(([, { may }]) => may))
        this.#caller = await this.source.caller();
      return this.#keep({ ...asCaller(policy, this.#caller), last: start + LONGEST_OUTAGE }, start);
    } catch (error) {
      const [copy, now] = [this.#copy, this.now()];
      const left = (copy?.last ?? 0) - now;
      if (copy && error instanceof Outage && left > 0 && left <= LONGEST_OUTAGE) return this.#keep(copy, now);
      this.#copy = undefined;
      throw error;
    }
  }

  #keep(copy: Omit<Copy, "due" | "known">, from: number): Copy {
    const expiries = everyAgent(copy.possibly).map(([, { may }]) => may?.expires ?? 0);
    const due = Math.min(from + FRESH, copy.last, ...expiries.filter((time) => time > from));
    this.#copy = { ...copy, due, known: new Map() };
    return this.#copy;
  }
}

/** The defaults let no call pass, so each is proposed, and the App judges it by the policy that it sees. */
function leaveToApp(error: unknown): Policy {
  if (error instanceof UnseenPolicy) return DEFAULT_POLICY;
  throw error;
}

/** An unknown caller could be any of the agents. Any login could be the caller's former one, which the App still knows. */
function asCaller(policy: Policy, caller: Account | null | undefined): Pick<Copy, "surely" | "possibly"> {
  const idOf = (user: string | number): number | undefined =>
    typeof user === "number" ? user : KNOWN_AGENTS.get(user);
  const is = (user: string | number): boolean =>
    Boolean(caller) && (idOf(user) === caller?.id || String(user).toLowerCase() === caller?.login.toLowerCase());
  return {
    surely: mapUsers(policy, (user) => (is(user) ? CALLER.id : user)),
    possibly: mapUsers(policy, (user) => (!caller || is(user) || idOf(user) === undefined ? CALLER.id : user)),
  };
}

/** Whatever turns on more than the policy is left to the App, which also counts the uses of a capability. */
function rule(name: string, { surely, possibly }: Copy, now: number): Ruling {
  const under = (policy: Policy): CallExplanation =>
    explainCall({ kind: "tool", name }, { agent: CALLER, policy }, now);
  const final = under(surely).reasons.filter(({ code }) => code === "call-denied" || code === "no-capability");
  if (final.length > 0) return { refused: renderReasons(final) };
  const agents = everyAgent(possibly).map(([, agent]) => agent);
  const isCounted = agents.some(({ users, may }) => may?.uses !== undefined && users.includes(CALLER.id));
  return under(possibly).outcome === "success" && !isCounted ? "pass" : "propose";
}
