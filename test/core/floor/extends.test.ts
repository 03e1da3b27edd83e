import { expect, test } from "vitest";
import { effectivePolicy } from "../../../src/cli/policy-file.ts";
import { digest } from "../../../src/core/digest.ts";
import { isRequired, type ParsedPolicy, parsePolicy } from "../../../src/core/policy/parse-policy.ts";
import type { Policy } from "../../../src/core/policy/policy.ts";
import { rulesetTargets } from "../../../src/install/plan-ruleset.ts";
import { policyOf } from "../examples.ts";

const EXTENDS = "extends: organization\n";

function read(organization: string, own: string): ParsedPolicy {
  const shared = { name: "shared", file: Buffer.from(organization), policy: policyOf(organization) };
  return effectivePolicy(Buffer.from(own), shared);
}

test.for([
  [
    "a key replaces the organization's, even with its default",
    "mode: observe\ngovern: everyone",
    "mode: enforce",
    "govern: everyone",
  ],
  [
    "a section goes key by key",
    "approvals: { low: 0, high: 2 }",
    "approvals: { low: 3 }",
    "approvals: { low: 3, high: 2 }",
  ],
  [
    "a key with nothing after it changes nothing",
    "approvals: { high: 2 }\ntrusted: [1]",
    "approvals:\ntrusted:",
    "approvals: { high: 2 }\ntrusted: [1]",
  ],
  [
    "rules add up",
    "risk: [{ class: high, paths: [a] }]\ntrusted: [1]",
    "risk: [{ class: low, paths: [b] }]\ntrusted: [2]",
    "risk: [{ class: high, paths: [a] }, { class: low, paths: [b] }]\ntrusted: [1, 2]",
  ],
  [
    "an entry replaces the one with its id",
    "obligations: [{ id: Tests, check: a }, { id: lint, check: b }]",
    "obligations: [{ id: tests, check: c }]",
    "obligations: [{ id: tests, check: c }, { id: lint, check: b }]",
  ],
  ["other lists are replaced", "branches: [a]", "branches: [b]", "branches: [b]"],
  [
    "naming approvers replaces the whole pool",
    "approvers: { permission: write, users: [1], reviews: true }",
    "approvers: { teams: [a/b] }",
    "approvers: { teams: [a/b], reviews: true }",
  ],
  [
    "the organization's agents can be limited and named",
    "agents: { robot: { users: [1] } }",
    "agents: { robot: { may: { uses: 1 } } }\ncriteria: [{ id: a, paths: [a], agents: [robot] }]",
    "agents: { robot: { users: [1], may: { uses: 1 } } }\ncriteria: [{ id: a, paths: [a], agents: [1] }]",
  ],
] as const)("with extends, %s", ([, organization, own, meaning]) => {
  const { inherited: _, ...policy } = (read(organization, EXTENDS + own) as { policy: Policy }).policy;

  expect(policy).toEqual(policyOf(meaning));
});

test("a mistake is reported at its place in the repository's file", () => {
  expect(
    read("risk: [{ class: high, paths: [a] }]", `${EXTENDS}risk:\n  - { class: hihg, paths: [b] }\n`),
  ).toMatchObject({
    problems: [{ line: 3, message: expect.stringContaining("risk.0.class") }],
  });
});

test("a BOM, CRLF and letter case change nothing", () => {
  expect(read("\uFEFFrequired: Yes\r\n", "\uFEFFextends: Organization\r\n")).toEqual(read("required: true", EXTENDS));
});

test.for([
  ["extends: acme/.github", "extends: "],
  [`${EXTENDS}required: true`, "only an organization's policy can be required"],
  ["required: true", "only the policy in the organization's .github repository"],
] as const)("%j is no repository's policy", ([own, message]) => {
  expect(read("", own)).toMatchObject({ problems: [{ message: expect.stringContaining(message) }] });
});

test("a policy that uses neither key keeps its digest, also beside an organization's", () => {
  const own = "approvals: { high: 2 }\n";

  expect(digest(policyOf(`required: false\n${own}`))).toBe(digest(policyOf(own)));
  expect(read("govern: everyone", own)).toEqual({ policy: policyOf(own) });
});

test.for([
  [Buffer.from("required: true\nmode: [\n"), true],
  [Buffer.from("\uFEFF'Required' : ture\r\n"), true],
  [Buffer.from("{ mode: of, required: true }"), true],
  [Buffer.from("\uFEFFrequired: true\n", "utf16le"), true],
  [Buffer.from("required: no\nmode: of\n"), false],
  [Buffer.from("# so, required: true\nobjective: required\nmode: of\n"), false],
] as const)("whether the invalid file %# is meant as a floor", ([file, required]) => {
  expect(isRequired(file, parsePolicy(file))).toBe(required);
});

test.for([
  ["", "branches: [release/*]", { include: ["~DEFAULT_BRANCH", "refs/heads/release/*"], exclude: [] }],
  [
    "",
    "branches: ['*', '!main', '!tmp*']",
    { include: ["~DEFAULT_BRANCH", "refs/heads/*"], exclude: ["refs/heads/tmp*"] },
  ],
  ["branches: ['r*', '!rc']", "", { include: ["refs/heads/r*", "~DEFAULT_BRANCH"], exclude: ["refs/heads/rc"] }],
  ["branches: ['r*']", "branches: ['*', '!rc']", { include: ["refs/heads/r*", "refs/heads/*"], exclude: [] }],
] as const)("the ruleset for the floor %j and the policy %j covers what either gates", ([floor, own, targets]) => {
  const { policy } = read(`required: true\n${floor}`, own) as { policy: Policy };

  expect(rulesetTargets(policy, "main")).toEqual(targets);
});
