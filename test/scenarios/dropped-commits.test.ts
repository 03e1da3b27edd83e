import { expect } from "vitest";
import type { Files } from "../../src/sandbox/script/fast-import-commit.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { cost } from "../support/cost.ts";
import { lines } from "../support/lines.ts";
import { pushCommits } from "../support/push-commits.ts";
import { EDIT, expectCheck, story, type World } from "../support/world.ts";

const FILE = "src/routes.ts";
const OPEN = { [FILE]: lines() };
const GUARDED = { [FILE]: lines({ 15: "requireAdmin();" }) };

const pushToBase = ({ maintainer, clone }: World, ...each: Files[]) =>
  pushCommits(maintainer, "main", clone.tip("main"), ...each);

async function approvedCommits(world: World, base: Files, ...each: Files[]): Promise<PullRequest> {
  await pushCommits(world.agent, "work", await pushToBase(world, base), ...each);
  const pull = await world.agent.open("work");
  await world.reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
  return pull;
}

async function expectDropped(pull: PullRequest, path = FILE): Promise<void> {
  const { summary } = await expectCheck(pull, "failure", "rebase-needed");
  expect(summary).toContain(`may drop that commit, and would then land \`${path}\` differently`);
}

/** Each puts the same commits on the base, and leaves the App with other knowledge of them. */
const ARRIVALS: Record<string, (world: World, ...each: Files[]) => Promise<unknown>> = {
  "in one push": pushToBase,
  "one at a time": async (world, ...each) => {
    for (const files of each) await pushToBase(world, files);
  },
  "with no webhook, until the sweep": async (world, ...each) => {
    await world.unannounced(
      () => pushToBase(world, ...each),
      () => [],
    );
    await world.recover();
  },
  "on a side branch whose merge keeps none of them": async (world, ...each) => {
    const { maintainer, clone } = world;
    const side = await pushCommits(maintainer, "side", clone.tip("main"), ...each);
    await maintainer.setBranch("main", await maintainer.commit([clone.tip("main"), side], {}));
  },
};

story.for(Object.keys(ARRIVALS))(
  "the commit that puts a guard back would be dropped once the base gains its patch %s",
  async (how, { world }) => {
    const pull = await approvedCommits(world, GUARDED, { ...OPEN, ...EDIT }, GUARDED);

    await ARRIVALS[how](world, { ...OPEN, "README.md": "one\n" }, GUARDED);

    await expectDropped(pull);
  },
);

story.for(["a merge from the base", "a squash"])(
  "a commit whose patch the base had and undid would not land, until %s",
  async (way, { world }) => {
    const pull = await approvedCommits(world, OPEN, GUARDED, EDIT);
    await pushToBase(world, GUARDED, OPEN);
    await expectDropped(pull);

    await (way === "a squash" ? world.agent.rebase("work") : world.reviewer.updateBranch(pull));

    await expectCheck(pull, "success", "authorized");
  },
);

story("a patch is the same whatever its white space and line numbers", async ({ world }) => {
  const pull = await approvedCommits(world, OPEN, GUARDED, EDIT);
  const shifted = (text: string) => ({ [FILE]: `one\nmore\n${text}` });

  await pushToBase(world, shifted(lines()), shifted(lines({ 15: "\trequire Admin ( );" })), OPEN);

  await expectDropped(pull);
});

story("and whatever white space its paths have", async ({ world }) => {
  const pull = await approvedCommits(world, OPEN, { "src/guard.ts": "guard\n" }, EDIT);

  await pushToBase(world, { "src/gu ard.ts": "guard\n" });

  await expectCheck(pull, "failure", "rebase-needed");
});

story("a commit that the base has, and keeps, can be dropped with no harm", async ({ world }) => {
  const pull = await approvedCommits(world, OPEN, GUARDED, EDIT);

  await pushToBase(world, GUARDED);
  await expectCheck(pull, "success", "authorized");

  await pushToBase(world, { ...OPEN, "README.md": "undone\n" });
  await expectDropped(pull);
});

story("so can two that cancel out, when the base has had both", async ({ world }) => {
  const pull = await approvedCommits(world, OPEN, GUARDED, OPEN, EDIT);

  await pushToBase(world, GUARDED, OPEN);

  await expectCheck(pull, "success", "authorized");
});

story("nothing is dropped where rebase merges are off", async ({ world }) => {
  await world.maintainer.send("PATCH", "", { allow_rebase_merge: false });
  const pull = await approvedCommits(world, OPEN, GUARDED, EDIT);

  await pushToBase(world, GUARDED, OPEN);
  await world.reviewer.comment(pull, "/countersign");

  await expectCheck(pull, "success", "authorized");
});

story("another edit of the same file on the base drops nothing", async ({ world }) => {
  const pull = await approvedCommits(world, OPEN, GUARDED, EDIT);

  await pushToBase(world, { [FILE]: lines({ 2: "from the base" }) });

  await expectCheck(pull, "success", "authorized");
});

story(
  "several commits cost nothing further when the base moves on by many, even after a restart",
  async ({ world }) => {
    const { agent, reviewer } = world;
    await pushCommits(agent, "work", await pushToBase(world, OPEN), GUARDED, EDIT);
    const pull = await agent.open("work");

    for (const name of ["a", "b"]) {
      const push = await cost(world, () => pushToBase(world, { [`${name}/1`]: "1" }, { [`${name}/2`]: "2" }));
      expect(push, push.join("\n")).toHaveLength(2);
    }
    const approval = await cost(world, () => reviewer.approve(pull));
    expect(approval, approval.join("\n")).toHaveLength(4);

    await world.restartApp();
    await pushToBase(world, { "c/1": "1" });
    const again = await cost(world, () => reviewer.comment(pull, "/countersign"));
    expect(again.filter((request) => request.includes("compare"))).toEqual([]);
    await expectCheck(pull, "success", "authorized");
  },
);

story("a side branch that left the base before this one did is read too", async ({ world }) => {
  const { maintainer, clone } = world;
  const old = await pushToBase(world, OPEN);
  const pull = await approvedCommits(world, { "README.md": "newer\n" }, GUARDED, EDIT);
  const merge = await maintainer.commit([clone.tip("main"), await maintainer.commit([old], GUARDED)], {});

  await world.unannounced(
    () => maintainer.setBranch("main", merge),
    () => [],
  );
  await world.recover();

  await expectDropped(pull);
});

story("over 1,000 commits that the App never heard of are not read, and an update clears it", async ({ world }) => {
  const { maintainer, reviewer, clone } = world;
  const pull = await approvedCommits(world, OPEN, GUARDED, EDIT);
  const empty = { files: {}, message: "Nothing", author: "maintainer" };
  const tip = await clone.commit({ ...empty, parents: [clone.tip("main")] }, Array(1000).fill(empty));

  await world.unannounced(
    () => maintainer.setBranch("main", tip),
    () => [],
  );
  await reviewer.comment(pull, "/countersign");

  expect((await expectCheck(pull, "failure", "rebase-needed")).summary).toContain("too many");
  await reviewer.updateBranch(pull);
  await expectCheck(pull, "success", "authorized");
});
