import { expect, test } from "vitest";
import { parsedOnce } from "../../src/core/parsed-once.ts";

const LONG = "a".repeat(2000);

test("a long text is parsed once for each parser and each set of arguments", () => {
  let calls = 0;
  const parse = (text: string, extra: number) => ({ last: text.charCodeAt(2000) + extra, call: ++calls });
  const [one, other] = [parsedOnce(parse), parsedOnce(parse)];

  one(`${LONG}\ud800`, 0).last = 0;

  expect(one(`${LONG}\ud800`, 0)).toEqual({ last: 0xd800, call: 1 });
  expect([one(`${LONG}\ud801`, 0), one(`${LONG}\ud800`, 1), other(`${LONG}\ud800`, 0)]).toEqual([
    { last: 0xd801, call: 2 },
    { last: 0xd801, call: 3 },
    { last: 0xd800, call: 4 },
  ]);
});
