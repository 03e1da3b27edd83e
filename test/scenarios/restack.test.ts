import { expect } from "vitest";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { expectCheck, POLICY, story } from "../support/world.ts";

const STACK = 25;
const CHECKS = ["test", ...Array.from({ length: 15 }, (_, shard) => `shard ${shard}`)];

story("the requests for a restack grow with its 25 pull requests, not its 800 check events", async ({ world }) => {
  const { maintainer, agent, reviewer, sandbox, clone } = world;
  const ci = world.user("ci[bot]");
  await maintainer.push("main", { [POLICY]: 'branches: ["**"]\nobligations:\n  - { id: tests, check: test }\n' });
  const stack: PullRequest[] = [];
  for (let level = 0; level < STACK; level++) {
    const files = { [`src/step-${level}.ts`]: `export const step = ${level};\n` };
    const pull = await agent.propose(`step-${level}`, files, { base: stack.at(-1)?.branch });
    await reviewer.approve(pull);
    stack.push(pull);
  }
  await maintainer.push("main", { "README.md": "# The app\n" });
  // A second look that is still due could fall between two pushes, and see a layer on a base that was rewritten.
  await world.wait(60_000);
  const requestsFor = async (steps: () => Promise<void>): Promise<number> => {
    const before = sandbox.requests.length;
    await world.unannounced(steps);
    return sandbox.requests.length - before;
  };

  const restacking = await requestsFor(async () => {
    for (const [level, { branch }] of stack.entries()) {
      const files = { [`src/step-${level}.ts`]: `export const step = ${level};\n` };
      await agent.setBranch(branch, await agent.commit([clone.tip(stack[level - 1]?.branch ?? "main")], files));
    }
  });
  const delivered = sandbox.webhooks.log.length;
  const checking = await requestsFor(async () => {
    for (const { branch } of stack) {
      for (const name of CHECKS) {
        const { id } = await ci.send<{ id: number }>("POST", "/check-runs", { name, head_sha: clone.tip(branch) });
        await ci.send("PATCH", `/check-runs/${id}`, { conclusion: "success" });
      }
    }
  });

  expect(sandbox.webhooks.log.length - delivered).toBeGreaterThanOrEqual(STACK * 32);
  expect(restacking).toBeLessThanOrEqual(STACK * 20);
  expect(checking).toBeLessThanOrEqual(STACK * 20);
  for (const pull of stack) await expectCheck(pull, "success", "authorized");
});
