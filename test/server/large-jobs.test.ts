import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { LargeJobs } from "../../src/server/large-jobs.ts";

function jobsOf(installations: number[], pressing: number[] = []) {
  const large = new LargeJobs();
  const running = new Set<number>();
  const places = installations.map((installation, at) => large.placeFor(installation, pressing.includes(at)));
  const ask = (at: number) => places[at].makeRoom().then(() => running.add(at));
  return { places, ask, running: () => setImmediate().then(() => [...running].sort()) };
}

test("an installation's large jobs run one at a time, and another's do not wait for them", async () => {
  const { places, ask, running } = jobsOf([1, 1, 1, 2]);
  for (const at of [0, 0, 1, 2, 3]) ask(at);
  expect(await running()).toEqual([0, 3]);

  places[0].leave();

  expect(await running()).toEqual([0, 1, 3]);
});

test("jobs that may take a green away go next, in their order", async () => {
  const { places, ask, running } = jobsOf([1, 1, 1, 1], [2, 3]);
  for (const at of [0, 1, 2, 3]) ask(at);
  expect(await running()).toEqual([0]);

  places[0].leave();
  expect(await running()).toEqual([0, 2]);
  places[2].leave();
  expect(await running()).toEqual([0, 2, 3]);
  places[3].leave();
  expect(await running()).toEqual([0, 1, 2, 3]);
});

test("a job that fails while it waits lets nobody past the one that runs", async () => {
  const { places, ask, running } = jobsOf([1, 1, 1]);
  for (const at of [0, 1, 2]) ask(at);

  places[1].leave();
  expect(await running()).toEqual([0]);
  places[0].leave();

  expect(await running()).toContain(2);
});

test("a job that asks after it has ended holds up nobody", async () => {
  const { places, ask, running } = jobsOf([1, 1]);
  places[0].leave();

  for (const at of [0, 1]) ask(at);

  expect(await running()).toContain(1);
});
