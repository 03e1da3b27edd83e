import fc from "fast-check";
import { expect, it } from "vitest";
import { parseExactJson } from "../../src/client/parse-exact-json.ts";

it.each([
  ['{"a": 1, "a": 2}', 'key "a" twice'],
  ['[{"b": {"a": 1}, "\\u0062" : 2}]', "twice"],
  ["9007199254740993", "cannot hold"],
  ["[-9007199254740992]", "cannot hold"],
  ["1e400", "cannot hold"],
  ["1e-400", "cannot hold"],
  ["0.12345678901234567890", "cannot hold"],
  ["{a: 1}", "not JSON"],
])("refuses %s", (text, cause) => {
  expect(() => parseExactJson(text)).toThrow(cause);
});

it("refuses deep nesting and a long number in plain words", () => {
  expect(() => parseExactJson(`${"[".repeat(7000)}${"]".repeat(7000)}`)).toThrow("nested more than 31 deep");
  expect(parseExactJson(`${"[".repeat(31)}1${"]".repeat(31)}`)).toHaveLength(1);
  expect(() => parseExactJson(`0.1${"0".repeat(120_000)}1`)).toThrow("cannot hold");
});

it.each(['{"a": {"a": 1}, "b": [{"a": "a"}, {"a": "\\"a\\": 1e999 }"}]}', "[1.50, 1E3, -0, 0.0, 9007199254740991]"])(
  "reads %s",
  (text) => {
    expect(parseExactJson(text)).toEqual(JSON.parse(text));
  },
);

it("reads whatever JSON.stringify writes, short of huge numbers", () => {
  const tame = (_: string, value: unknown) => (typeof value === "number" ? value % 2 ** 53 : value);
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      const text = JSON.stringify(value, tame);
      expect(parseExactJson(text)).toEqual(JSON.parse(text));
    }),
  );
});
