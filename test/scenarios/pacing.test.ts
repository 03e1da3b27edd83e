import { expect } from "vitest";
import { SECONDARY_LIMITS } from "../../src/sandbox/limits.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { expectCheck, OTHER_EDIT, POLICY, story } from "../support/world.ts";

const MINUTE = 60_000;
const [OPEN, GREEN] = [52, 4];

const paced = story.extend({ settings: [{ PACING: "on" }, { scope: "file" }] });

paced("an installation and a policy edit keep under GitHub's secondary limits, greens first", async ({ world }) => {
  const { agent, maintainer, reviewer, sandbox } = world;
  Object.assign(sandbox.limits, SECONDARY_LIMITS);
  const written: string[] = [];
  let refused = 0;
  sandbox.observe((exchange) => {
    if (exchange.kind === "webhook" || !exchange.byApp) return;
    if (exchange.response.status === 403) refused++;
    if (exchange.method === "POST" && exchange.path.endsWith("/check-runs"))
      written.push((exchange.body as { head_sha: string }).head_sha);
  });
  const pulls: PullRequest[] = [];
  sandbox.uninstall(world.repo);
  for (let at = 0; at < OPEN; at++) pulls.push(await agent.propose(`work-${at}`, { [`src/${at}.ts`]: "a\n" }));
  sandbox.install(world.repo);
  await world.settle();
  expect(written).toHaveLength(48);
  for (let minute = 0; minute < 3; minute++) await world.wait(MINUTE + 2000);
  expect(written).toHaveLength(OPEN);

  const greens = pulls.slice(-GREEN);
  for (const pull of greens) await reviewer.approve(pull);
  await world.wait(62 * MINUTE);
  written.length = 0;
  await maintainer.push("main", { [POLICY]: "approvers:\n  permission: maintain\n" });
  await world.restartApp();

  expect(written).toHaveLength(48);
  for (const pull of greens) {
    await expectCheck(pull, "failure", "revision-mismatch");
    expect(written.indexOf((await pull.state()).head.sha)).toBeLessThan(12);
  }
  // The clock has not moved, and most of the edit's writes are still waiting.
  const ordinary = await agent.propose("ordinary", OTHER_EDIT);
  await maintainer.approve(ordinary);
  await expectCheck(ordinary, "success", "authorized");

  for (let minute = 0; minute < 3; minute++) await world.wait(MINUTE + 2000);
  expect(new Set(written).size).toBe(OPEN + 1);
  for (const pull of pulls.slice(0, 3)) expect((await pull.statusComments())[0]?.body).toContain("@2");
  expect(refused).toBe(0);
});
