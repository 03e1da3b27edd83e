import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkSchemas } from "../support/github-schemas.ts";
import type { Step } from "./histories/history.ts";
import { histories, PLAINEST } from "./histories/shrinking.ts";
import { findLine, PLANTED_FAULTS } from "./planted-faults.ts";
import { playHistory } from "./play-history.ts";
import { ALL_FEATURES, Tally } from "./tally.ts";
import { printFailure, seedsFrom, trySeed } from "./try-seed.ts";

/** A history has several features, so a seed is added only for a feature that those before it lack. */
const SEEDS: number[] = [];
for (const [index, feature] of ALL_FEATURES.entries())
  if (!SEEDS.some((seed) => seedsFrom(seed, feature).next().value === seed))
    SEEDS.push(seedsFrom(1 + 100 * index, feature).next().value);

test("a history with each feature keeps every invariant, and together they get far enough to test them", async () => {
  const tally = new Tally();
  for (const seed of SEEDS) {
    const failure = await trySeed(seed, { tally });
    expect(failure && printFailure(failure)).toBeNull();
  }
  expect(ALL_FEATURES.filter((feature) => tally.of("histories", feature) === 0)).toEqual([]);
  expect(tally.of("greens by approval")).toBeGreaterThan(SEEDS.length / 2);
  expect(tally.of("checks of a pull: shut")).toBeGreaterThan(SEEDS.length / 2);
  expect(tally.of("checks of a pull: either")).toBeLessThan(tally.of("checks of a pull: shut") / 3);
  for (const sign of [
    "merges with authority",
    "entries group-decided",
    "runs of dispatches",
    "ways out of approval-needed",
  ])
    expect(tally.of(sign), sign).toBeGreaterThan(0);
});

test.for([
  ["a revoke", { kind: "revoke", pull: 0, by: "reviewer" }],
  ["the loss of the approver's rights", { kind: "toggle-write", of: "reviewer" }],
] as const)("the agent merges just after %s, and the ledger has to call that a bypass", async ([, act]) => {
  const steps: Step[] = [
    { ...PLAINEST, act: { kind: "open", by: "agent[bot]", base: "main", edit: { path: "src/a.ts", text: "1" } } },
    { ...PLAINEST, act: { kind: "approve", pull: 0, by: "reviewer", line: "latest" }, until: "settled" },
    { ...PLAINEST, act, strike: { after: 0, takes: "doubtful" } },
  ];
  const terms = {
    reviewsCount: false,
    codeOwners: false,
    needsTests: false,
    needsObjective: false,
    carriesOver: false,
  };
  const tally = new Tally();

  await playHistory(
    { setup: { features: [], methods: ["squash"], queue: false, policy: "plain", terms }, steps },
    { tally },
  );

  expect([tally.of("merges in the window"), tally.of("entries bypassed")]).toEqual([1, 1]);
});

test("a seed replays request for request", async () => {
  const traceOf = async (seed: number): Promise<string[]> => {
    const lines: string[] = [];
    await trySeed(seed, { trace: (line) => lines.push(line) });
    return lines;
  };
  for (const seed of [1, 2]) {
    const first = await traceOf(seed);
    expect(first.join("\n")).toContain("POST /check-runs");
    expect(await traceOf(seed)).toEqual(first);
  }
});

test("a history that fails shrinks to the steps that matter", () => {
  const calm = fc.property(histories, ({ steps }) => !steps.some(({ webhooks }) => webhooks === "lost"));
  expect(fc.check(calm, { seed: 1 }).counterexample).toMatchObject([
    { steps: [{ webhooks: "lost", outage: null, strike: null, until: "idle", luck: 0 }] },
  ]);
});

test("the traffic of the GitHub in memory fits the published schemas", async () => {
  for (const history of fc.sample(histories, { seed: 1, numRuns: 4 })) {
    let violations = (): string[] => ["nothing was watched"];
    await playHistory(history, {
      watch(traffic) {
        violations = checkSchemas(traffic);
      },
    });
    expect(violations()).toEqual([]);
  }
});

test("the model imports nothing of the product's", () => {
  const folder = new URL("model/", import.meta.url);
  const sources = readdirSync(folder).map((name) => readFileSync(new URL(name, folder), "utf8"));
  const imported = sources.flatMap((source) => [...source.matchAll(/from "([^"]+)"/g)].map(([, from]) => from));
  expect(new Set(imported.filter((from) => !from?.startsWith("./")))).toEqual(new Set(["node:crypto"]));
});

test.for(Object.keys(PLANTED_FAULTS))("the fault %s still has one place to be planted", (name) => {
  expect(findLine(fileURLToPath(new URL("../../src", import.meta.url)), name)).toMatch(/\.ts$/);
});
