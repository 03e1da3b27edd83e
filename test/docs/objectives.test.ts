import { expect, it } from "vitest";
import { draftOf } from "../markdown/drafts.ts";
import { readPage } from "./read-page.ts";

const page = readPage("objectives.md");
const examples = page
  .table("Text")
  .map(([task, ...terms]) => ({ task: task.spans[0], terms: terms.map(({ spans }) => spans) }));

it.for(examples)("derives what the page says from $task", ({ task, terms }) => {
  const { criteria, obligations, idle } = draftOf(`- [ ] ${task}`);
  const paths = (deleting: boolean) =>
    criteria.filter(({ changes }) => changes.includes("delete") === deleting).flatMap((one) => one.paths);

  expect([
    paths(false),
    paths(true),
    criteria.flatMap(({ workflows }) => workflows),
    obligations.map(({ check }) => check),
  ]).toEqual(terms);
  expect(idle.length > 0).toBe(terms.flat().length === 0);
});

it("reads the block, and not the tasks beside it", () => {
  expect(draftOf(`- [ ] Edit \`docs/\`\n\n${page.fences("markdown")[0]}`)).toMatchObject({
    exact: true,
    criteria: [
      { id: "cleanup", paths: ["test/legacy"], changes: ["delete"] },
      { id: "refactor", paths: ["!src/auth/keys", "src/auth"], changes: ["add", "modify"] },
    ],
    obligations: [{ id: "tests", check: "test" }],
  });
});
