import { expect } from "vitest";
import { approvedProposal, EDIT, expectCheck, PROJECT, story, type World } from "../support/world.ts";

story("when the base takes in part of an approved branch, the rest needs its own approval", async ({ world }) => {
  const { agent, reviewer, maintainer, clone } = world;
  const pull = await agent.propose("work", EDIT);
  const firstCommit = clone.tip("work");
  await agent.push("work", { "src/more.ts": "export {};\n" });
  await reviewer.approve(pull);
  const approved = await expectCheck(pull, "success", "authorized");

  await maintainer.setBranch("main", firstCommit);

  const check = await expectCheck(pull, "failure", "digest-mismatch");
  expect(check.head).toBe(approved.head);
  expect(check.text).toContain("src/more.ts");
  expect(check.text).not.toContain("src/limits.ts");
});

story("a base that moves on without touching the change leaves it green", async ({ world }) => {
  const { pull, approved } = await approvedProposal(world);

  await world.maintainer.push("main", { "src/greet.ts": null, "src/hello.ts": PROJECT["src/greet.ts"] });

  expect((await expectCheck(pull, "success", "authorized")).digest).toBe(approved.digest);
});

async function addFileAndUndoItInMerge({ agent, maintainer }: World): Promise<void> {
  await maintainer.push("main", { "src/unrelated.ts": "export {};\n" });
  const hidden = "src/backdoor.ts";
  await agent.push("work", { [hidden]: "export const open = true;\n" });
  await agent.pushMerge("work", "main", { [hidden]: null });
}

story("a file that only a merge commit removes would land by rebase merge", async ({ world }) => {
  const { pull, approved } = await approvedProposal(world);

  await world.unannounced(() => addFileAndUndoItInMerge(world));

  expect((await expectCheck(pull, "failure", "rebase-needed")).digest).toBe(approved.digest);
  await expect(world.agent.merge(pull, "rebase")).rejects.toThrow("405");
});

story("a history whose merge commit removes a file can be approved where rebase merges are off", async ({ world }) => {
  await world.maintainer.send("PATCH", "", { allow_rebase_merge: false });
  const pull = await world.agent.propose("work", EDIT);
  await addFileAndUndoItInMerge(world);

  await world.reviewer.approve(pull);

  await expectCheck(pull, "success", "authorized");
});

story("the base moves an edited file into the workflows folder", async ({ world }) => {
  const { pull } = await approvedProposal(world);

  await world.maintainer.push("main", {
    "src/limits.ts": null,
    ".github/workflows/limits.yml": PROJECT["src/limits.ts"],
  });

  await expectCheck(pull, "failure", "rebase-needed");
  await expect(world.agent.merge(pull)).rejects.toThrow("405");
});

story("criss-cross merges are refused until the branch is rebased", async ({ world }) => {
  const { agent, reviewer, maintainer, clone } = world;
  const root = clone.tip("main");
  const left = await maintainer.commit([root], { "src/left.ts": "left\n" });
  const right = await agent.commit([root], { "src/right.ts": "right\n" });
  const main = await maintainer.setBranch(
    "main",
    await maintainer.commit([left, right], { "src/right.ts": "right\n" }),
  );
  await agent.setBranch("work", await agent.commit([right, left], { "src/left.ts": "left\n", ...EDIT }));

  const pull = await agent.open("work");
  await expectCheck(pull, "failure", "ambiguous-merge-base");
  await reviewer.comment(pull, "/approve");
  await expectCheck(pull, "failure", "ambiguous-merge-base");

  await agent.setBranch("work", await agent.commit([main], EDIT));
  await reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
});
