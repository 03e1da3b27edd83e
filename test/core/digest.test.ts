import { expect, test } from "vitest";
import { canonicalJson, digest } from "../../src/core/digest.ts";

test.for<[string, object, RegExp]>([
  ["a lone surrogate in a value", { inputs: ["\uD800"] }, /lone surrogate/],
  ["a lone surrogate in a key", { "\uDC00": 1 }, /lone surrogate/],
  ["an integer past 2^53", { id: 2 ** 53 }, /"id" is too large/],
  ["a negative one", { id: -(2 ** 53) }, /too large/],
  ["NaN", { n: Number.NaN }, /NaN/],
  ["infinity", { n: [Number.POSITIVE_INFINITY] }, /Infinity/],
])("%s is refused", ([, value, message]) => {
  expect(() => digest(value)).toThrow(message);
});

test("the order of keys makes no difference, and Unicode normalization does", () => {
  expect(canonicalJson({ b: [2 ** 53 - 1, 0.5], a: "😀" })).toBe('{"a":"😀","b":[9007199254740991,0.5]}');
  expect(digest({ path: "\u00E9" })).not.toBe(digest({ path: "e\u0301" }));
});
