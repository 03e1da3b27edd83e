import type { Feature } from "./histories/history.ts";

/** For each feature, the count that shows that it really happened. */
const SIGNS: Record<Feature, string> = {
  pushes: "acts detour",
  commits: "acts hide",
  twins: "acts open-twin",
  retargets: "acts retarget",
  tampering: "entries approval-retracted",
  policies: "acts set-policy",
  rights: "acts toggle-write",
  queue: "entries group-decided",
  forks: "merges from a fork",
  bots: "acts open-disguised",
  stacks: "merges of a whole stack",
  files: "merges that add or delete",
  reviews: "approvals by review",
  buttons: "approvals by button",
  allow: "entries allowed",
  objectives: "entries objective-accepted",
  obligations: "entries waived",
  "code owners": "entries approved",
  "carry-over": "entries carried-over",
  dispatches: "runs of dispatches",
  "dispatches in a pull request": "runs of dispatches",
  commands: "runs of commands",
  calls: "runs of calls: repeated",
  keys: "entries signed",
  lag: "acts that reads lagged behind",
  limits: "greens shut under strain",
  deaths: "jobs set aside",
  haste: "acts in the second of the last",
};

export const ALL_FEATURES = Object.keys(SIGNS) as Feature[];

/** Counts what the histories did, in all and by feature, so that a run cannot pass by doing nothing. */
export class Tally {
  readonly #counts = new Map<string, number>();
  #features: Feature[] = [];

  /** What is counted from now on also counts for these. */
  begin(features: Feature[]): void {
    this.#features = features;
    this.add("histories");
  }

  add(name: string): void {
    for (const key of [name, ...this.#features.map((feature) => `${feature}/${name}`)])
      this.#counts.set(key, this.of(key) + 1);
  }

  of(name: string, feature?: Feature): number {
    return this.#counts.get(feature ? `${feature}/${name}` : name) ?? 0;
  }

  /** The features that have never happened, or never led to a green by approval or to a merge. */
  idleFeatures(): Feature[] {
    return ALL_FEATURES.filter((feature) => proofsOf(feature).some((name) => this.of(name, feature) === 0));
  }

  print(): string {
    const names = [...this.#counts.keys()].filter((name) => !/\/|^(acts|entries) \S+$/.test(name));
    const features = ALL_FEATURES.map(
      (feature) =>
        `with ${feature}: ${proofsOf(feature)
          .map((name) => `${this.of(name, feature)} ${name}`)
          .join(", ")}`,
    );
    return [...names.sort().map((name) => `${name}: ${this.of(name)}`), ...features].join("\n");
  }
}

function proofsOf(feature: Feature): string[] {
  return ["histories", "greens by approval", "merges", SIGNS[feature]];
}
