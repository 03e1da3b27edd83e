import { GITHUB_LIMITS, type Limits } from "./limits.ts";
import type { Quirks } from "./quirks.ts";

export type Resource = "core" | "graphql" | "search";
export type Allowance = Record<"limit" | "used" | "remaining" | "reset", number>;

/** What a request does, as far as the secondary limits care. */
export type Effect = "read" | "write" | "content" | "comment" | "edit";

/** A secondary limit that a request ran into. GitHub does not always say for how many seconds. */
export interface Excess {
  content: boolean;
  retryAfter: number | null;
}

const WINDOWS = [
  { limit: "pointsPerMinute", seconds: 60, costs: { read: 1, write: 5, content: 5, comment: 5, edit: 5 } },
  { limit: "contentPerMinute", seconds: 60, costs: { read: 0, write: 0, content: 1, comment: 1, edit: 0 } },
  { limit: "contentPerHour", seconds: 3_600, costs: { read: 0, write: 0, content: 1, comment: 1, edit: 0 } },
  { limit: "commentsPerHour", seconds: 3_600, costs: { read: 0, write: 0, content: 0, comment: 1, edit: 1 } },
] as const;

/**
 * Each installation's allowances, by the sandbox's clock. A primary limit's hour starts with its first request. A
 * secondary limit holds for any minute or hour, which is the strictest reading of it.
 */
export class RateLimits {
  readonly #limits: Limits;
  readonly #timestamp: () => string;
  readonly #hours = new Map<string, { used: number; reset: number }>();
  readonly #recent = new Map<string, { at: number; cost: number }[]>();
  readonly #underWay = new Map<number, number>();

  constructor(limits: Limits, timestamp: () => string) {
    this.#limits = limits;
    this.#timestamp = timestamp;
  }

  peek(installation: number | undefined, resource: Resource): Allowance {
    const now = Date.parse(this.#timestamp()) / 1000;
    const hour = this.#hours.get(`${installation} ${resource}`);
    const { used, reset } = hour && hour.reset > now ? hour : { used: 0, reset: now + 3_600 };
    const limit = this.#limits.requestsPerHour;
    return { limit, used, remaining: Math.max(0, limit - used), reset };
  }

  /** Counts one request, unless nothing is left. */
  spend(installation: number, resource: Resource): { allowed: boolean; headers: Record<string, string> } {
    const { used, remaining, reset } = this.peek(installation, resource);
    if (remaining > 0) this.#hours.set(`${installation} ${resource}`, { used: used + 1, reset });
    const fields = Object.entries({ ...this.peek(installation, resource), resource });
    const headers = Object.fromEntries(fields.map(([name, value]) => [`x-ratelimit-${name}`, String(value)]));
    return { allowed: remaining > 0, headers };
  }

  /** Counts a request as under way while `answer` runs. */
  async during<T>(installation: number | undefined, answer: () => Promise<T>): Promise<T> {
    if (installation === undefined) return answer();
    const add = (count: number) => this.#underWay.set(installation, (this.#underWay.get(installation) ?? 0) + count);
    add(1);
    return answer().finally(() => add(-1));
  }

  /** Counts a request against the secondary limits that are set, unless it would pass one. */
  admit(installation: number, effect: Effect): Excess | null {
    if ((this.#underWay.get(installation) ?? 0) > this.#limits.concurrentRequests)
      return { content: false, retryAfter: null };
    const now = Date.parse(this.#timestamp()) / 1000;
    const counted: [key: string, { at: number; cost: number }[]][] = [];
    for (const { limit, seconds, costs } of WINDOWS) {
      const [key, cost] = [`${installation} ${limit}`, costs[effect]];
      if (cost === 0 || this.#limits[limit] === GITHUB_LIMITS[limit]) continue;
      const recent = (this.#recent.get(key) ?? []).filter(({ at }) => at > now - seconds);
      if (recent.reduce<number>((sum, one) => sum + one.cost, cost) > this.#limits[limit])
        return { content: costs.read === 0, retryAfter: (recent[0]?.at ?? now) + seconds - now };
      counted.push([key, [...recent, { at: now, cost }]]);
    }
    for (const [key, recent] of counted) this.#recent.set(key, recent);
    return null;
  }
}

export function effectOf(
  { method, path, body }: { method: string; path: string; body: unknown },
  { checkRunsAreContent, editsAreContent }: Quirks,
): Effect {
  const edit = editsAreContent ? "comment" : "edit";
  if (path === "/graphql") {
    const query = String((body as { query?: unknown } | undefined)?.query);
    if (!/^\s*mutation\b/.test(query)) return "read";
    if (/\bupdateIssueComment\b/.test(query)) return /\badd(Comment|Reaction)\b/.test(query) ? "comment" : edit;
    return /\baddComment\b/.test(query) ? "comment" : "content";
  }
  if (method === "GET" || method === "HEAD") return "read";
  if (method === "DELETE" || (path.includes("/check-runs") && !checkRunsAreContent)) return "write";
  return /\/comments\/\d+$/.test(path) ? edit : path.endsWith("/comments") ? "comment" : "content";
}
