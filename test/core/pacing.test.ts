import fc from "fast-check";
import { expect, test } from "vitest";
import { type Asking, roomAt, timeFor, type Use, waitsOf } from "../../src/core/pacing.ts";

const ask = (need: Asking["need"], bulk = false): Asking => ({ need, bulk, cost: 1 });

test("work waits for just as many uses to end as it has to", () => {
  const uses: Use[] = [
    { until: 5, all: 90, own: 90 },
    { until: 20, all: 10, own: 0 },
    { until: 30, all: 15, own: 10 },
    { until: 40, all: 50, own: 0 },
  ];
  const rooms = [ask("comment", true), ask("work"), ask("inquiry"), ask("withdrawal")];
  expect(rooms.map((asking) => roomAt(100, uses, asking, 10))).toEqual([40, 30, 20, 10]);
});

test("jobs in bulk are spread over the time that they will take, unless a green is at stake", () => {
  const request = { bulk: true, write: true, content: 0, begun: false, rate: null, pacing: true };
  const minutes = (need: Asking["need"]): number[] =>
    [47, 48, 299, 300, 648].map((jobs) => timeFor(jobs, { ...request, need }) / 60_000);
  expect(minutes("work")).toEqual([0, 1, 6, 6, 13]);
  expect(minutes("withdrawal")).toEqual([0, 0, 0, 0, 0]);
});

test("only what creates content waits for the hour", () => {
  const own = { ownRequests: 0, ownWrites: 0, ownContent: 0 };
  const request = { need: "work", bulk: false, write: true, begun: false, rate: null, pacing: true } as const;
  const waits = (created: number, content: number): boolean =>
    waitsOf({ ...request, content }, [{ at: 0, requests: 900, writes: 900, content: created, ...own }], 120_000).long >
    0;
  expect([waits(0, 1), waits(500, 0), waits(500, 1)]).toEqual([false, false, true]);
});

test("whatever one account asks for short of a withdrawal, another has room for anything", () => {
  const needs = fc.array(fc.constantFrom("comment", "work", "doubt", "inquiry", "stop" as const), {
    minLength: 200,
    maxLength: 300,
  });
  const property = fc.property(fc.integer({ min: 20, max: 200 }), needs, fc.boolean(), (limit, asked, bulk) => {
    const uses: Use[] = [];
    for (const need of asked)
      if (roomAt(limit, uses, ask(need, bulk), 0) === 0) uses.push({ until: 1, all: 1, own: 1 });
    const others = uses.map((use) => ({ ...use, own: 0 }));
    expect(uses.length).toBeGreaterThanOrEqual(Math.floor(limit / 2));
    for (const need of ["work", "doubt", "stop", "withdrawal"] as const)
      expect(roomAt(limit, others, ask(need), 0)).toBe(0);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});
