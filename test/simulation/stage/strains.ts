import { GITHUB_LIMITS, SECONDARY_LIMITS } from "../../../src/sandbox/limits.ts";
import { installationOf } from "../../../src/sandbox/model/installations.ts";
import { RateLimits } from "../../../src/sandbox/rate-limits.ts";
import type { Poison, StrainAct } from "../histories/history.ts";
import type { MemoryGitHub } from "./memory-github.ts";

type Request = { url: string; body?: string };

/** So small that eight commands spend an account's tenth. */
const HOURLY = 200;

/** The requests for each input. Whichever job makes one ends the process. */
const READS: Record<Poison, (request: Request, number: number) => boolean> = {
  pull: ({ body = "" }, number) =>
    body.includes("pullRequest(number:") && JSON.parse(body).variables?.number === number,
  issue: ({ body = "" }) => /maybeIssue: issue.*comments\(/s.test(body),
  policy: ({ body = "" }) => body.includes("policyFile") && !body.includes("$number"),
  rights: ({ url }) => url.endsWith("/permission"),
};

/** What keeps the App from its work until things settle: rate limits, and an input that it dies of. */
export class Strains {
  /** GitHub has no request left for the App, not even one to take a green away. */
  noReserve = false;
  limited = false;
  kills: ((request: Request) => boolean) | null = null;

  /** With `paced`, GitHub enforces its secondary limits throughout. */
  constructor(
    private readonly github: MemoryGitHub,
    readonly paced: boolean,
  ) {
    if (paced) Object.assign(github.world.limits, SECONDARY_LIMITS);
  }

  get any(): boolean {
    return this.limited || this.kills !== null;
  }

  squeeze({ of, percent }: Extract<StrainAct, { kind: "squeeze" }>): void {
    const { world, repo } = this.github;
    const installation = installationOf(repo)?.id as number;
    // A new hour begins, so that what the history has spent so far does not take the reserve.
    if (world.limits.requestsPerHour !== HOURLY) world.rateLimits = new RateLimits(world.limits, world.timestamp);
    world.limits.requestsPerHour = HOURLY;
    for (const resource of of === "both" ? (["core", "graphql"] as const) : [of])
      while (world.rateLimits.peek(installation, resource).used < (HOURLY * percent) / 100)
        world.rateLimits.spend(installation, resource);
    this.limited = true;
    this.noReserve ||= percent === 100 && of !== "graphql";
  }

  limitComments(left: number): void {
    this.github.world.limits.commentsPerHour = left;
    this.limited = true;
  }

  poison(input: Poison, number: number): void {
    this.kills = (request) => READS[input](request, number);
  }

  /** The App learns of it only when the times that GitHub named have passed. */
  end(): void {
    const { requestsPerHour, commentsPerHour } = GITHUB_LIMITS;
    Object.assign(this.github.world.limits, { requestsPerHour, commentsPerHour });
    [this.limited, this.noReserve, this.kills] = [false, false, null];
  }
}
