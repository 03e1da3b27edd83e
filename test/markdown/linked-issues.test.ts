import { expect, test } from "vitest";
import { linkedIssues } from "../../src/markdown/linked-issues.ts";
import { HOSTILE_BODIES } from "./hostile-bodies.ts";

test.for<[string, number[]]>([
  ["Closes #12", [12]],
  ["FIXED: #1, resolves #2 and closes #1.\r\n", [1, 2]],
  ["- **Fixes** [#3](https://example.com)", [3]],
  ["Closes Acme/App#4", [4]],
  ["Closes https://github.com/acme/app/issues/5", [5]],
  ["Closes #6, #7", [6]],
  ["Closes acme/other#8, closes https://github.com/acme/other/issues/9", []],
  ["See #1. It encloses #2 and fixes #3a", []],
  ["<!-- Closes #1 -->\n\n`Closes #2`\n\n```\nCloses #3\n```", []],
  ["This fixes `parse` #4 mentioned", []],
  ["## What it fixes\n\n#5 is related", []],
])("%j links %j", ([body, issues]) => {
  expect(linkedIssues(body, "acme/app")).toEqual(issues);
});

test.for(HOSTILE_BODIES)("a link is found above a body full of %s", ([, filler]) => {
  expect(linkedIssues(`Closes #1\n\n${filler}`, "acme/app")).toEqual([1]);
});
