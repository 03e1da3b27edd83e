import { expect, test } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import { chainPushes, matchDeliveries, missingPushes, type Push } from "../../src/core/provenance/trail.ts";

const BY = { id: 1, login: "agent[bot]", bot: true };

const oid = (letter: string): Oid => letter.repeat(40) as Oid;
const push = (step: string, at = 0): Push => ({ before: oid(step.charAt(0)), after: oid(step.charAt(1)), by: BY, at });
const steps = (pushes: Push[] | null): string | undefined =>
  pushes?.map(({ before, after }) => before.charAt(0) + after.charAt(0)).join(" ");

test.for([
  ["in any order", "ad", "cd ab bc", "ab bc cd", ""],
  ["away and back", "aa", "ba ab", "ab ba", ""],
  ["with a detour in the same second", "ac", "ac ab ba", "ab ba ac", ""],
  ["through the last head and back to it", "ab", "ab bc cb", "ab bc cb", ""],
  ["past the head that GitHub shows", "ab", "ab bc", "ab", "bc"],
  ["with a gap", "ad", "ab cd", undefined, "ab cd"],
] as const)("pushes %s", ([, ends, given, chain, stray]) => {
  const { before, after } = push(ends);
  const found = chainPushes(
    before,
    after,
    given.split(" ").map((step) => push(step)),
  );
  expect([steps(found.chain), steps(found.stray)]).toEqual([chain, stray]);
});

test("a late delivery is no new push, but the same step made again is", () => {
  const trail = { head: oid("c"), at: 0, undelivered: [push("ab"), { ...push("bc"), by: null }] };
  const { fresh, attributed, undelivered } = matchDeliveries(trail, [push("ab"), push("bc"), push("ab")]);
  expect([steps(fresh), steps(attributed), undelivered]).toEqual(["ab", "bc", []]);
});

test("the activity gives what was missed since the trail ended, including a return to its head", () => {
  const activity = [push("ad", 5), push("ca", 4), push("ac", 3), push("ba", 2), push("ab", 1)];
  const trail = { head: oid("a"), at: 2, undelivered: [] };
  expect(steps(missingPushes(activity, trail, [push("ad", 5)]))).toBe("ac ca");
  expect(missingPushes(activity, { ...trail, head: oid("e") }, [])).toEqual([]);
});
