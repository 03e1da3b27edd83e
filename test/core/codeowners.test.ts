import { expect, test } from "vitest";
import { parseCodeowners } from "../../src/core/codeowners.ts";
import { TooLarge } from "../../src/core/too-large.ts";

test.for<[string, string[], string[]]>([
  ["*", ["a", ".env", "a/b/c"], []],
  ["*.ts", ["a.ts", "src/.hidden.ts"], ["a.tsx", "a.TS"]],
  ["/var/cache/", ["var/cache/a", "var/cache/a/b"], ["var/cache", "x/var/cache/a"]],
  ["guides/*", ["guides/a.md"], ["guides/a/b.md", "x/guides/a.md"]],
  ["/*", ["a"], ["a/b"]],
  ["tools/", ["tools/a", "x/y/tools/a/b"], ["tools", "mytools/a"]],
  ["**/cache", ["cache/a", "x/y/cache/a", "x/cache"], ["caches/a"]],
  ["src/api", ["src/api", "src/api/a/b"], ["x/src/api/a", "src/apis"]],
  ["src/**/a.ts", ["src/a.ts", "src/x/y/a.ts"], ["a.ts"]],
  ["src/**", ["src/a", "src/a/b"], ["src"]],
  ["v?.txt", ["v1.txt"], ["v10.txt"]],
  ["my\\ notes/", ["my notes/a"], ["my/a"]],
  ["*.{js,ts}", ["a.{js,ts}"], ["a.js"]],
  ["/app/(shop)/\\[id\\]/", ["app/(shop)/[id]/a"], ["app/shop/i/a"]],
  ["/c++/", ["c++/a"], ["cc/a"]],
  ["/!urgent/", ["!urgent/a"], ["urgent/a"]],
  ["./src/", [], ["src/a"]],
])("%s owns %j and not %j", ([pattern, owned, others]) => {
  const ownersOf = parseCodeowners(`${pattern} @one`);
  expect([...owned, ...others].filter((path) => ownersOf(path).length > 0)).toEqual(owned);
});

test("the last line that matches wins, even with no owners", () => {
  const ownersOf = parseCodeowners("* @all\n/lib/ @one\n/lib/ @Two\t@acme/Core dev@example.com # why\n/lib/free\n");
  expect(["a", "lib/a", "lib/free/a"].map(ownersOf)).toEqual([["@all"], ["@two", "@acme/core", "dev@example.com"], []]);
});

test.for(["!a.c @two", "a.[ch] @two", "\\#a.c @two", "a.c two", "a.c @two, @three", "# a.c @two", "[Section] @two"])(
  "the line %j is skipped",
  (line) => {
    expect(["a.c", "#a.c"].map(parseCodeowners(`* @one\n${line}\n`))).toEqual([["@one"], ["@one"]]);
  },
);

test("a BOM, CRLF and indentation change nothing", () => {
  expect(["a", "b"].map(parseCodeowners("\uFEFFa @one\r\n\r\n  b   @two  \r\n"))).toEqual([["@one"], ["@two"]]);
});

test("a pattern that is too slow to match shuts the gate instead of losing its owners", () => {
  expect(() => parseCodeowners("*a*a*a*a*b @one")).toThrow(TooLarge);
});
