import { expect, it } from "vitest";
import { OUTCOMES } from "../../src/core/verdict/verdict.ts";
import { readPage } from "./read-page.ts";

it("lists every reason code once, with its conclusion", () => {
  const listed = readPage("reasons.md")
    .table("Code")
    .map(([code, conclusion]) => [...code.spans, ...conclusion.spans]);
  expect(listed.sort()).toEqual(Object.entries(OUTCOMES).sort());
});
