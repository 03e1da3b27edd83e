import { expect } from "vitest";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { cost } from "../support/cost.ts";
import { lines } from "../support/lines.ts";
import { pushCommits } from "../support/push-commits.ts";
import { approveLine, expectCheck, story, type World } from "../support/world.ts";

const LOCK = "src/versions.txt";
const FIRST = { [LOCK]: lines() };
const OTHER = { [LOCK]: lines({ 15: "bumped" }) };

/** Two commits that cancel out in the file. A rebase lands something else once the base has the first one's edit. */
async function thereAndBack({ agent, clone }: World, branch: string): Promise<PullRequest> {
  await pushCommits(agent, branch, clone.tip("main"), { ...OTHER, [`src/${branch}.ts`]: branch }, FIRST);
  return agent.open(branch);
}

story(
  "an edit on the base reads only the green one again, and a waiting one's line gives no green",
  async ({ world }) => {
    const { maintainer, reviewer } = world;
    await maintainer.push("main", FIRST);
    const [waiting, denied] = [await thereAndBack(world, "waiting"), await thereAndBack(world, "denied")];
    await reviewer.comment(denied, "/deny not now");
    const harmless = await cost(world, () => maintainer.push("main", { [LOCK]: lines({ 2: "elsewhere" }) }));
    expect(harmless.length).toBeLessThanOrEqual(2);
    await maintainer.push("main", FIRST);
    const green = await thereAndBack(world, "green");
    await reviewer.approve(green);
    await expectCheck(green, "success", "authorized");

    await maintainer.push("main", OTHER);

    await expectCheck(green, "failure", "rebase-needed");
    const shown = await expectCheck(waiting, "action_required", "approval-needed");
    const approval = await reviewer.comment(waiting, approveLine(shown));
    await expectCheck(waiting, "failure", "rebase-needed");
    const reply = expect.stringMatching(/your approval is recorded, and is not enough yet.*rebase-needed/s);
    expect((await waiting.answerTo(approval)).replies).toEqual([reply]);
    expect(await green.replies()).toEqual([]);
  },
);

story("a push to the base clears a red that only the base had caused", async ({ world }) => {
  const { maintainer, reviewer } = world;
  await maintainer.push("main", FIRST);
  const [approved, waiting] = [await thereAndBack(world, "approved"), await thereAndBack(world, "waiting")];
  await reviewer.approve(approved);
  await maintainer.push("main", OTHER);
  await reviewer.comment(waiting, "/countersign");
  await expectCheck(approved, "failure", "rebase-needed");
  await expectCheck(waiting, "failure", "rebase-needed");

  await maintainer.push("main", { [LOCK]: lines({ 2: "elsewhere" }) });

  await expectCheck(approved, "success", "authorized");
  await reviewer.approve(waiting);
  await expectCheck(waiting, "success", "authorized");
});

story("a file that is moved from under more than ten that wait is news for their next passes", async ({ world }) => {
  const { agent, maintainer, reviewer } = world;
  const pulls: PullRequest[] = [];
  for (let at = 0; at < 11; at++) pulls.push(await agent.propose(`work-${at}`, { "src/limits.ts": `${at}` }));

  const requests = await cost(world, () => maintainer.push("main", { "src/limits.ts": null, "lib/limits.ts": "" }));

  expect(requests.length).toBeLessThanOrEqual(4);
  await reviewer.approve(pulls[0] as PullRequest);
  await expectCheck(pulls[0] as PullRequest, "failure", "rebase-needed");
  await world.recover();
  await expectCheck(pulls[1] as PullRequest, "failure", "rebase-needed");
});
