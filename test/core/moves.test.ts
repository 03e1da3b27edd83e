import { expect, test } from "vitest";
import { findMoves } from "../../src/changes/find-moves.ts";
import { type ObjectSource, TextSource } from "../../src/changes/object-source.ts";
import { type Likenesses, MAX_NAMESAKES, namesakesAmong, shareMostLines } from "../../src/core/action/moves.ts";
import { type Change, pullRequestAction } from "../../src/core/action/pull-request-action.ts";
import type { Oid } from "../../src/core/ids.ts";
import { NOBODY } from "../../src/core/policy/approver.ts";
import { atOnce } from "../../src/core/steps.ts";
import { type Assessment, assess } from "../../src/core/verdict/assess.ts";
import { added, deleted, policyOf } from "./examples.ts";

const moving = (from: string, to: string): Change[] => [deleted(from, "old"), added(to, "new")];

function assessed(changes: Change[], [from, to]: [string, string], policy = ""): Assessment {
  const contract = { policy: policyOf(policy), objectives: [], amendments: [] };
  return assess({ ...pullRequestAction("main", []), changes }, contract, { ...NOBODY, moves: [{ from, to }] });
}

test.for([
  ["docs/a.md", "manual/a.md", "low"],
  ["src/a.ts", "lib/a.ts", "moderate"],
  ["migrations/1.sql", "old/1.sql", "high"],
  [".github/workflows/ci.yml", "old/ci.yml", "critical"],
  ["docs/a.md", ".claude/a.md", "critical"],
  ["infra/a.md", "docs/a.md", "critical"],
] as const)("a file that is edited on its way from %s to %s is %s on both sides", ([from, to, risk]) => {
  const { items } = assessed(moving(from, to), [from, to], "risk: [{ class: critical, paths: [infra] }]");
  expect(items.map((item) => item.class)).toEqual([risk, risk]);
});

test("it needs an approval where nothing else would", () => {
  const policy = `{ approvals: { low: 0, moderate: 0, high: 0 }, criteria: [{ id: all, paths: ["**"] }] }`;
  const needed = (changes: Change[]): number | undefined =>
    assessed(changes, ["a/x.md", "b/x.md"], policy).requirements[0]?.approvals;
  expect(needed(moving("a/x.md", "b/x.md"))).toBe(1);
  expect(needed([deleted("a/x.md", "same"), added("b/x.md", "same")])).toBe(0);
});

test.for<[string, Change[]]>([
  ["another addition has the name", [...moving("a/x.ts", "b/x.ts"), added("c/x.ts", "third")]],
  ["another deletion has the name", [...moving("a/x.ts", "b/x.ts"), deleted("c/x.ts", "third")]],
  ["the mode differs", [deleted("a/x.ts", "old"), added("b/x.ts", "new", "100755")]],
  ["the name differs", moving("a/x.ts", "b/X.ts")],
])("it stays a deletion if %s, whatever the facts say", ([, changes]) => {
  expect(atOnce(namesakesAmong(changes))).toEqual([]);
  expect(assessed(changes, ["a/x.ts", "b/x.ts"]).class).toBe("high");
});

test.for([
  ["a\nb\nc\n", "  a\r\n\n\nb\nd", true],
  ["a\nb\nc\nd\n", "a\nb\ne\nf\n", false],
  ["a\nb\nc\nd\n", "a\n", false],
  ["a\n", "a\nb\nc\n", false],
  ["}\na\nb\n", "}\n}\n}\n", false],
  ["\n\n\na\n", "\n\n\nb\n", false],
  ["", "\n", false],
] as const)("%j and %j share most of their lines: %s", ([before, after, alike]) => {
  expect(atOnce(shareMostLines(before, after))).toBe(alike);
});

async function search(pairs: number, text: string, known?: Likenesses) {
  const changes = Array.from({ length: pairs }, (_, at) => [deleted(`a/${at}`, `${at}`), added(`b/${at}`, `${at}!`)]);
  const read: Oid[] = [];
  const texts = Object.assign(Object.create(TextSource.prototype), {
    read: async (oid: Oid) => read.push(oid) && Buffer.from(text),
  });
  const found = await findMoves({ texts } as ObjectSource, atOnce(namesakesAmong(changes.flat())), known);
  return { ...found, reads: read.length };
}

test("reading is bounded in pairs, in bytes and in files that are no text", async () => {
  expect((await search(MAX_NAMESAKES + 1, "a")).moves).toHaveLength(MAX_NAMESAKES);
  expect(await search(20, "\0")).toMatchObject({ moves: [], reads: 8 });
  expect(await search(20, "a".repeat(512 * 1024 + 1))).toMatchObject({ moves: [], reads: 8 });

  const large = "a".repeat(512 * 1024);
  const first = await search(20, large);
  expect(first.moves).toHaveLength(8);
  expect(await search(20, large, first.likenesses)).toEqual({ ...first, reads: 0 });
});
