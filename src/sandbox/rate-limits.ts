import type { Limits } from "./limits.ts";

export type Resource = "core" | "graphql" | "search";
export type Allowance = Record<"limit" | "used" | "remaining" | "reset", number>;

/** Each installation's hourly allowances. An hour starts with its first request, by the sandbox's clock. */
export class RateLimits {
  readonly #limits: Limits;
  readonly #timestamp: () => string;
  readonly #hours = new Map<string, { used: number; reset: number }>();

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
}
