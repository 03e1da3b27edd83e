import { expect, it } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import { matchPaths } from "../../src/core/policy/glob.ts";
import { parsePolicy, policyJsonSchema } from "../../src/core/policy/parse-policy.ts";
import { DEFAULT_POLICY, POLICY_PATH } from "../../src/core/policy/policy.ts";
import { formatProblems } from "../../src/core/policy/problem.ts";
import { classify, toPath } from "../../src/core/verdict/risk.ts";
import { readPage } from "./read-page.ts";

const page = readPage("policy.md");

it.for(page.fences("yaml"))("has a valid example %#", (text) => {
  expect(parsePolicy(Buffer.from(text))).toEqual({ policy: expect.anything() });
});

it("names every key", () => {
  const names = [];
  JSON.parse(policyJsonSchema(), (key, value) => {
    if (key === "properties") names.push(...Object.keys(value));
    return value;
  });
  expect(names.filter((name) => !new RegExp(`\`${name}[\`:]| ${name}: `).test(page.text))).toEqual([]);
});

it("gives the true class of each example path", () => {
  const after = { mode: "100644", oid: "1".repeat(40) as Oid };
  for (const [risk, , examples] of page.table("Class", "Kind")) {
    for (const path of examples.spans) {
      expect([path, classify([{ path, before: null, after }], DEFAULT_POLICY)[0]?.class]).toEqual([
        path,
        risk.text.toLowerCase(),
      ]);
    }
  }
});

it("says truly what each glob matches", () => {
  for (const [pattern, matched, missed] of page.table("Pattern")) {
    const matches = matchPaths(pattern.spans, "permits");
    expect([...matched.spans, ...missed.spans].filter((path) => matches(toPath(path)))).toEqual(matched.spans);
  }
});

it("shows a mistake as `validate` prints it", () => {
  const parsed = parsePolicy(Buffer.from("approvals:\n  hihg: 2\n"));
  expect(page.fences("text")).toContain("problems" in parsed && `${formatProblems(POLICY_PATH, parsed.problems)}\n`);
});
