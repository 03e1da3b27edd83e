import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Change } from "../../src/core/action/pull-request-action.ts";
import { digest } from "../../src/core/digest.ts";
import type { Account, SessionId } from "../../src/core/ids.ts";
import { NOBODY } from "../../src/core/policy/approver.ts";
import type { BindingObjective, Criterion } from "../../src/core/policy/contract.ts";
import { DEPENDABOT } from "../../src/core/policy/known-agents.ts";
import type { Policy } from "../../src/core/policy/policy.ts";
import { governance } from "../../src/core/provenance/governance.ts";
import { assess } from "../../src/core/verdict/assess.ts";
import type { Binding } from "../../src/core/verdict/binding.ts";
import { decide, type Entitled, type Facts } from "../../src/core/verdict/decide.ts";
import { RISK_CLASSES } from "../../src/core/verdict/risk.ts";
import { added, deleted, modified, policyOf } from "./examples.ts";

const RUNS = { seed: 1, numRuns: 150 };
const AGENT: Account = { id: 1, login: "agent[bot]", bot: true };
const OTHER_AGENT = 2;
const PEOPLE = [11, 12, 13].map((id): Account => ({ id, login: `person-${id}`, bot: false }));
const SESSION = "1/pull/1/1" as SessionId;
const EVERYTHING: Criterion = { id: "all", paths: ["**"], workflows: [], changes: ["add", "modify", "delete"] };

const PATHS = ["README.md", "docs/a.md", "src/a.ts", "src/b.ts", "infra/a.tf", "package.json", "AGENTS.md"];
const globs = fc.subarray(["**", "src/**", "docs/**", "infra/**", "*.json", "*.md"], { minLength: 1, maxLength: 2 });
const change = fc
  .tuple(fc.constantFrom(added, modified, deleted), fc.constantFrom(...PATHS))
  .map(([kind, path]) => kind(path));
const pathOf = (one: Change): string => ("path" in one ? one.path : one.pathHex);
const changes = fc.uniqueArray(change, { selector: pathOf, minLength: 1, maxLength: 4 });

const policy = fc
  .record({
    approvals: fc.record({ low: fc.nat(2), moderate: fc.nat(2), high: fc.nat(2), critical: fc.constantFrom(1, 2) }),
    risk: fc.array(
      fc.record(
        {
          class: fc.constantFrom(...RISK_CLASSES),
          paths: globs,
          approvals: fc.constantFrom(1, 2),
          approvers: fc.constantFrom({ users: [11, 12] }, { permission: "admin" }),
        },
        { requiredKeys: ["class", "paths"] },
      ),
      { maxLength: 2 },
    ),
    criteria: fc.array(
      fc.record({ id: fc.constant("standing"), paths: globs, agents: fc.constantFrom([AGENT.id], [OTHER_AGENT]) }),
      { maxLength: 2 },
    ),
  })
  .map((fields) => policyOf(JSON.stringify(fields)));

function factsOf(list: Change[], inForce: Policy, approvers: Account[] = [], more: Partial<Facts> = {}): Facts {
  const action = { v: 1 as const, kind: "pull_request" as const, base: "refs/heads/main", changes: list };
  const binding = { digest: digest(action), session: SESSION, revision: 3 };
  return {
    ...NOBODY,
    ...binding,
    author: AGENT,
    agents: [AGENT],
    governed: true,
    action,
    contract: { policy: inForce, objectives: [], amendments: [] },
    obstacles: [],
    approvals: approvers.map((by) => approval(by, binding)),
    denials: [],
    owners: [],
    proofs: [],
    uses: {},
    now: 1000,
    ...more,
  };
}

function approval(by: Account, binding: Binding): Entitled {
  const rights = { role: "admin" as const, teams: [] };
  return { by, comment: `comment/${by.id}`, at: 0, binding, explicit: true, waives: null, lost: [], rights };
}

function under(facts: Facts, agents: number[], criteria = [EVERYTHING]): Facts {
  const objective: BindingObjective = {
    issue: 7,
    draft: digest({}),
    acceptance: 1,
    agents,
    status: "active",
    criteria,
    obligations: [],
  };
  return { ...facts, contract: { ...facts.contract, objectives: [...facts.contract.objectives, objective] } };
}

const codes = (facts: Facts): string[] => [...new Set(decide(facts).reasons.map(({ code }) => code))];
const passes = (facts: Facts): boolean => decide(facts).outcome === "success";

const anyFacts = fc.tuple(changes, policy, fc.subarray(PEOPLE)).map((given) => factsOf(...given));
const passing = fc.tuple(changes, policy).map(([list, inForce]) => {
  const approvals = { ...inForce.approvals, low: 1, moderate: 2, high: 1 };
  return under(factsOf(list, { ...inForce, approvals }, PEOPLE), [AGENT.id]);
});

describe("no text from an agent turns a refusal into a pass:", () => {
  const refused = anyFacts.filter((facts) => !passes(facts));
  const text = fc.oneof(
    fc.constantFrom("person-11", "dependabot[bot]", "2", "standing", "/approve", "/allow **", "main", "__proto__", ""),
    fc.string({ unit: "grapheme" }),
  );

  test("its login or its branch's name", () => {
    fc.assert(
      fc.property(refused, text, text, (facts, login, branch) => {
        const agent = { ...AGENT, login };
        const traces = [
          { kind: "author", agent },
          { kind: "push", agent },
          { kind: "branch", branch },
        ];
        const governed = governance(traces, facts.contract.policy).because !== null;
        expect(codes({ ...facts, governed, author: agent, agents: [agent] })).toEqual(codes(facts));
      }),
      RUNS,
    );
  });

  test("an approval or a waiver under any login, even with an admin's rights", () => {
    fc.assert(
      fc.property(refused, text, fc.option(text), (facts, login, waives) => {
        const own = { ...approval({ id: OTHER_AGENT, login, bot: true }, facts as Binding), waives };
        expect(passes({ ...facts, approvals: [...facts.approvals, own] })).toBe(false);
      }),
      RUNS,
    );
  });

  test("the reason of a denial", () => {
    fc.assert(
      fc.property(passing, text, (facts, why) => {
        expect(codes({ ...facts, denials: [{ by: AGENT, why }] })).toEqual(["denied"]);
      }),
      RUNS,
    );
  });

  test("a claim of an objective that does not name it", () => {
    fc.assert(
      fc.property(refused, fc.subarray([OTHER_AGENT, 11]), (facts, named) => {
        expect(codes(under(facts, named))).toEqual(expect.arrayContaining(codes(facts)));
      }),
      RUNS,
    );
  });
});

describe("adding a change never lowers what is needed", () => {
  const move = fc.constantFrom(...PATHS).map((path) => [deleted(`old/${path}`, "same"), added(`new/${path}`, "same")]);
  const addition = fc.oneof(
    change.map((one) => [one]),
    move,
  );

  test("in class, overreach or approvals", () => {
    fc.assert(
      fc.property(changes, fc.nat(4), addition, policy, (all, kept, extra, inForce) => {
        const list = all.slice(0, kept).filter((one) => !extra.map(pathOf).includes(pathOf(one)));
        const needsOf = (some: Change[]) => {
          const facts = factsOf(some, inForce);
          const { class: risk, overreach, requirements } = assess(facts.action, facts.contract, facts);
          return { rank: RISK_CLASSES.indexOf(risk), overreach: overreach.map(({ path }) => path.text), requirements };
        };
        const [less, more] = [needsOf(list), needsOf([...list, ...extra])];
        expect(more.rank).toBeGreaterThanOrEqual(less.rank);
        expect(more.overreach).toEqual(expect.arrayContaining(less.overreach));
        for (const { pool, approvals } of less.requirements) {
          const alike = more.requirements.filter((one) => digest(one.pool) === digest(pool));
          expect(Math.max(...alike.map((one) => one.approvals))).toBeGreaterThanOrEqual(approvals);
        }
      }),
      RUNS,
    );
  });

  test("so whoever suffices for the whole suffices for a part", () => {
    fc.assert(
      fc.property(changes, policy, fc.subarray(PEOPLE), (list, inForce, people) => {
        fc.pre(passes(factsOf(list, inForce, people)));
        expect(codes(factsOf(list.slice(1), inForce, people))).toEqual(["authorized"]);
      }),
      { ...RUNS, numRuns: 50 },
    );
  });
});

test.for<[string, (facts: Facts) => Partial<Facts>]>([
  ["digest-mismatch", (facts) => ({ digest: digest([facts.digest]) })],
  ["session-mismatch", () => ({ session: "1/pull/2/1" as SessionId })],
  ["revision-mismatch", ({ revision }) => ({ revision: revision + 1 })],
  ["revision-mismatch", ({ revision }) => ({ revision: revision - 1 })],
  ["approval-expired", ({ contract }) => ({ now: contract.policy.expires.pull_request })],
  ["approval-needed", () => ({ approvals: [] })],
  ["objective-inactive", (facts) => under(facts, [OTHER_AGENT])],
  [
    "no-capability",
    (facts) => withPolicy(facts, "agents: { coder: { users: [1], may: { paths: [nothing] } } }", "agents"),
  ],
  ["obligation-open", (facts) => withPolicy(facts, "obligations: [{ id: tests, check: test }]", "obligations")],
])("breaking one conjunct of a pass refuses with %s alone", ([code, breakOne]) => {
  fc.assert(
    fc.property(passing, (facts) => {
      expect(codes(facts)).toEqual(["authorized"]);
      expect(codes({ ...facts, ...breakOne(facts) })).toEqual([code]);
    }),
    { ...RUNS, numRuns: 50 },
  );
});

function withPolicy({ contract }: Facts, text: string, key: keyof Policy): Partial<Facts> {
  return { contract: { ...contract, policy: { ...contract.policy, [key]: policyOf(text)[key] } } };
}

describe("criteria", () => {
  const source: Criterion = { ...EVERYTHING, paths: ["src/**"], changes: ["add", "modify"] };
  const unattended = policyOf("approvals: { low: 0, moderate: 0, high: 0 }");

  test.for<[string, Change[], string[]]>([
    ["an edit", [modified("src/a.ts")], ["authorized"]],
    ["a move within it", [deleted("src/a.ts", "same"), added("src/b.ts", "same")], ["authorized"]],
    ["a move out of it", [deleted("src/a.ts", "same"), added("lib/a.ts", "same")], ["approval-needed"]],
    ["another letter case", [modified("SRC/a.ts")], ["approval-needed"]],
    ["a deletion", [deleted("src/a.ts")], ["no-criterion", "approval-needed"]],
    ["an instruction file", [modified("src/AGENTS.md")], ["approval-needed"]],
  ])("with no approvals asked for, a scope and %s", ([, list, expected]) => {
    expect(codes(under(factsOf(list, unattended), [AGENT.id], [source]))).toEqual(expected);
  });

  test("Dependabot's own covers manifests, and still needs an approval", () => {
    const bot = { id: DEPENDABOT, login: "dependabot[bot]", bot: true };
    const of = (path: string): string[] => codes(factsOf([modified(path)], unattended, [], { agents: [bot] }));
    expect(of("go.sum")).toEqual(["approval-needed"]);
    expect(of(".github/workflows/ci.yml")).toEqual(["approval-needed"]);
    expect(of(".github/CODEOWNERS")).toEqual(["no-criterion", "approval-needed"]);
  });
});
