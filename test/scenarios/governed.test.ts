import { describe, expect } from "vitest";
import { EDIT, expectCheck, OTHER_EDIT, POLICY, story } from "../support/world.ts";

const CO_AUTHORED = "Raise the retries\n\nCo-Authored-By: Claude <noreply@anthropic.com>";

story("a person's own pull request passes and merges without a word from the App", async ({ world }) => {
  const pull = await world.reviewer.propose("work", EDIT);
  await world.reviewer2.push("work", OTHER_EDIT, "Pair on it\n\nCo-authored-by: reviewer <reviewer@example.com>");

  await expectCheck(pull, "success", "not-governed");
  expect(await pull.comments()).toEqual([]);
  await world.reviewer.merge(pull);
  expect(await pull.state()).toMatchObject({ merged: true });
});

describe("a pull request is governed", () => {
  story("when a bot opens it from a person's commits", async ({ world }) => {
    await world.reviewer.setBranch("work", await world.reviewer.commit([world.clone.tip("main")], EDIT));

    await expectCheck(await world.agent.open("work"), "action_required", "approval-needed");
  });

  story.for(["codex", "claude", "cursor", "copilot"])("when its branch is under %s/", async (prefix, { world }) => {
    const pull = await world.reviewer.propose(`${prefix}/fix/retries`, EDIT);

    await expectCheck(pull, "action_required", "approval-needed");
  });

  story("when a person pushes an agent's commit", async ({ world }) => {
    await world.reviewer.setBranch("work", await world.agent.commit([world.clone.tip("main")], EDIT));

    await expectCheck(await world.reviewer.open("work"), "action_required", "approval-needed");
  });

  story("when a commit names an agent as co-author, and still after the trailer is dropped", async ({ world }) => {
    const pull = await world.reviewer.propose("work", EDIT);
    await world.reviewer.push("work", OTHER_EDIT, CO_AUTHORED);
    await expectCheck(pull, "action_required", "approval-needed");

    await world.reviewer.rebase("work", "main", "Raise the retries");

    await expectCheck(pull, "action_required", "approval-needed");
  });

  story("when the policy lists its author or its branch as an agent's", async ({ world }) => {
    const policy = "agents:\n  robot:\n    users: [reviewer2]\n    branches: [robot/**]\n";
    await world.maintainer.push("main", { [POLICY]: policy });

    await expectCheck(await world.reviewer2.propose("work", EDIT), "action_required", "approval-needed");
    await expectCheck(await world.reviewer.propose("robot/work", EDIT), "action_required", "approval-needed");
    await expectCheck(await world.reviewer.propose("mine", EDIT), "success", "not-governed");
  });

  story("when the policy comes to govern everyone", async ({ world }) => {
    const pull = await world.reviewer.propose("work", EDIT);
    await expectCheck(pull, "success", "not-governed");

    await world.maintainer.push("main", { [POLICY]: "govern: everyone\n" });

    await expectCheck(pull, "action_required", "approval-needed");
    await world.reviewer2.approve(pull);
    await expectCheck(pull, "success", "authorized");
  });

  story("when an agent pushed the branch before a person opened it", async ({ world }) => {
    await world.agent.setBranch("work", await world.reviewer.commit([world.clone.tip("main")], EDIT));

    await expectCheck(await world.reviewer.open("work"), "action_required", "approval-needed");
  });
});

story("once an agent has pushed to a person's pull request, it is governed for good", async ({ world }) => {
  const { agent, reviewer, clone } = world;
  const pull = await reviewer.propose("work", EDIT);
  const own = clone.tip("work");
  await expectCheck(pull, "success", "not-governed");

  await agent.setBranch("work", await reviewer.commit([own], OTHER_EDIT));
  await expectCheck(pull, "action_required", "approval-needed");

  await reviewer.setBranch("work", own);
  await expectCheck(pull, "action_required", "approval-needed");

  await reviewer.close(pull);
  await reviewer.reopen(pull);
  await expectCheck(pull, "action_required", "approval-needed");
});

story.for([
  ["agent", "action_required", "approval-needed"],
  ["reviewer2", "success", "not-governed"],
] as const)("a lost webhook does not hide that the %s pushed", async ([pusher, conclusion, reason], { world }) => {
  const { reviewer, clone } = world;
  const pull = await reviewer.propose("work", EDIT);
  const inPersonsName = await reviewer.commit([clone.tip("work")], OTHER_EDIT);
  await world.unannounced(
    () => world[pusher].setBranch("work", inPersonsName),
    () => [],
  );

  await reviewer.push("work", { "src/more.ts": "export {};\n" });

  await expectCheck(pull, conclusion, reason);
});
