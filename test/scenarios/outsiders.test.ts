import { expect } from "vitest";
import { forkOf } from "../support/forks.ts";
import {
  acceptedObjective,
  EDIT,
  expectCheck,
  expectShut,
  OTHER_EDIT,
  POLICY,
  story,
  type World,
} from "../support/world.ts";

async function outsidersPull(world: World, files = EDIT) {
  const fork = await forkOf(world, world.outsider);
  await fork.outsider.setBranch("patch", await fork.outsider.commit([fork.clone.tip("main")], files));
  return world.outsider.open("outsider:patch");
}

/** A reader opens the head of the branch `work` from their fork. */
async function twinOf(world: World, branch: string, base = "main") {
  const fork = await forkOf(world, world.outsider);
  await fork.outsider.setBranch(branch, fork.clone.tip("work"));
  return world.outsider.open(`outsider:${branch}`, { base });
}

story("a reader's pull request is governed, so an agent cannot merge it unapproved", async ({ world }) => {
  const pull = await outsidersPull(world, { [POLICY]: "mode: observe\n" });

  expect((await expectShut(pull)).summary).toContain("who has no write permission");
  await expect(world.agent.merge(pull)).rejects.toThrow();
  await world.reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

story("`outsiders: pass` lets it by, one that is open already too, until the line goes", async ({ world }) => {
  const pull = await outsidersPull(world);

  await world.maintainer.push("main", { [POLICY]: "outsiders: pass\n" });
  await expectCheck(pull, "success", "not-governed");

  await world.maintainer.push("main", { [POLICY]: null });
  await world.reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

story("a writer's pull request is governed once a reader pushes to its fork", async ({ world }) => {
  const fork = await forkOf(world, world.reviewer);
  await fork.reviewer.send("PUT", "/collaborators/outsider", {});
  await fork.reviewer.setBranch("fix", await fork.reviewer.commit([fork.clone.tip("main")], EDIT));
  const pull = await world.reviewer.open("reviewer:fix");
  await expectCheck(pull, "success", "not-governed");

  await fork.outsider.push("fix", OTHER_EDIT);

  await expectShut(pull);
});

story.for(["copy", "claude/x"])(
  "a reader's %s of an earlier pull request's head does not hold it back",
  async (branch, { world }) => {
    const pull = await world.reviewer.propose("work", EDIT);

    const twin = await twinOf(world, branch);

    await expectCheck(pull, "success", "not-governed");
    expect(await pull.comments()).toEqual([]);
    await world.reviewer.close(pull);
    await expectShut(twin);
  },
);

story("a reader's copy of a head into another gated branch does not get by on its green", async ({ world }) => {
  const { maintainer, reviewer } = world;
  await maintainer.setBranch("release", await maintainer.push("main", { [POLICY]: "branches: [main, release]\n" }));
  await reviewer.propose("work", EDIT);

  await expectCheck(await twinOf(world, "copy", "release"), "failure", "shared-head");
});

story("a reader's older pull request that moves to a person's head does not hold it back", async ({ world }) => {
  const pull = await world.reviewer.propose("work", EDIT);
  const fork = await forkOf(world, world.outsider);
  await world.reviewer.close(pull);
  await fork.outsider.setBranch("patch", await fork.outsider.commit([fork.clone.tip("main")], OTHER_EDIT));
  await world.outsider.open("outsider:patch");
  const later = await world.reviewer.open("work");
  await world.wait(2000);

  await fork.outsider.setBranch("patch", fork.clone.tip("work"));

  await expectCheck(later, "success", "not-governed");
});

story.for([
  ["agent2", "action_required"],
  ["maintainer", "success"],
])(
  "after %s has merged a reader's work into another branch, the release gets %s",
  async ([who, conclusion], { world }) => {
    const { maintainer, outsider } = world;
    await maintainer.setBranch("develop", await maintainer.push("main", { [POLICY]: 'trusted: ["agent2[bot]"]' }));
    const fork = await forkOf(world, outsider);
    await fork.outsider.setBranch("patch", await fork.outsider.commit([fork.clone.tip("main")], EDIT));

    await world[who].merge(await outsider.open("outsider:patch", { base: "develop" }));

    expect(await (await maintainer.open("develop")).check()).toMatchObject({ conclusion });
  },
);

story(
  "where an objective is required, an outsider's change passes by the way that its check prints",
  async ({ world }) => {
    const { agent, maintainer, reviewer } = world;
    await maintainer.push("main", { [POLICY]: "objective: required\n" });
    const { body } = await acceptedObjective(world, "- [ ] Update `src/limits.ts`");
    await maintainer.setBranch("work", await maintainer.commit([world.clone.tip("main")], EDIT));
    const pull = await twinOf(world, "patch");
    expect((await expectCheck(pull, "failure", "objective-inactive")).summary).toContain(
      "have an agent open its commits",
    );

    await maintainer.close(pull);
    const adopted = await agent.open("work", { body });
    await reviewer.approve(adopted);

    await expectCheck(adopted, "success", "authorized");
  },
);
