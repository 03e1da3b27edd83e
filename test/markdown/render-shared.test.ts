import { expect, test } from "vitest";
import { readReport } from "../../src/core/verdict/report.ts";
import { renderSharedCheck } from "../../src/markdown/render-shared.ts";

test.for([1, 2])("a summary that GitHub would refuse is cut, and keeps its report (%i at the commit)", (sharers) => {
  const report = { reasons: ["denied"], lines: ["/approve 3fa9c1d27be04a51@2"] };
  const standing = { conclusion: "failure" as const, title: "Denied", summary: "語\n".repeat(20_000), report };

  const { summary } = renderSharedCheck(Array.from({ length: sharers }, (_, at) => ({ number: at + 1, standing })));

  expect(Buffer.byteLength(summary)).toBeLessThanOrEqual(65_535);
  expect(summary).toContain("The rest is left out.");
  expect(readReport(summary)?.lines).toEqual(report.lines);
});
