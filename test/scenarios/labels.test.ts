import { expect } from "vitest";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { cost } from "../support/cost.ts";
import { approvedProposal, EDIT, expectCheck, OTHER_EDIT, POLICY, story, type World } from "../support/world.ts";

const ON = { [POLICY]: "labels: true\n" };
const [WAITING, CHANGED] = ["countersign:waiting", "countersign:changed"];

async function labelsOf({ maintainer }: World, { number }: PullRequest): Promise<string[]> {
  return (await maintainer.send<{ name: string }[]>("GET", `/issues/${number}/labels`)).map(({ name }) => name);
}

const labelling = async (world: World, step: () => Promise<unknown>): Promise<string[]> =>
  (await cost(world, step))
    .filter((request) => request.includes("/labels"))
    .map((request) => request.split(" ")[0] as string);

story("a label follows what a pull request waits for, and costs nothing while it stays", async ({ world }) => {
  const { agent, maintainer, reviewer } = world;
  await maintainer.push("main", ON);
  const pull = await agent.propose("work", EDIT);
  await maintainer.send("POST", `/issues/${pull.number}/labels`, ["bug"]);
  expect(await labelsOf(world, pull)).toEqual([WAITING, "bug"]);
  expect(await labelling(world, () => agent.push("work", OTHER_EDIT))).toEqual([]);

  expect(await labelling(world, () => reviewer.approve(pull))).toEqual(["GET", "DELETE"]);
  expect(await labelsOf(world, pull)).toEqual(["bug"]);
  await agent.push("work", EDIT);
  expect(await labelsOf(world, pull)).toEqual(["bug", CHANGED]);
  await reviewer.comment(pull, "/deny no");
  expect(await labelsOf(world, pull)).toEqual(["bug"]);
  await reviewer.comment(pull, "/revoke");
  expect(await labelsOf(world, pull)).toHaveLength(2);
  await agent.close(pull);
  expect(await labelsOf(world, pull)).toEqual(["bug"]);
});

story("taking the label off passes nothing, and a refresh puts it back", async ({ world }) => {
  await world.maintainer.push("main", ON);
  const pull = await world.agent.propose("work", EDIT);
  await world.agent.send("PUT", `/issues/${pull.number}/labels`, [CHANGED.toUpperCase()]);
  await world.reviewer.comment(pull, "/countersign");

  await expectCheck(pull, "action_required", "approval-needed");
  expect(await labelsOf(world, pull)).toEqual([WAITING]);
});

story("turning labels on and off voids no approval, and without them none is asked for", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  const waiting = await world.agent.propose("other", OTHER_EDIT);
  expect(
    world.sandbox.requests.filter(({ path }) => path.includes(`/${world.name}/`) && path.includes("/labels")),
  ).toEqual([]);

  for (const [policy, labels] of [
    [ON, [WAITING]],
    [{ [POLICY]: "labels: false\n" }, []],
  ] as const) {
    await world.maintainer.push("main", policy);
    await expectCheck(pull, "success", "authorized");
    expect([await labelsOf(world, pull), await labelsOf(world, waiting)]).toEqual([[], labels]);
  }
});

story("a label that GitHub refuses holds up no check, and is tried again", async ({ world }) => {
  await world.maintainer.push("main", ON);
  const repair = world.fail(({ path }) => path.includes("/labels"), { status: 500 });
  const { pull } = await approvedProposal(world);
  await world.agent.push("work", OTHER_EDIT);
  await expectCheck(pull, "failure", "digest-mismatch");

  repair();
  await world.wait(600_000);
  expect(await labelsOf(world, pull)).toEqual([CHANGED]);
});

story("nothing waits where the policy only observes", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "labels: true\nmode: observe\n" });

  expect(await labelsOf(world, await world.agent.propose("work", EDIT))).toEqual([]);
});
