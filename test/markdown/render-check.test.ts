import { expect, test } from "vitest";
import { checkAt, decided } from "../../src/core/verdict/check-at.ts";
import { readReport } from "../../src/core/verdict/report.ts";
import { renderCheck } from "../../src/markdown/render-check.ts";

test.for([1, 2])("a summary that GitHub would refuse is cut, and keeps its report (%i at the commit)", (sharers) => {
  const lines = ["/approve 3fa9c1d27be04a51@2"];
  const text = { title: "Denied", summary: "語\n".repeat(20_000) };
  const standing = { verdict: decided([{ code: "denied" }], "enforce"), lines, text };
  const check = checkAt(Array.from({ length: sharers }, (_, at) => ({ number: at + 1, live: true, standing })));

  const { summary } = renderCheck(check as NonNullable<typeof check>);

  expect(Buffer.byteLength(summary)).toBeLessThanOrEqual(65_535);
  expect(summary).toContain("The rest is left out.");
  expect(readReport(summary)?.lines).toEqual(lines);
});
