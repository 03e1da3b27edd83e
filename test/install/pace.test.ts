import { expect, it } from "vitest";
import { GitHubError } from "../../src/core/errors.ts";
import type { Sending } from "../../src/github/errors.ts";
import { Pace } from "../../src/install/pace.ts";

const READ: Sending = { resource: "core", write: false, comment: false, content: 0 };
const WRITE = { ...READ, write: true };
const [MINUTE, HOUR] = [60_000, 3_600_000];

function paced(need: "work" | "stop", pacing = true) {
  let time = 0;
  const waits: number[] = [];
  const sleep = async (milliseconds: number) => {
    time += milliseconds;
  };
  const pace = new Pace(need, { pacing, onWait: (wait) => waits.push(wait), clock: { now: () => time, sleep } });
  const send = async (sending: Sending, count = 1, headers = {}) => {
    const times: number[] = [];
    while (times.length < count) {
      await pace.before(sending);
      times.push(time);
      pace.after(sending, headers);
    }
    return times;
  };
  return { pace, send, waits };
}

const mostWithin = (span: number, times: number[]) =>
  Math.max(...times.map((start) => times.filter((at) => at >= start && at < start + span).length));

it("writes a second apart, and stays under 500 in any hour", async () => {
  const times = await paced("stop").send(WRITE, 600);
  expect([1000, MINUTE, HOUR].map((span) => mostWithin(span, times))).toEqual([1, 60, 400]);
});

it("leaves the running App part of each minute's points", async () => {
  expect(mostWithin(MINUTE, await paced("work").send(READ, 1200))).toBe(540);
});

it("waits for nothing where there are no secondary limits", async () => {
  expect((await paced("stop", false).send(WRITE, 600)).at(-1)).toBe(0);
});

it("leaves the running App the rest of an hour's allowance", async () => {
  const { send, waits } = paced("work", false);
  const left = (remaining: number) => ({
    "x-ratelimit-limit": "5000",
    "x-ratelimit-remaining": String(remaining),
    "x-ratelimit-reset": "1800",
    date: new Date(0).toUTCString(),
  });
  await send(READ, 1, left(2001));
  await send(READ, 1, left(2000));
  expect([await send({ ...READ, resource: "graphql" }), waits]).toEqual([[0], []]);
  expect([await send(READ), waits]).toEqual([[HOUR / 2], [HOUR / 2]]);
});

it("sends nothing more once GitHub has refused five times in a row", async () => {
  const { pace, waits } = paced("stop");
  let sent = 0;
  const refused = async () => {
    await pace.before(READ);
    sent++;
    const error = new GitHubError("GitHub's rate limit is used up", 429, MINUTE);
    pace.refused(READ, error);
    throw error;
  };
  await expect(pace.patiently(refused)).rejects.toThrow("rate limit");
  await expect(pace.patiently(refused)).rejects.toThrow("rate limit");
  expect([sent, waits]).toEqual([5, [MINUTE, MINUTE, MINUTE, MINUTE]]);
});
