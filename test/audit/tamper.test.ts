import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { verifyLedger } from "../../src/audit/verify-ledger.ts";
import { canonicalJson } from "../../src/core/digest.ts";
import { UserError } from "../../src/core/errors.ts";
import { FIRST_PREV } from "../../src/core/ledger/ledger-entry.ts";
import { sha256 } from "../../src/core/ledger/signing.ts";
import { entriesIn, verifyText } from "../support/ledger.ts";
import { EXPORT, KEY, OLD_KEY } from "./fixture.ts";
import { Forgery } from "./forge.ts";

const LINES = EXPORT.trimEnd().split("\n");
const BYTES = Buffer.from(EXPORT);
const ENTRIES = entriesIn(EXPORT).length;

const isEntry = (line: string): boolean => line.startsWith('{"entry":');
const anyLine = fc.nat(LINES.length - 1);
const anyEntry = fc.constantFrom(...[...LINES.keys()].filter((index) => isEntry(LINES[index] as string)));
const seqAt = (index: number): number => LINES.slice(0, index).filter(isEntry).length + 1;
const joined = (lines: string[]): string => `${lines.join("\n")}\n`;

function refusal(text: string | Buffer, key = KEY): Promise<string> {
  return verifyText(text, { key }).then(
    () => "accepted",
    (error) => (error instanceof UserError ? error.message : `crashed: ${error}`),
  );
}

/** Makes every number and hash right again, as anyone can. The signatures stay. */
function rechained(lines: string[]): string {
  let [text, seq, prev] = ["", 0, FIRST_PREV];
  for (const line of lines) {
    const { entry, key, signature, trailer } = JSON.parse(line);
    if (entry) {
      const body = canonicalJson({ ...entry, seq: ++seq, prev });
      prev = sha256(body);
      text += `{"entry":${body},"hash":"${prev}","key":${key},"signature":"${signature}"}\n`;
    } else if (trailer) {
      text += `{"trailer":${canonicalJson({ entries: seq, head: prev, lines: sha256(text) })},"signature":"${signature}"}\n`;
    } else text += `${line}\n`;
  }
  return text;
}

const backdated = (index: number): string[] =>
  LINES.with(index, (LINES[index] as string).replace('"at":"2', '"at":"1'));

const swapped = ([a, b]: number[]): string[] =>
  LINES.with(a as number, LINES[b as number] as string).with(b as number, LINES[a as number] as string);

const two = (index: fc.Arbitrary<number>) => fc.uniqueArray(index, { minLength: 2, maxLength: 2 });

const stray = fc.jsonValue({ maxDepth: 1 }).map((value) => {
  const json = JSON.stringify({ value });
  return `{"document":${json},"digest":"${sha256(json)}"}`;
});

const TAMPERINGS: Record<string, fc.Arbitrary<string | Buffer>> = {
  "one byte is changed": fc
    .tuple(fc.nat(BYTES.length - 2), fc.integer({ min: 1, max: 255 }))
    .map(([at, mask]) => Buffer.from(BYTES.with(at, (BYTES[at] as number) ^ mask))),
  "a line is removed": anyLine.map((index) => joined(LINES.toSpliced(index, 1))),
  "a line is inserted": fc
    .tuple(fc.nat(LINES.length), fc.oneof(fc.constantFrom(...LINES), stray))
    .map(([index, line]) => joined(LINES.toSpliced(index, 0, line))),
  "two lines change places": two(anyLine).map((pair) => joined(swapped(pair))),
  "the file is cut at a line": anyLine.map((index) => joined(LINES.slice(0, index))),
  "the file is cut at a byte": fc.nat(BYTES.length - 2).map((length) => BYTES.subarray(0, length)),
  "an entry is edited, and the rest re-chained": anyEntry.map((index) => rechained(backdated(index))),
  "an entry is removed, and the rest re-chained": anyEntry.map((index) => rechained(LINES.toSpliced(index, 1))),
  "an entry is repeated, and the rest re-chained": anyEntry.map((index) =>
    rechained(LINES.toSpliced(index, 0, LINES[index] as string)),
  ),
  "two entries change places, and are re-chained": two(anyEntry).map((pair) => rechained(swapped(pair))),
  "the tail is cut, and the trailer made to fit": anyEntry.map((index) =>
    rechained([...LINES.slice(0, index), LINES.at(-1) as string]),
  ),
};

test.for(Object.entries(TAMPERINGS))("an export is refused if %s", async ([, tampered]) => {
  await fc.assert(
    fc.asyncProperty(tampered, fc.constantFrom(KEY, OLD_KEY), async (text, key) => {
      expect(await refusal(text, key)).toMatch(/^Refused at (entry|line) \d+/);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("the refusal names the first bad entry", async () => {
  await fc.assert(
    fc.asyncProperty(anyEntry, async (index) => {
      const where = `Refused at entry ${seqAt(index)} (line ${index + 1}): `;
      expect(await refusal(joined(backdated(index)))).toBe(
        `${where}its content does not match its hash, so it was changed.`,
      );
      expect(await refusal(rechained(backdated(index)))).toBe(`${where}the App did not sign it.`);
    }),
    { seed: 1, numRuns: 15 },
  );
});

test("re-chaining by itself changes nothing", () => {
  expect(rechained(LINES)).toBe(EXPORT);
});

describe("a ledger that is signed again with another key", () => {
  test("is refused", async () => {
    expect(await refusal(new Forgery().text())).toContain("none of those that signed this export");
  });

  test("is refused if it lists that key as the successor of the App's", async () => {
    const [first = "", ...rest] = new Forgery().text().split("\n");
    const [old, current] = JSON.parse(LINES[0] as string).header.keys;
    const { header, signature } = JSON.parse(first);
    header.keys = [old, { ...header.keys[0], endorsement: current.endorsement }];
    const line = `{"header":${canonicalJson(header)},"signature":"${signature}"}`;

    expect(await refusal([line, ...rest].join("\n"), OLD_KEY)).toContain("is not endorsed by the one before it");
  });
});

test.for([
  ["CRLF", EXPORT.replaceAll("\n", "\r\n")],
  ["CRLF and a byte order mark", `\ufeff${EXPORT.replaceAll("\n", "\r\n")}`],
  ["no last line end", EXPORT.trimEnd()],
  ["an empty line at the end", `${EXPORT}\n`],
])("an export that was saved again with %s verifies, in chunks of any size", async ([, text]) => {
  const bytes = Buffer.from(text as string);
  for (const size of [2, 1000, bytes.length]) {
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.subarray(at * size, (at + 1) * size),
    );
    expect((await verifyLedger(chunks, { key: KEY })).head.seq).toBe(ENTRIES);
  }
});
