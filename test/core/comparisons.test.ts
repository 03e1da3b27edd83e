import { expect, test } from "vitest";
import { NOBODY } from "../../src/core/policy/approver.ts";
import { unlimited } from "../../src/core/policy/comparisons.ts";
import { assess, assessing } from "../../src/core/verdict/assess.ts";
import { modified, policyOf } from "./examples.ts";

const SLOW = JSON.stringify(Array.from({ length: 40 }, (_, at) => `**/${"a/".repeat(200)}b${at}`));
const RULE = `risk: [{ class: high, paths: ${SLOW} }]`;

function question(policy: string, paths: string[]): Parameters<typeof assess> {
  const action = { v: 1, kind: "pull_request", base: "refs/heads/main", changes: paths.map(modified) } as const;
  return [action, { policy: policyOf(policy), objectives: [], amendments: [] }, NOBODY];
}

test.for([
  ["a rule", RULE, `${"a/".repeat(1000)}a`],
  ["a criterion", `criteria: [{ id: a, paths: ${SLOW} }]`, `${"a/".repeat(1000)}a`],
  ["a long name", `risk: [{ class: high, paths: ["*${"a".repeat(400)}b*"] }]`, "a".repeat(100_000)],
] as const)("a path that would take long to match is refused, and the next is not: %s", ([, policy, path]) => {
  expect(() => assess(...question(policy, [path]))).toThrow(/more than 1000000 comparisons of one long path/);
  expect(assess(...question(policy, [".github/countersign.yml"])).class).toBe("critical");
});

test("a ledger's reader is not held to the limit, and lifts it for nobody else", () => {
  const asked = question(RULE, [`${"a/".repeat(1000)}b0`, `${"a/".repeat(1000)}a`]);

  expect(unlimited(() => assess(...asked)).class).toBe("high");
  expect(() => assess(...asked)).toThrow(/more than 1000000 comparisons/);
});

test("there is a pause after each slow path", () => {
  const steps = (count: number): number => {
    const paths = Array.from({ length: count }, (_, at) => `${"a/".repeat(50)}${at}`);
    return [...assessing(...question(RULE, paths))].length;
  };
  expect(steps(11) - steps(1)).toBe(10);
});
