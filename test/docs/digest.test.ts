import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { MAX_CHANGES } from "../../src/core/action/pull-request-action.ts";
import { digest } from "../../src/core/digest.ts";

it("states the true digest of its example, and the true limit", () => {
  const page = readFileSync(new URL("../../docs/digest.md", import.meta.url), "utf8");
  expect(page).toContain(digest(JSON.parse(/```json\n(.*?)```/s.exec(page)?.[1] ?? "")));
  const limits = readFileSync(new URL("../../docs/limits.md", import.meta.url), "utf8");
  expect(limits).toContain(`| Changed files | ${MAX_CHANGES.toLocaleString("en-US")}`);
});
