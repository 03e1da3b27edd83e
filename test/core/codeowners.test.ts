import fc from "fast-check";
import { expect, test } from "vitest";
import { TooLarge } from "../../src/core/errors.ts";
import { matchGlobs } from "../../src/core/policy/glob.ts";
import { linesFor, type OwnersFile, parseOwners } from "../../src/core/policy/owners-file.ts";
import { atOnce } from "../../src/core/steps.ts";

const parseOwnerLines = (bytes: Buffer) => atOnce(parseOwners(bytes));
const lineFor = (file: OwnersFile, path: string) => atOnce(linesFor([path], file))[0];

function parseCodeowners(text: string): (path: string) => string[] {
  const lines = parseOwnerLines(Buffer.from(text));
  return (path) => lineFor(lines, path)?.owners ?? [];
}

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
  ["src/**/", ["src/a/b", "src/a/b/c"], ["src/a"]],
  ["**/", ["a/b", "a/b/c"], ["a"]],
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

test.for<[string, string[], string]>([
  ["!a.c @two", ["a.c"], "!a.c"],
  ["a.[ch] @two", ["a.c", "x/a.h"], "a.[ch]"],
  ["/app/[id]/ @two", ["app/[id]/page.ts"], "/app/[id]/"],
  ["\\#a.c @two", ["#a.c"], "\\#a.c"],
  ["a.c two", ["a.c"], "two"],
  ["a.c @two, @three", ["a.c"], "@two,"],
  ["a.c @two acme/core", ["a.c"], "acme/core"],
  ["/my notes/ @two", ["my notes/a"], "notes/"],
  ['"/my notes/" @two', ["my notes/a"], 'notes/"'],
  ["*.c, *.h @two", ["a.c", "a.h"], "*.h"],
])("the malformed line %j is the one for %j, and gives no owner", ([line, paths, text]) => {
  const lines = parseOwnerLines(Buffer.from(`* @one\n${line}\n/later/ @two\n`));
  for (const path of paths) expect(lineFor(lines, path)).toMatchObject({ number: 2, owners: [], fault: { text } });
  expect(["other.md", "later/a.c"].map((path) => lineFor(lines, path)?.number)).toEqual([1, 3]);
});

test.for(["# a.c @two", "[Section] @two", "!a.c", "a.[ch]", "Do not edit a.c"])("%j takes no owner away", (line) => {
  expect(parseCodeowners(`* @one\n${line}\n`)("a.c")).toEqual(["@one"]);
});

test.for([
  ["in UTF-16", Buffer.from("\uFEFF# Owners\n/café/ @one\n", "utf16le")],
  ["in Latin-1", Buffer.from("/café/ @one\n", "latin1")],
] as const)("a file %s does not leave its paths unowned", ([, bytes]) => {
  expect(lineFor(parseOwnerLines(bytes), "café/a")?.fault).toEqual({ why: "encoding" });
});

test("a malformed line whose pattern is too slow to match may have been for any path", () => {
  expect(lineFor(parseOwnerLines(Buffer.from("*a*a*a*a*b one")), "c")?.fault).toEqual({ why: "owner", text: "one" });
});

test("a BOM, CRLF and indentation change nothing", () => {
  expect(["a", "b"].map(parseCodeowners("\uFEFFa @one\r\n\r\n  b   @two  \r\n"))).toEqual([["@one"], ["@two"]]);
});

test("a pattern that is too slow to match shuts the gate instead of losing its owners", () => {
  expect(() => parseCodeowners("*a*a*a*a*b @one")).toThrow(TooLarge);
});

test.for([
  ["characters in line 1", "[".repeat(120_000)],
  ["50000 lines", "a @b\n".repeat(600_000)],
  ["300000 names", `${"?/".repeat(200)}a @b\n`.repeat(60)],
] as const)("a file past its limit of %s is refused", ([limit, text]) => {
  expect(() => parseCodeowners(text)).toThrow(limit);
});

test("a path is compared only with the lines that could match it", () => {
  const text = Array.from({ length: 3000 }, (_, index) => `/packages/p${index}/src/ @team${index}\n`).join("");
  const file = parseOwnerLines(Buffer.from(text));
  expect(lineFor(file, "packages/p7/src/a.ts")?.owners).toEqual(["@team7"]);
  expect([...file.byName.values()].flat().filter(({ matches }) => matches).length).toBeLessThan(5);
});

test("paths and lines that are slow to compare are refused", () => {
  const file = parseOwnerLines(Buffer.from(`${"a".repeat(500)}* @one\n`.repeat(100)));
  expect(() => lineFor(file, "b".repeat(100_000))).toThrow("comparisons");
});

test("the index finds the line that trying every line finds", () => {
  const text = (units: string[], maxLength: number) =>
    fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength });
  const pattern = text(["a", "b", "/", "/", "*", "**/", "?", "\\", "\\\\{a,b}", "[a]", " ", "!", "."], 5);
  const path = fc.array(fc.constantFrom("a", "b", "ab", "\\a", "[a]", ".", "a b"), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(fc.array(pattern), fc.array(path), (patterns, paths) => {
      const file = parseOwnerLines(Buffer.from(patterns.map((one) => `${one} @one\n`).join("")));
      for (const one of paths.map((names) => names.join("/")))
        expect(lineFor(file, one)).toBe(file.lines.findLast(({ globs }) => matchGlobs(globs)(one)));
    }),
    { seed: 1, numRuns: 500 },
  );
});
