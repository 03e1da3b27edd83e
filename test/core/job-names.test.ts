import { expect, test } from "vitest";
import { hasJob } from "../../src/core/action/workflow.ts";

const expression = (text: string): string => `\${{ ${text} }}`;

test.for([
  ["test: {}", "test", "yes"],
  ["a: { name: test }", "test", "yes"],
  ["test: { name: Unit tests }", "test", "no"],
  ["test: { strategy: { matrix: { node: [20] } } }", "test (20)", "maybe"],
  ["test: { strategy: { matrix: { node: [20] } } }", "tests", "no"],
  ["ci: { uses: ./.github/workflows/ci.yml }", "ci / test", "maybe"],
  ["ci: { uses: ./.github/workflows/ci.yml }", "test", "no"],
  [`a: { name: "test on ${expression("matrix.os")}" }`, "test on linux", "maybe"],
  [`a: { name: "${expression("matrix.os")} build" }`, "linux build", "maybe"],
  [`a: { name: "${expression("matrix.os")} build" }`, "test", "no"],
  ["a: { name: &name lint }, b: { name: *name }", "test", "no"],
  ["a: { name: &name lint }, b: { name: *name, uses: a }", "lint / b", "maybe"],
])("a workflow with the jobs %s has a check named %s: %s", ([jobs, check, answer]) => {
  expect(hasJob(`on: push\njobs: { ${jobs} }\n`, check as string)).toBe(answer);
});

test.for(["", "- a\n", "jobs: 3"])("text that is no workflow has no jobs (%#)", (text) => {
  expect(hasJob(text, "test")).toBe("no");
});

test.for(["{{{", "[".repeat(20_000)])("text that cannot be parsed may have any job (%#)", (text) => {
  expect(hasJob(text, "test")).toBe("maybe");
});
