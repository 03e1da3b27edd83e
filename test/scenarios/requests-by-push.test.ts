// Pushes other than the plain one of requests.test.ts. Beyond these, a pass makes more requests for:
// - a small commit that changes a mode or a submodule, or adds a link or an executable file: one, to list its folders;
// - paths that no hint names: one for each level of folders, and for each 300 folders or 20,000 entries;
// - a push whose webhook this process did not get, as on another replica: one;
// - a base other than the default branch: one to ask whether it is in a stack, and three or more if it is;
// - each further 100 commits, reviews or new comments, and each grant that 100 later ones have buried: one;
// - a branch of several commits, if a push to the base since the merge base was missed or is over 7 days old: one for
//   each 100 commits, and one or more for each level of folders;
// - a rebase by someone other than the agent: the commits that it replaced, to prove that it is an update.

import { expect } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { cost } from "../support/cost.ts";
import { expectCheck, story, type World } from "../support/world.ts";

const LONG = "src/deep/down/long.ts";
const lines = (edits: Record<number, string>) =>
  Array.from({ length: 40 }, (_, at) => `${edits[at] ?? `line ${at}`}\n`).join("");

async function commits({ agent }: World, start: Oid, ...each: Record<string, string>[]) {
  let tip = start;
  for (const files of each) tip = await agent.commit([tip], files);
  return tip;
}

const WORK = [{ [LONG]: lines({ 1: "one" }) }, { [LONG]: lines({ 1: "one", 2: "two" }), "lib/a/b.ts": "b" }];

const moveBase = ({ maintainer, clone }: World) => maintainer.push("main", { "docs/notes/a.md": clone.tip("main") });

/** Only the new merge base tells which texts to show, so they take a request of their own. */
const SAME_FILE = "an update from a base that edited the same file";
/** Finding the merge base takes a request. */
const OLDER_BASE = "a merge of a base that has moved on since";

/** Each prepares, and gives the push to count. With it comes whether an approval outlives that push. */
const PUSHES: Record<string, [boolean, (world: World, pull: PullRequest) => Promise<() => Promise<unknown>>]> = {
  "one commit": [false, async (world) => () => world.agent.push("work", { "lib/a/b.ts": "c" })],
  "five commits": [
    false,
    async (world) => {
      const each = [1, 2, 3, 4, 5].map((at) => ({ [`lib/${at % 3}/x/y/z.ts`]: `${at}`, "lib/a/b.ts": `${at}` }));
      const tip = await commits(world, world.clone.tip("work"), ...each);
      return () => world.agent.setBranch("work", tip);
    },
  ],
  "a rebase of both commits": [
    true,
    async (world) => {
      const tip = await commits(world, await moveBase(world), ...WORK);
      return () => world.agent.setBranch("work", tip);
    },
  ],
  "a third update from the base": [
    true,
    async (world, pull) => {
      for (let round = 0; round < 2; round++) {
        await moveBase(world);
        await world.reviewer.updateBranch(pull);
      }
      await moveBase(world);
      return () => world.reviewer.updateBranch(pull);
    },
  ],
  [SAME_FILE]: [
    false,
    async (world, pull) => {
      await world.maintainer.push("main", { [LONG]: lines({ 30: "thirty" }) });
      return () => world.reviewer.updateBranch(pull);
    },
  ],
  [OLDER_BASE]: [
    true,
    async (world) => {
      const { agent, clone } = world;
      const merged = await moveBase(world);
      const merge = await agent.commit([clone.tip("work"), merged], await clone.edits(clone.tip("work"), merged));
      await moveBase(world);
      return () => agent.setBranch("work", merge);
    },
  ],
  "a commit on a branch with merges, after the base moved": [
    false,
    async (world, pull) => {
      await moveBase(world);
      await world.reviewer.updateBranch(pull);
      await moveBase(world);
      return () => world.agent.push("work", { "lib/a/b.ts": "c" });
    },
  ],
};

story.for(Object.keys(PUSHES))(
  "%s costs few requests where an approval was lost before, and the approval after it 4",
  async (name, { world }) => {
    const { agent, reviewer, maintainer } = world;
    const [keeps, prepare] = PUSHES[name];
    const start = await maintainer.push("main", { [LONG]: lines({}) });
    await agent.setBranch("work", await commits(world, start, WORK[0]));
    const pull = await agent.open("work");
    await reviewer.approve(pull);
    await agent.push("work", WORK[1]);
    await reviewer.approve(pull);

    const push = await cost(world, await prepare(world, pull));

    expect(push.length, push.join("\n")).toBeLessThanOrEqual([SAME_FILE, OLDER_BASE].includes(name) ? 6 : 5);
    await expectCheck(pull, keeps ? "success" : "failure", keeps ? "authorized" : "digest-mismatch");
    if (keeps) return;
    await moveBase(world);
    const approval = await cost(world, () => reviewer.approve(pull));
    expect(approval.length, approval.join("\n")).toBeLessThanOrEqual(4);
    await expectCheck(pull, "success", "authorized");
  },
);
