import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkSchemas } from "../support/github-schemas.ts";
import { histories } from "./histories/shrinking.ts";
import { findLine, PLANTED_FAULTS } from "./planted-faults.ts";
import { playHistory } from "./play-history.ts";
import { Tally } from "./tally.ts";
import { printFailure, trySeed } from "./try-seed.ts";

const HISTORIES = 40;

test("random histories keep every invariant, and get far enough to test them", { timeout: 600_000 }, async () => {
  const tally = new Tally();
  for (let seed = 1; seed <= HISTORIES; seed++) {
    const failure = await trySeed(seed, { tally });
    expect(failure && printFailure(failure)).toBeNull();
  }
  expect(tally.of("greens by approval")).toBeGreaterThan(HISTORIES / 2);
  expect(tally.of("checks of a pull: shut")).toBeGreaterThan(HISTORIES / 2);
  expect(tally.of("checks of a pull: either")).toBeLessThan(tally.of("checks of a pull: shut") / 3);
  expect(tally.of("merges with authority")).toBeGreaterThan(HISTORIES / 10);
});

test("a seed replays request for request", async () => {
  const traceOf = async (seed: number): Promise<string[]> => {
    const lines: string[] = [];
    await trySeed(seed, { trace: (line) => lines.push(line) });
    return lines;
  };
  for (const seed of [1, 2, 3, 4, 5]) {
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
  for (const history of fc.sample(histories, { seed: 1, numRuns: 10 })) {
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
