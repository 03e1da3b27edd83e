import { expect } from "vitest";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { PROJECT, story, type World } from "../support/world.ts";

async function enqueue({ reviewer }: World, ...pulls: PullRequest[]): Promise<void> {
  for (const { number } of pulls) await reviewer.send("PUT", `/pulls/${number}/merge-async`, {});
}

async function advanceQueue({ sandbox, name, settle }: World): Promise<number[]> {
  const { merged } = await sandbox.advanceMergeQueue(name, "main");
  await settle();
  return merged;
}

async function approvedStack(world: World, ...layers: Parameters<World["agent"]["propose"]>[1][]) {
  const { agent, reviewer, sandbox, name } = world;
  const lower = await agent.propose("lower", layers[0]);
  const upper = await agent.propose("upper", layers[1], { base: "lower" });
  await sandbox.stack(name, [lower.number, upper.number]);
  await world.settle();
  for (const pull of [lower, upper]) await reviewer.approve(pull);
  return { lower, upper };
}

const SCRIPT = PROJECT["src/app.py"];
const MOVED = ".github/workflows/app.yml";

story.for([
  ["leaves it alone", { "src/upper.ts": "upper" }],
  ["edits it", { [MOVED]: `# Moved.\n${SCRIPT}` }],
] as const)(
  "an edit does not follow a file that a queued stack moves, if the upper layer %s",
  async ([, files], { world }) => {
    const { lower, upper } = await approvedStack(world, { "src/app.py": null, [MOVED]: SCRIPT }, files);
    const edit = await world.agent.propose("edit", { "src/app.py": `${SCRIPT}    leak()\n` });
    await world.reviewer.approve(edit);
    world.sandbox.enableMergeQueue(world.name, "main");

    await enqueue(world, upper, edit);

    expect(await advanceQueue(world)).toEqual([lower.number, upper.number]);
  },
);

story.for([
  ["leaves it alone", { "src/upper.ts": "upper" }],
  ["edits it", { "src/lower.ts": "upper" }],
] as const)(
  "a pull request cannot undo a queued stack's change, if the upper layer %s",
  async ([, files], { world }) => {
    const { agent, clone } = world;
    await world.maintainer.send("PATCH", "", { allow_rebase_merge: false });
    const { lower, upper } = await approvedStack(world, { "src/lower.ts": "lower" }, files);
    const own = { "src/own.ts": "own", ...("src/upper.ts" in files && files) };
    const other = await agent.propose("other", own);
    await world.reviewer.approve(other);
    await agent.setBranch("other", await agent.commit([clone.tip("other"), clone.tip("upper")], {}));
    world.sandbox.enableMergeQueue(world.name, "main");

    await enqueue(world, upper, other);

    expect(await advanceQueue(world)).toEqual([lower.number, upper.number]);
  },
);

story("two queued pull requests may edit different lines of one file", async ({ world }) => {
  const first = await world.agent.propose("first", { "src/app.py": `# App.\n${SCRIPT}` });
  const second = await world.agent.propose("second", { "src/app.py": `${SCRIPT}    stop()\n` });
  for (const pull of [first, second]) await world.reviewer.approve(pull);
  world.sandbox.enableMergeQueue(world.name, "main");

  await enqueue(world, first, second);

  expect(await advanceQueue(world)).toEqual([first.number, second.number]);
});
