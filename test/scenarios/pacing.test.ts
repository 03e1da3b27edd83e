import { expect } from "vitest";
import { SECONDARY_LIMITS } from "../../src/sandbox/limits.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { charge } from "../support/spending.ts";
import { approvedProposal, expectCheck, OTHER_EDIT, POLICY, story, type World } from "../support/world.ts";

const MINUTE = 60_000;
const [OPEN, GREEN] = [11, 2];
/** Of the 48 writes a minute that work in bulk may make. */
const ROOM = 6;

const paced = story.extend({ settings: [{ PACING: "on" }, { scope: "file" }] });

/** From now on, the heads at which the App writes a check run, and the requests that GitHub refuses. */
function watch({ sandbox }: World): Record<"written" | "refused", string[]> {
  const [written, refused]: [string[], string[]] = [[], []];
  sandbox.observe((exchange) => {
    if (exchange.kind === "webhook" || !exchange.byApp) return;
    if (exchange.response.status === 403) refused.push(exchange.path);
    else if (exchange.method === "POST" && exchange.path.endsWith("/check-runs"))
      written.push((exchange.body as { head_sha: string }).head_sha);
  });
  return { written, refused };
}

paced("a policy edit keeps under GitHub's secondary limits, greens first", async ({ world }) => {
  const { agent, maintainer, reviewer, sandbox } = world;
  const pulls: PullRequest[] = [];
  for (let at = 0; at < OPEN; at++) pulls.push(await agent.propose(`work-${at}`, { [`src/${at}.ts`]: "a\n" }));
  const greens = pulls.slice(-GREEN);
  for (const pull of greens) await reviewer.approve(pull);
  // Check runs and edits of the last hour hold nothing up. Those of this minute do.
  await charge(world, agent, { requests: 1000, writes: 1000 });
  await world.wait(3 * MINUTE);
  await charge(world, agent, { requests: 48 - ROOM, writes: 48 - ROOM });
  Object.assign(sandbox.limits, SECONDARY_LIMITS, { contentPerMinute: 80 - 48 + ROOM });
  const { written, refused } = watch(world);
  await maintainer.push("main", { [POLICY]: "approvers:\n  permission: maintain\n" });
  await world.restartApp();

  expect(written.length).toBeGreaterThanOrEqual(ROOM);
  expect(written.length).toBeLessThanOrEqual(ROOM + GREEN);
  for (const pull of greens) await expectCheck(pull, "failure", "revision-mismatch");
  // The clock has not moved, and most of the edit's writes are still waiting.
  const ordinary = await world.agent2.propose("ordinary", OTHER_EDIT);
  await maintainer.approve(ordinary);
  await expectCheck(ordinary, "success", "authorized");

  await world.wait(MINUTE + 3000);
  expect(new Set(written).size).toBe(OPEN + 1);
  expect((await pulls[0]?.statusComments())?.[0]?.body).toContain("@2");
  expect(refused).toEqual([]);
});

paced("new comments wait for the hour, and checks do not", async ({ world }) => {
  await world.maintainer.push("main", OTHER_EDIT);
  await world.wait(62 * MINUTE);
  await charge(world, world.agent, { content: 249 });
  const first = await world.agent.propose("first", { "src/first.ts": "a\n" });
  const second = await world.agent.propose("second", { "src/second.ts": "a\n" });
  await expectCheck(second, "action_required", "approval-needed");
  expect([await first.statusComments(), await second.statusComments()]).toMatchObject([[{}], []]);
  await world.wait(62 * MINUTE);
  expect(await second.statusComments()).toHaveLength(1);
});

paced("if GitHub counts check runs towards the hour after all, the App pauses and loses nothing", async ({ world }) => {
  await world.wait(62 * MINUTE);
  expect(world.sandbox.quirks.checkRunsAreContent).toBe(true);
  world.sandbox.limits.contentPerHour = 4;
  const { refused } = watch(world);
  const { pull } = await approvedProposal(world);
  await world.maintainer.comment(pull, "/deny");
  await world.wait(30 * MINUTE);
  expect(refused.filter((path) => path.endsWith("/check-runs"))).toHaveLength(1);

  await world.wait(31 * MINUTE);
  await expectCheck(pull, "failure", "denied");
  expect((await pull.statusComments())[0]?.body).toMatch(/denied/i);
});
