import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { globProblem, matchGlobs, matchPaths } from "../../src/core/policy/glob.ts";
import { atOnce } from "../../src/core/steps.ts";
import { allowPatterns } from "../../src/core/verdict/allow-patterns.ts";
import { toPath } from "../../src/core/verdict/risk.ts";

const SEEDED = { seed: 1, numRuns: 500 };

it.for<[pattern: string, matches: string[], misses: string[]]>([
  ["*.ts", ["a.ts", ".ts", ".a.ts", "a\nb.ts", "a b.ts"], ["src/a.ts", "a.tsx", "a.ts\n", "A.TS"]],
  ["a?b", ["a.b", "a\nb", "aéb"], ["ab", "a/b"]],
  ["**", ["a", ".git/x", "a\n/b"], []],
  ["**/a", ["a", "x/y/a", "a/a"], ["xa", "a/x"]],
  ["a/**", ["a/b", "a/b/.c"], ["a", "ab/c"]],
  ["a/**/b", ["a/b", "a/x/y/b", "a/b/b"], ["a/xb", "a/b/c"]],
  ["**/a/**/b/**", ["a/b/c", "x/a/a/y/b/b"], ["b/a/c", "a/b"]],
  ["a**b", ["ab", "axxb"], ["a/b"]],
  ["*a*b*c", ["abc", "aabbcc", "cbabc"], ["acb", "abcx"]],
  ["/a/", ["a/b"], ["x/a/b"]],
  ["./a", ["a"], ["x/a"]],
  ["app/[id]/*", ["app/[id]/page.ts", "app/i/page.ts"], ["app/id/page.ts"]],
  ["[id].*", ["[id].ts"], ["id.ts"]],
  ["\\[id\\]", ["[id]"], ["i"]],
  ["[[...slug]]/*", ["[[...slug]]/page.ts"], ["slug/page.ts"]],
  ["v[0-9][!a]", ["v1b"], ["v1a", "vxb"]],
  ["[[:digit:]*]", ["1", "*"], ["a"]],
  ["(group)/*", ["(group)/a"], ["group/a"]],
  ["+(a|b)*", ["+(a|b)"], ["a", "ab"]],
  ["c++/*.c++", ["c++/a.c++"], ["c/a.c", "cc/a.cc"]],
  ["$a^.*", ["$a^.ts"], ["a.ts"]],
  ["*.{ts,js}", ["a.ts", "a.js"], ["a.{ts,js}"]],
  ["{src/**,{a,b}.md}", ["src/x/y", "b.md"], ["c.md"]],
  ["{a}", ["{a}"], ["a"]],
  ["\\{a,b\\}", ["{a,b}"], ["a"]],
  ["it's ({a,b})", ["it's (a)"], ["its (a)"]],
  ["a\u00A0{b,c}", ["a\u00A0b"], ["ab"]],
  ["a\\*", ["a*"], ["ab"]],
  ["a\\d*", ["ad"], ["a1"]],
  ["a\\\\*", ["a\\b"], ["a*"]],
])("%j", ([pattern, matches, misses]) => {
  expect(globProblem(pattern)).toBeNull();
  expect([...matches, ...misses].filter(matchGlobs([pattern]))).toEqual(matches);
});

it("takes away with !, whatever the order", () => {
  expect(["src/a", "src/b/c", "d"].filter(matchGlobs(["!src/b/**", "src/**"]))).toEqual(["src/a"]);
});

it("gives up on a name that is built to make it backtrack", () => {
  expect(matchGlobs(["*a*a*b"])("a".repeat(100_000))).toBe(false);
  expect(matchGlobs([`${"**/a/".repeat(50)}b`])(`${"a/".repeat(2000)}c`)).toBe(false);
});

it.for([
  ["", "is empty"],
  ["!/", "is empty"],
  ["a".repeat(513), "longer"],
  ["*a*a*a*", "stars"],
  ["\\\\*a\\\\*a\\\\*a\\\\*b", "stars"],
  ["{*a*,b}{*c*d*,e}", "stars"],
  ["{1..9}", "range"],
  ["{a,b}{a,b}{a,b}{a,b}", "braces"],
  ["{a,b,c,d,e}".repeat(3), "alternatives"],
] as const)("refuses pattern %#", ([pattern, problem]) => {
  expect(globProblem(pattern)).toContain(problem);
});

describe("paths", () => {
  const matching = (patterns: string[], effect: "permits" | "restricts", paths: string[]) =>
    paths.filter((path) => matchPaths(patterns, effect)(toPath(path)));

  it("lets a plain name stand for its folder", () => {
    expect(matching(["src", "docs/*"], "permits", ["src/a/b", "srcs", "docs/a", "docs/a/b"])).toEqual([
      "src/a/b",
      "docs/a",
    ]);
  });

  it("never lets spelling work for a proposal", () => {
    const spellings = ["infra/a", "INFRA/a", "infra./a", "inf\u200Bra/a", "infra\\a"];
    expect(matching(["infra/**"], "restricts", spellings)).toEqual(spellings);
    expect(matching(["infra/**"], "permits", spellings)).toEqual(["infra/a"]);
    expect(matching(["**", "!infra/**"], "permits", spellings)).toEqual([]);
    expect(matching(["**", "!infra/**"], "restricts", spellings)).toEqual(spellings.slice(1));
  });
});

describe("for any names", () => {
  const odd = fc.constantFrom(..."ab.*?[]{}()!,\\+|^$-@\"'` \n\u00A0é😀");
  const name = fc
    .oneof(fc.string({ unit: odd, minLength: 1 }), fc.string({ unit: "binary", minLength: 1 }))
    .filter((text) => !/\/|\0|^\.\.?$/.test(text));
  const path = fc.array(name, { minLength: 1, maxLength: 20 }).map((names) => names.join("/"));

  it("the patterns of an /allow line are valid and cover their paths", () => {
    const property = fc.property(fc.array(path, { minLength: 1, maxLength: 30, size: "max" }), (paths) => {
      const patterns = atOnce(allowPatterns(paths));
      const matches = matchPaths(patterns, "permits");
      expect(patterns.filter(globProblem)).toEqual([]);
      expect(paths.filter((one) => !matches(toPath(one)))).toEqual([]);
    });
    fc.assert(property, SEEDED);
  });

  it("a name with every character escaped matches itself, also beside braces", () => {
    const property = fc.property(name, (text) => {
      expect(matchGlobs([`${text.replace(/./gs, "\\$&")}{1,2}`])(`${text}2`)).toBe(true);
    });
    fc.assert(property, SEEDED);
  });

  it("a pattern that is not refused can be matched", () => {
    const property = fc.property(fc.string({ unit: odd, maxLength: 16 }), name, (pattern, text) => {
      fc.pre(globProblem(pattern) === null);
      expect(matchPaths([pattern], "restricts")(toPath(text))).toBeTypeOf("boolean");
    });
    fc.assert(property, { ...SEEDED, numRuns: 5000 });
  });
});
