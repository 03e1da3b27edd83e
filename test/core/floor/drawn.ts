/** Policies over every key, and proposals with people's answers, drawn from few enough values that they often meet. */
import fc from "fast-check";
import { type Action, standInFor } from "../../../src/core/action/action.ts";
import type { Account, Oid } from "../../../src/core/ids.ts";
import type { Rights } from "../../../src/core/policy/approver.ts";
import type { Trace } from "../../../src/core/provenance/governance.ts";
import { RISK_CLASSES } from "../../../src/core/verdict/risk.ts";
import { makeKey } from "../../support/ssh-keys.ts";
import { added, deleted, modified } from "../examples.ts";

const [BUILDER, HELPER] = [1, 2].map((id) => ({ id, login: `bot-${id}[bot]`, bot: true })) as [Account, Account];
export const PEOPLE = [11, 12, 13].map((id) => ({ id, login: `person-${id}`, bot: false })) as [
  Account,
  Account,
  Account,
];
export const RIGHTS: Record<number, Rights> = {
  11: { role: "write", teams: [] },
  12: { role: "write", teams: ["acme/sre"] },
  13: { role: "admin", teams: [] },
};
export const KEYS = [makeKey(), makeKey()].map(({ line }) => line.split(" ", 2).join(" ")) as [string, string];
const HOUR = 3_600_000;

const of = fc.constantFrom;
const some = <T>(...all: T[]): fc.Arbitrary<T[]> => fc.subarray(all, { minLength: 1, maxLength: 2 });
const few = <T>(one: fc.Arbitrary<T>): fc.Arbitrary<T[]> => fc.array(one, { maxLength: 2 });
const byId = <T extends { id: string }>(one: fc.Arbitrary<T>) =>
  fc.uniqueArray(one, { selector: ({ id }) => id, maxLength: 2 });
/** Once in so many times. */
const rarely = <T>(times: number, one: fc.Arbitrary<T>): fc.Arbitrary<T | undefined> =>
  fc.oneof({ weight: times - 1, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: one });
const maybe = <T>(one: fc.Arbitrary<T>) => rarely(2, one);

const id = of("a", "b");
const accounts = some(1, 2, 11, 12);
const globs = fc
  .tuple(some("**", "src", "docs", "infra", "*.json", ".github"), rarely(4, of("!src", "!docs")))
  .map(([list, not]) => (not ? [...list, not] : list));
const workflows = some("deploy.yml", "other.yml");
const commands = some("deploy", "deploy *", "other");
const tools = some("deploy", "*", "other");
const members = {
  permission: rarely(4, of("write", "admin")),
  users: rarely(3, some(11, 12, 13)),
  teams: rarely(5, of(["acme/sre"])),
};
const codeowners = rarely(3, of(true));
const call = { id, commands: maybe(commands), tools, files: maybe(globs) };

export const APPROVERS = {
  ...members,
  codeowners,
  exclude: maybe(fc.subarray(["author", "pushers", "requester"])),
  reviews: maybe(fc.boolean()),
  keys: maybe(fc.dictionary(of("12", "13"), some(...KEYS), { minKeys: 1, maxKeys: 1 })),
  self: maybe(of("never", "signed")),
};

export const MAY = {
  paths: maybe(globs),
  workflows: maybe(workflows),
  commands: maybe(commands),
  tools: maybe(tools),
  uses: rarely(4, fc.nat(2)),
  expires: rarely(6, of("1970-01-01T00:00:00Z", "2100-01-01")),
};

/** Values for every key of the file, but the two that join files. */
export const VALUES = {
  mode: rarely(8, of("enforce", "observe")),
  govern: maybe(of("agents", "everyone")),
  branches: rarely(4, of(["main"], ["release/*"], ["**", "!main"])),
  objective: rarely(6, of("optional", "required")),
  outsiders: maybe(of("govern", "pass")),
  trusted: rarely(3, some(1, 2)),
  agents: maybe(
    fc.dictionary(
      of("builder", "aider", "dependabot"),
      fc.record({ users: accounts, branches: maybe(of(["work/*"])), may: maybe(fc.record(MAY)) }),
      { maxKeys: 2 },
    ),
  ),
  approvers: maybe(fc.record(APPROVERS).map((one) => ({ ...one, self: one.keys && one.self }))),
  approvals: maybe(fc.record({ low: fc.nat(2), moderate: fc.nat(2), high: fc.nat(2), critical: of(1, 2) })),
  expires: maybe(fc.record({ pull_request: of("1h", "2d"), dispatch: of("1h", "2d") })),
  risk: maybe(
    few(
      fc.oneof(
        fc.record({ class: of("low", "moderate"), paths: globs, override: fc.boolean() }),
        fc.record({
          class: of(...RISK_CLASSES),
          paths: globs,
          approvals: maybe(of(1, 2)),
          approvers: maybe(fc.record({ ...members, codeowners })),
        }),
      ),
    ),
  ),
  criteria: maybe(
    byId(
      fc.record({
        id,
        paths: globs,
        workflows: maybe(workflows),
        changes: maybe(of(["add", "modify", "delete"])),
        agents: maybe(accounts),
      }),
    ),
  ),
  calls: maybe(
    byId(
      fc.oneof(
        of({ id: "a", commands: ["deploy"], tools: ["deploy"], repeat: true }),
        fc.record({ ...call, approvals: of(0) }),
        fc.record({ ...call, deny: fc.boolean() }),
        fc.record({ ...call, approvals: of(1, 2), approvers: rarely(3, fc.record(members)), repeat: of(true) }),
      ),
    ),
  ),
  obligations: rarely(4, byId(fc.record({ id, check: of("test", "lint") }))),
  carry_over: maybe(of("never", "clean-merge")),
  labels: maybe(fc.boolean()),
};

export const file = fc.record(VALUES);

/** A repository's file that asks for as little as one can, so that only the floor is in the way. */
export const laxFile = fc.record({
  ...{ outsiders: of("pass"), trusted: of([1, 2]), carry_over: of("clean-merge") },
  approvers: fc.record({
    exclude: of([]),
    reviews: of(true),
    keys: maybe(of({ 12: [KEYS[0]], 13: [KEYS[1]] }, { 12: [KEYS[1]], 13: [KEYS[0]] })),
  }),
  agents: VALUES.agents,
  approvals: of({ low: 0, moderate: 0, high: 0 }),
  expires: of({ pull_request: "9w", dispatch: "9w" }),
  risk: of([{ class: "low", paths: ["**"], override: true }]),
  criteria: of([{ id: "a", paths: ["**"], workflows: ["*"], changes: ["add", "modify", "delete"] }]),
  calls: VALUES.calls,
});

const PATHS = ["docs/a.md", "src/a.ts", "infra/a.tf", "package.json", ".github/workflows/ci.yml"];
const pullRequest = fc
  .uniqueArray(fc.tuple(of(added, modified, modified, deleted), of(...PATHS)), {
    selector: ([, path]) => path,
    minLength: 1,
    maxLength: 2,
  })
  .map(
    (list): Action => ({
      v: 1,
      kind: "pull_request",
      base: "refs/heads/main",
      changes: list.map(([kind, path]) => kind(path)),
    }),
  );

function execution(kind: "workflow_dispatch" | "command" | "tool", name: string, more = {}): Action {
  const { withheld: _, ...action } = standInFor({ kind, name });
  return { ...action, ...more };
}

const answer = fc.record({
  by: of(...PEOPLE),
  age: of(0, 0, 0, 2 * HOUR),
  explicit: of(true, true, true, false),
  review: rarely(5, of(true)),
  key: maybe(of(...KEYS)),
  waives: rarely(6, id),
  allows: maybe(of(true as const)),
  repeats: of(true as const, true as const, undefined),
  /** It was given before a clean update from the base. */
  carried: rarely(4, of(true)),
});

export const proposal = fc.record({
  action: fc.oneof(
    { weight: 3, arbitrary: pullRequest },
    { weight: 1, arbitrary: of(execution("workflow_dispatch", "deploy.yml")) },
    {
      weight: 2,
      arbitrary: of(
        execution("command", "deploy", { session: "s" }),
        execution("tool", "deploy", { session: "s" }),
        execution("tool", "Write", { writes: ["src/a.ts"] }),
      ),
    },
  ),
  base: of("main", "main", "release/1"),
  author: of(BUILDER, BUILDER, HELPER, PEOPLE[0]),
  pushers: fc.subarray([HELPER, PEOPLE[0], PEOPLE[1]], { maxLength: 1 }),
  requesters: fc.subarray([PEOPLE[1]]),
  traces: fc.subarray<Trace>(
    [
      { kind: "branch", branch: "work/1" },
      { kind: "commit", commit: "a".repeat(40) as Oid, mark: "aider" },
      { kind: "outsider", account: null },
    ],
    { maxLength: 1 },
  ),
  answers: fc.uniqueArray(answer, { selector: ({ by, waives }) => `${by.id} ${waives}`, maxLength: 4, size: "max" }),
  /** Whom an accepted objective for everything names. */
  objective: rarely(3, accounts),
  allow: rarely(3, fc.record({ only: maybe(of("floor" as const, "repository" as const)) })),
  passed: fc.subarray(["test", "lint"]),
  used: fc.nat(1),
  /** The one code owner of every file. */
  owner: of(PEOPLE[0], PEOPLE[1]),
});
export type Proposed = typeof proposal extends fc.Arbitrary<infer T> ? T : never;
