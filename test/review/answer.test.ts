import { expect, test } from "vitest";
import type { Digest } from "../../src/core/ids.ts";
import { isNamedBy } from "../../src/review/answer.ts";

const digest = "0123456789abcdef".repeat(4) as Digest;
const short = digest.slice(0, 16);

test("the first digits name a proposal only while its check prints no more of them", () => {
  const printing = (reference: string) => ({ digest, revision: 1, lines: [`/approve ${reference}@1`] });
  const given = [short, `${short}@1`, `${short}@2`, digest];
  expect(given.map((one) => isNamedBy(one, printing(short)))).toEqual([true, true, false, true]);
  expect(given.map((one) => isNamedBy(one, printing(digest)))).toEqual([false, false, false, true]);
});
