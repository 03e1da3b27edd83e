import { PassThrough } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_MESSAGE_BYTES, readLines } from "../../src/mcp/lines.ts";
import { built, MAX_NESTING, outline } from "../../src/mcp/outline.ts";

function attempt(read: () => unknown): unknown {
  try {
    return { value: read() };
  } catch (error) {
    return /twice/.test(error.message) ? "repeated" : "refused";
  }
}

test("an outline takes just what JSON.parse takes, and finds the same members", () => {
  const edit = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", ..."\"\\{}[],: \t\0-+.0eEu1n/é'"));
  const property = fc.property(fc.json({ maxDepth: 4 }), fc.array(edit, { maxLength: 2 }), (json, edits) => {
    const change = (text: string, [at, cut, put]) =>
      text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut);
    const line = Buffer.from(edits.reduce(change, `{"a":${json},"b":[-1.5e+7,"\\u00e9\\n",true]}`));
    const members = () => Object.fromEntries([...outline(line).members].map(([key, one]) => [key, built(one)]));
    const found = attempt(members);
    if (found !== "repeated") expect(found, line.toString()).toEqual(attempt(() => JSON.parse(line.toString())));
  });
  fc.assert(property, { seed: 14, numRuns: 1500 });
});

test("nesting stops at its limit", () => {
  const nested = (depth: number) => Buffer.from('{"a":'.repeat(depth) + 1 + "}".repeat(depth));
  expect(outline(nested(MAX_NESTING)).members.size).toBe(1);
  expect(() => outline(nested(100 * MAX_NESTING))).toThrow("nested more than 1000 deep");
});

test("lines are whole however they are cut, and one that never ends is not passed on", async () => {
  const [input, lines] = [new PassThrough(), []];
  const done = readLines(input, new PassThrough(), "client", (line) => lines.push(line.toString()));
  for (const byte of Buffer.from("é\r\n\ntwo\n")) input.write(Buffer.of(byte));
  input.end("three\nfour\nunfinished");
  await done;
  expect(lines).toEqual(["é", "two", "three", "four"]);
});

test("a line past the limit ends the reading with its cause", async () => {
  const [input, chunk] = [new PassThrough(), Buffer.alloc(MAX_MESSAGE_BYTES / 64)];
  const done = readLines(input, new PassThrough(), "client", () => expect.unreachable());
  for (let count = 0; count <= 64; count++) input.write(chunk);
  await expect(done).rejects.toThrow("The client sent a message of more than 64 MiB.");
});
