import { expect, it } from "vitest";
import { compile, PATH_LISTS } from "../../src/core/policy/built-in-risk.ts";
import { CODING_AGENTS } from "../../src/core/policy/known-agents.ts";
import { agentsOfBranch, agentsOfCommit } from "../../src/core/policy/marks.ts";
import { parsePolicy } from "../../src/core/policy/parse-policy.ts";
import { DEFAULT_POLICY } from "../../src/core/policy/policy.ts";
import { classify } from "../../src/core/verdict/risk.ts";
import { added } from "../core/examples.ts";
import { readPage } from "./read-page.ts";

const page = readPage("built-in.md");

const ofLine = (line: string): string[] => agentsOfCommit({ signatures: [], message: `Subject\n\n${line}` });
const classes = (paths: string[]): string[] =>
  classify(
    paths.map((path) => added(path)),
    DEFAULT_POLICY,
  ).map((one) => one.class.toUpperCase());

it("opens with a marked message, and a valid policy that limits its agent", () => {
  const [message = ""] = page.fences("text");
  expect(agentsOfCommit({ signatures: [], message })).toEqual(["amp"]);
  expect(parsePolicy(Buffer.from(page.fences("yaml").join("")))).toMatchObject({
    policy: { agents: { amp: { may: expect.anything() } } },
  });
});

it("lists every agent with its bots, and a branch for each that has any", () => {
  const rows = page.table("Agent").map(([name, bots, , branches]) => [name.spans, bots.spans, branches.text !== ""]);
  expect(rows).toEqual(
    CODING_AGENTS.map(({ name, pinned, bots, branches }) => [
      [name],
      Object.keys({ ...pinned, ...bots }),
      branches !== undefined,
    ]),
  );
});

it("gives true examples of each agent's marks", () => {
  for (const [name, , marks, branches] of page.table("Agent")) {
    for (const mark of marks.spans) {
      const found = agentsOfCommit({ signatures: [{ name: mark, email: mark }], message: `Subject\n\n${mark}` });
      expect([mark, found]).toEqual([mark, name.spans]);
    }
    for (const branch of branches.spans) expect([branch, agentsOfBranch(branch)]).toEqual([branch, name.spans]);
  }
});

it("says truly what is a mark", () => {
  for (const [, marked, unmarked] of page.table("Part")) {
    expect([...marked.spans, ...unmarked.spans].filter((line) => ofLine(line).length > 0)).toEqual(marked.spans);
  }
});

it("has every list of paths, with its class and examples from it", () => {
  const rows = page.table("List");
  expect(rows.map(([list]) => list.text)).toEqual(Object.keys(PATH_LISTS));
  for (const [index, list] of Object.values(PATH_LISTS).entries()) {
    const [, risk, { spans }] = rows[index];
    expect(spans.filter((path) => !compile([list]).test(path.toLowerCase()))).toEqual([]);
    expect(new Set(classes(spans))).toEqual(new Set([risk.text]));
  }
});

it("gives the true class of paths that only look alike", () => {
  for (const [paths, risk] of page.table("Path")) expect(new Set(classes(paths.spans))).toEqual(new Set([risk.text]));
});
