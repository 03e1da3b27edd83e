import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { type Action, standInFor } from "../../src/core/action/action.ts";
import { digest } from "../../src/core/digest.ts";
import type { Account, Oid, SessionId } from "../../src/core/ids.ts";
import { isAgent, isPerson } from "../../src/core/policy/agents.ts";
import { bearsOn, editBetween, involvedIn } from "../../src/core/policy/bearing.ts";
import { type Policy, policySchema } from "../../src/core/policy/policy.ts";
import { governance, limitsOf, type Trace } from "../../src/core/provenance/governance.ts";
import { atOnce } from "../../src/core/steps.ts";
import { newProposal } from "../../src/core/thread/state.ts";
import { assess, capabilitiesOf } from "../../src/core/verdict/assess.ts";
import { calledOf } from "../../src/core/verdict/call-needs.ts";
import { decide, type Entitled, expiry } from "../../src/core/verdict/decide.ts";
import { RISK_CLASSES } from "../../src/core/verdict/risk.ts";
import { checkName } from "../../src/core/verdict/standing.ts";
import { added, deleted, modified } from "./examples.ts";

const [BUILDER, HELPER] = [1, 2].map((id) => ({ id, login: `bot-${id}[bot]`, bot: true })) as [Account, Account];
const [PUSHER, APPROVER] = [11, 12].map((id) => ({ id, login: `person-${id}`, bot: false })) as [Account, Account];
const PATHS = ["docs/a.md", "src/a.ts", "SRC/b.ts", "src./c.ts", "infra/a.tf", "package.json", "fixtures/go.mod"];
const GLOBS = ["**", "src", "Src", "docs/**", "infra", "*.json", "fixtures", ".github/workflows/deploy.yml", "other"];

const optional = <T>(one: fc.Arbitrary<T>): fc.Arbitrary<T | undefined> => fc.option(one, { nil: undefined, freq: 2 });
const few = <T>(one: fc.Arbitrary<T>): fc.Arbitrary<T[]> => fc.array(one, { maxLength: 2 });
const some = <T>(...all: T[]): fc.Arbitrary<T[]> => fc.subarray(all, { minLength: 1, maxLength: 2 });
const users = some(1, 2, 3, 4, 11, 12);
const globs = fc.tuple(some(...GLOBS), few(fc.constantFrom("!src", "!SRC", "!docs"))).map((lists) => lists.flat());
const workflows = some("deploy.yml", "other.yml");
const pool = fc.record({ users: optional(users), codeowners: fc.boolean() });
const agent = fc.record({
  users,
  branches: optional(some("work/*", "other/*")),
  may: optional(fc.record({ paths: optional(globs), workflows: optional(workflows), uses: optional(fc.nat(1)) })),
});

/** Values for every key of the file. */
const VALUES: Record<string, fc.Arbitrary<unknown>> = {
  mode: fc.constantFrom("enforce", "observe"),
  govern: fc.constantFrom("agents", "everyone"),
  branches: some("main", "release/*"),
  objective: fc.constantFrom("optional", "required"),
  outsiders: fc.constantFrom("govern", "pass"),
  trusted: users,
  agents: fc.dictionary(fc.constantFrom("builder", "aider", "dependabot", "other"), agent, { maxKeys: 2 }),
  approvers: fc.record({ users: optional(users), exclude: some("author", "pushers"), reviews: fc.boolean() }),
  approvals: fc.record({ low: fc.nat(2), moderate: fc.nat(2), high: fc.nat(2) }),
  expires: fc.record({ pull_request: fc.constantFrom("1d", "2d"), dispatch: fc.constantFrom("1h", "2h") }),
  risk: few(
    fc
      .record({
        class: fc.constantFrom(...RISK_CLASSES),
        paths: globs,
        approvals: optional(fc.constantFrom(1, 2)),
        approvers: optional(pool),
        override: fc.boolean(),
      })
      .map((rule) => ({ ...rule, override: rule.override && RISK_CLASSES.indexOf(rule.class) < 2 })),
  ),
  criteria: few(
    fc.record({ id: fc.constantFrom("a", "b"), paths: globs, workflows: optional(workflows), agents: optional(users) }),
  ),
  calls: fc.uniqueArray(
    fc.record({
      id: fc.constantFrom("a", "b"),
      commands: fc.constantFrom(["deploy.yml"], ["deploy.yml *"], ["other"]),
      tools: some("deploy.*", "DEPLOY.YML", "other"),
      approvals: fc.nat(2),
    }),
    { selector: ({ id }) => id },
  ),
  obligations: some("test", "lint").map((checks) => checks.map((check) => ({ id: check, check }))),
  carry_over: fc.constantFrom("never", "clean-merge"),
  labels: fc.boolean(),
};
const BY_ENTRY = ["agents", "calls", "criteria", "risk", "trusted"];

const changes = fc.uniqueArray(fc.tuple(fc.constantFrom(added, modified, deleted), fc.constantFrom(...PATHS)), {
  selector: ([, path]) => path,
  maxLength: 3,
});
const pullRequest = (list: ReturnType<typeof added>[]): Action => ({
  v: 1,
  kind: "pull_request",
  base: "refs/heads/main",
  changes: list,
});
const calls = (["workflow_dispatch", "command", "tool"] as const).map((kind) => {
  const { withheld, ...action } = standInFor({ kind, name: "deploy.yml" });
  return action;
});
const commit = "a".repeat(40) as Oid;
const proposal = fc.record({
  action: fc.oneof(
    { weight: 3, arbitrary: changes.map((list) => pullRequest(list.map(([kind, path]) => kind(path)))) },
    fc.constantFrom<Action>(...calls),
  ),
  author: fc.constantFrom(BUILDER, HELPER, PUSHER),
  pushers: fc.subarray([PUSHER, HELPER]),
  traces: fc.subarray<Trace>([
    { kind: "branch", branch: "work/1" },
    { kind: "commit", commit, mark: "aider" },
    { kind: "retarget", agent: { id: 3, login: "third[bot]", bot: true } },
  ]),
});
type Proposed = typeof proposal extends fc.Arbitrary<infer T> ? T : never;

function approvalOf({ action }: Proposed): Entitled {
  const binding = { digest: digest(action), session: "1" as SessionId, revision: 1 };
  const rights = { role: "write" as const, teams: [] };
  return { by: APPROVER, comment: "comment/1", at: 0, binding, explicit: true, waives: null, lost: [], rights };
}

function bears(before: Policy, after: Policy, one: Proposed): boolean {
  const edit = editBetween(before, after);
  const { action, author, pushers, traces } = one;
  const state = { ...newProposal("1", author), pushers, approvals: [approvalOf(one)], provenance: { traces } };
  return edit === null || atOnce(bearsOn(edit, action, involvedIn(state as Parameters<typeof involvedIn>[0])));
}

/** All that the rules make of a proposal under a policy, before and after its approval. */
function needs(policy: Policy, one: Proposed): unknown {
  const { action, author, pushers, traces } = one;
  const agents = [author, ...pushers].filter((account) => isAgent(account, policy));
  const who = { author, agents, pushers, unattributed: false, requesters: [], limitedAs: limitsOf(traces, policy) };
  const parties = { ...who, ...calledOf(action, policy, capabilitiesOf(policy, who)) };
  const contract = { policy, objectives: [], amendments: [] };
  const approval = approvalOf(one);
  const rest = { governed: true, obstacles: [], denials: [], owners: [], proofs: [], uses: {}, now: 1 };
  const facts = { ...parties, ...approval.binding, ...rest, action, contract };
  return [
    assess(action, contract, parties),
    [[], [approval]].map((approvals) => decide({ ...facts, approvals })),
    capabilitiesOf(policy, parties).toSorted((a, b) => a.agent.localeCompare(b.agent)),
    [governance(traces, policy), isPerson(APPROVER, policy), expiry(approval, policy, action)],
    [policy.mode, policy.carry_over, policy.approvers, checkName("release/1", "main", policy)],
  ];
}

const parse = (file: object): Policy => policySchema.parse(JSON.parse(JSON.stringify(file)));

test("there are edits of every key that a policy can have", () => {
  const schema = JSON.parse(readFileSync(new URL("../../countersign.schema.json", import.meta.url), "utf8"));

  // The last two join policies, and floor.test.ts has their edits.
  expect([...Object.keys(VALUES), "extends", "required"].sort()).toEqual(Object.keys(schema.properties).sort());
});

test.for(Object.keys(VALUES))("an edit of %s that keeps an approval changes nothing about what is needed", (key) => {
  const byEntry = BY_ENTRY.includes(key);
  const seen = { kept: 0, voided: 0 };
  const files = fc.record(VALUES, { requiredKeys: [] });
  const property = fc.property(
    files,
    optional(VALUES[key] as fc.Arbitrary<unknown>),
    fc.array(proposal, { minLength: 4, maxLength: 4 }),
    (file, value, proposals) => {
      const [before, after] = [parse(file), parse({ ...file, [key]: value })];
      if (digest(before) === digest(after)) return;
      for (const one of proposals) {
        const kept = !bears(before, after, one);
        seen[kept ? "kept" : "voided"]++;
        if (kept) expect(needs(after, one)).toEqual(needs(before, one));
      }
    },
  );

  fc.assert(property, { seed: 1, numRuns: byEntry ? 120 : 10 });

  expect(seen.voided > 0).toBe(key !== "labels");
  if (byEntry) expect(seen.kept).toBeGreaterThan(20);
  else expect(seen.kept > 0).toBe(key === "labels");
});

const touching = (...paths: string[]): Proposed => ({
  action: pullRequest(paths.map((path) => modified(path))),
  author: BUILDER,
  pushers: [],
  traces: [],
});

test.for([
  ["a rule for another folder", { risk: [{ class: "critical", paths: ["infra"] }] }, false],
  ["a rule that takes the path away", { risk: [{ class: "critical", paths: ["**", "!src"] }] }, false],
  ["a rule in another letter case", { risk: [{ class: "low", paths: ["SRC"] }] }, true],
  ["a rule that takes it away in another letter case", { risk: [{ class: "high", paths: ["**", "!SRC"] }] }, true],
  ["a criterion for another agent", { criteria: [{ id: "a", paths: ["src"], agents: [2] }] }, false],
  ["a criterion for its agent elsewhere", { criteria: [{ id: "a", paths: ["docs"], agents: [1] }] }, false],
  ["a criterion for another kind of change", { criteria: [{ id: "a", paths: ["src"], changes: ["add"] }] }, true],
  ["another agent", { agents: { other: { users: [2], may: { paths: ["src"] } } } }, false],
  ["its approver as an agent", { agents: { other: { users: [APPROVER.id] } } }, true],
] as const)("whether adding or removing %s bears on a pull request", ([, file, expected]) => {
  const [without, withIt, one] = [parse({}), parse(file), touching("src/a.ts")];

  expect([bears(without, withIt, one), bears(withIt, without, one)]).toEqual([expected, expected]);
});

test("entries that change places bear on everything", () => {
  const policy = parse({ criteria: ["a", "b"].map((id) => ({ id, paths: ["docs"] })) });

  expect(editBetween(policy, { ...policy, criteria: policy.criteria.toReversed() })).toBeNull();
});

test("a path that is too costly to match counts as matched", () => {
  const paths = Array.from({ length: 400 }, (_, at) => `**/a/a/a/a/${at}`);
  const policy = parse({ risk: [{ class: "high", paths }] });

  expect([3, 2000].map((depth) => bears(parse({}), policy, touching(`${"a/".repeat(depth)}b`)))).toEqual([false, true]);
});
