import { expect, test } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import { abridge, anyGoverns, commitTracer, limitsOf, type Trace } from "../../src/core/provenance/governance.ts";
import { policyOf } from "./examples.ts";

const POLICY = policyOf("agents: { helper: { users: [7], may: { paths: [docs] } } }");
const commit = "1".repeat(40) as Oid;

const naming = (ids: number[]) => ({
  id: commit,
  signatures: [],
  message: `Fix\n\n${ids.map((id) => `Co-authored-by: A <${id}+a@users.noreply.github.com>\n`).join("")}`,
});

test("commits that name over 3,000 accounts are governed, and an agent among the rest brings its limits", () => {
  const tracesOf = commitTracer(POLICY);
  const crowd = (at: number): Trace[] =>
    tracesOf(naming(Array.from({ length: 200 }, (_, one) => 9e8 + 200 * at + one)));
  const within = Array.from({ length: 15 }, (_, at) => crowd(at)).flat();
  expect([within.length, anyGoverns(within, POLICY)]).toEqual([3000, false]);
  const past = crowd(15);
  expect([past, anyGoverns(past, POLICY)]).toEqual([[{ kind: "commit", commit, mark: "unknown" }], true]);
  expect(limitsOf(tracesOf(naming([8, 7])), POLICY)).toEqual(["helper"]);
});

test("only the accounts that commits name are abridged", () => {
  const [first, second] = commitTracer(POLICY)(naming([8, 9])) as [Trace, Trace];
  const push: Trace = { kind: "push", agent: { id: 10, login: "a[bot]", bot: true } };
  expect(abridge([first, second, push], 2, POLICY)).toEqual([first, second, push]);
  expect(abridge([first, second, push], 1, POLICY)).toEqual([first, { kind: "commit", commit, mark: "unknown" }, push]);
});
