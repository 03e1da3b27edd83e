import { expect } from "vitest";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { cost } from "../support/cost.ts";
import { approvedProposal, EDIT, expectCheck, expectShut, OTHER_EDIT, story, type World } from "../support/world.ts";

const free = (pull: PullRequest) => expectCheck(pull, "success", "not-governed");
const DEPENDENCY = { "src/dep.ts": "1" };

story.for(["merge", "rebase"])(
  "a bot's %s that updated a person's feature does not govern the release",
  async (how, { world }) => {
    const { maintainer, reviewer, agent2, clone } = world;
    await maintainer.setBranch("develop", clone.tip("main"));
    const feature = await reviewer.propose("work", EDIT, { base: "develop" });
    await maintainer.push("develop", { "a.ts": "a" });
    await (how === "merge" ? agent2.updateBranch(feature) : agent2.rebase("work", "develop"));

    await maintainer.merge(feature);

    await free(await maintainer.open("develop"));
  },
);

/** A bot's commit on `develop` ships in a squash merge, and `develop` goes on from where it was. */
async function shipBySquash(world: World) {
  const { maintainer, reviewer, agent2, clone } = world;
  await maintainer.setBranch("develop", clone.tip("main"));
  await agent2.push("develop", DEPENDENCY);
  const shipped = await maintainer.open("develop");
  await reviewer.approve(shipped);
  await maintainer.merge(shipped, "squash");
  await world.wait(2000);
}

story("a bot's commit that shipped in a squash governs no later release", async ({ world }) => {
  const { maintainer, reviewer } = world;
  await shipBySquash(world);

  for (const edit of [EDIT, OTHER_EDIT]) {
    await reviewer.pushMerge("develop", "main");
    await reviewer.push("develop", edit);
    await world.wait(2000);
    const release = await maintainer.open("develop");
    await free(release);
    await reviewer.push("develop", { "src/dep.ts": edit["src/limits.ts"] });
    await free(release);
    await maintainer.merge(release, "squash");
  }
});

story("it governs a release that would bring it back after a revert", async ({ world }) => {
  const { maintainer, reviewer } = world;
  await shipBySquash(world);
  await maintainer.push("main", { "src/dep.ts": null });

  await reviewer.pushMerge("develop", "main");

  await expectShut(await maintainer.open("develop"));
});

story("a mark that shipped in a squash does not govern new work on the same branch", async ({ world }) => {
  const { maintainer, reviewer, clone } = world;
  const shipped = await reviewer.propose("work", EDIT, { title: "Fix it\n\nMade-with: Cursor" });
  await maintainer.approve(shipped);
  await maintainer.merge(shipped, "squash");
  await world.wait(2000);

  await reviewer.setBranch("work", await reviewer.commit([clone.tip("main")], OTHER_EDIT));

  await free(await reviewer.open("work"));
});

story("a person's pull request costs few requests", async ({ world }) => {
  const { reviewer, maintainer, agent2, clone } = world;
  await maintainer.push("main", { "a.ts": "a" });
  await reviewer.setBranch("work", await reviewer.commit([clone.tip("main")], EDIT));
  let pull: PullRequest;
  const counts = {
    opening: await cost(world, async () => {
      pull = await reviewer.open("work");
    }),
    push: await cost(world, () => reviewer.push("work", OTHER_EDIT)),
    forcePush: await cost(world, () => reviewer.rebase("work")),
    basePush: await cost(world, () => maintainer.push("main", { "a.ts": "b" })),
    botUpdate: await cost(world, () => agent2.updateBranch(pull)),
    pushAfterThat: await cost(world, () => reviewer.push("work", EDIT)),
  };

  const lengths = Object.fromEntries(Object.entries(counts).map(([step, requests]) => [step, requests.length]));
  expect(lengths, JSON.stringify(counts, null, 1)).toEqual({
    opening: 7,
    push: 5,
    forcePush: 5,
    basePush: 1,
    botUpdate: 9,
    pushAfterThat: 5,
  });
});

story(
  "a green is withdrawn from a head that was merged into another branch than the one it passed for",
  async ({ world }) => {
    const { agent, clone } = world;
    const { pull } = await approvedProposal(world);

    await world.unannounced(async () => {
      await agent.setBranch("scratch", clone.tip("main"));
      await agent.edit(pull, { base: "scratch" });
      await agent.merge(pull);
    });

    expect((await pull.check()).conclusion).not.toBe("success");
  },
);
