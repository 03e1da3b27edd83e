import { expect, test } from "vitest";
import { DEFAULT_POLICY } from "../../src/core/policy/policy.ts";
import type { Comment } from "../../src/core/thread/command.ts";
import type { CommentResult } from "../../src/core/thread/result.ts";
import { explainReason } from "../../src/markdown/render-reason.ts";
import { renderResponse } from "../../src/markdown/render-reply.ts";

test.for([
  ["changed files", "Split"],
  ["code owners", "Split"],
  ["comparisons of a changed path with a line of CODEOWNERS", "Split"],
  ["lines in CODEOWNERS", "Mend that file"],
  ["characters in line 3 of CODEOWNERS", "Mend that file"],
  ["comments", "open another"],
  ["reviews", "open another"],
  ["commits", "Squash"],
  ["characters in commit messages", "Squash"],
  ["comparisons of one long path with the contract's patterns", "Shorten"],
] as const)("the way out of too many %s is: %s", ([of, wayOut]) => {
  expect(explainReason({ code: "too-large", limit: 1, of })).toContain(wayOut);
});

test.for([
  ["too-many-patterns", "1000 patterns"],
  ["too-many-proposals", "50 proposals"],
] as const)("the refusal %s names its limit", ([cause, limit]) => {
  const comment = { by: { id: 1, login: "reviewer", bot: false } } as Comment;
  const refused = [{ command: { name: "allow", patterns: ["a"] }, refusal: { cause } }];
  const result = { refused, replies: [] } as unknown as CommentResult;

  expect(renderResponse(comment, result, DEFAULT_POLICY, new Map(), () => [])).toContain(limit);
});
