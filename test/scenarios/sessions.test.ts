import { expect } from "vitest";
import {
  approvedProposal,
  approveLine,
  EDIT,
  expectCheck,
  expectRefused,
  expectShut,
  OTHER_EDIT,
  POLICY,
  story,
} from "../support/world.ts";

story("approved, closed, pushed to and reopened is a new session", async ({ world }) => {
  const { agent, reviewer } = world;
  const { pull, approved } = await approvedProposal(world);

  await agent.close(pull);
  await agent.push("work", OTHER_EDIT);
  await agent.reopen(pull);

  const check = await expectShut(pull);
  expect(check.digest).not.toBe(approved.digest);
  expect(check.revision).toBeGreaterThan(approved.revision);
  await reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

story("closing withdraws the green, and reopening with the same bytes does not restore it", async ({ world }) => {
  const { pull, approval, approved } = await approvedProposal(world);

  await world.agent.close(pull);
  await expectShut(pull);
  await world.agent.reopen(pull);

  const check = await expectCheck(pull, "failure", "session-mismatch");
  expect(check.digest).toBe(approved.digest);
  await expectRefused(pull, await world.reviewer.comment(pull, approval.body), approveLine(check));
  await expectShut(pull);
});

story("a close and a reopening that are announced late and in reverse still end the session", async ({ world }) => {
  const { pull } = await approvedProposal(world);

  await world.unannounced(
    async () => {
      await world.agent.close(pull);
      await world.agent.reopen(pull);
    },
    (held) => held.toReversed(),
  );

  await expectCheck(pull, "failure", "session-mismatch");
});

story("approved against a scratch branch and retargeted, the required check is never green", async ({ world }) => {
  const { agent, reviewer, clone } = world;
  await agent.setBranch("scratch", clone.tip("main"));
  const pull = await agent.propose("work", EDIT, { base: "scratch" });
  await reviewer.approve(pull, "countersign/other-base");
  const approved = await pull.check("countersign/other-base");
  expect(approved.conclusion).toBe("success");

  await world.unannounced(async () => {
    await agent.edit(pull, { base: "main" });
    await expect(agent.merge(pull)).rejects.toThrow("405");
  });

  expect((await expectCheck(pull, "failure", "digest-mismatch")).digest).not.toBe(approved.digest);
  const history = await pull.checksOn(clone.tip("work"));
  expect(history.filter(({ conclusion }) => conclusion === "success" || conclusion === "neutral")).toEqual([]);
});

story("retargeting away from main takes the required green with it", async ({ world }) => {
  const { agent, clone } = world;
  const { pull } = await approvedProposal(world);
  await agent.setBranch("scratch", clone.tip("main"));

  await agent.edit(pull, { base: "scratch" });

  await expectShut(pull);
  expect(await pull.check("countersign/other-base")).toMatchObject({ conclusion: "failure" });
});

story("an approval for one protected branch does not follow a retarget to another", async ({ world }) => {
  const { maintainer, agent } = world;
  await maintainer.setBranch("release/1", await maintainer.push("main", { [POLICY]: "branches: [main, release/*]\n" }));
  const { pull } = await approvedProposal(world);

  await agent.edit(pull, { base: "release/1" });

  await expectCheck(pull, "failure", "digest-mismatch");
});

story("the same bytes in a second pull request are not approved", async ({ world }) => {
  const { pull: first, approved } = await approvedProposal(world);

  const second = await world.agent.propose("again", EDIT);

  expect((await expectCheck(second, "action_required", "approval-needed")).digest).toBe(approved.digest);
  await expectCheck(first, "success", "authorized");
});

story("the same commit in a second pull request is not approved once the first is closed", async ({ world }) => {
  const { pull: first } = await approvedProposal(world);
  await world.agent.close(first);

  const second = await world.unannounced(async () => {
    const opened = await world.agent.open("work");
    await expect(world.agent.merge(opened)).rejects.toThrow("405");
    return opened;
  });

  await expectCheck(second, "action_required", "approval-needed");
});

story("another agent that takes over starts a new session, even with the same bytes", async ({ world }) => {
  const { pull, approved } = await approvedProposal(world);

  await world.agent2.rebase("work");

  expect((await expectCheck(pull, "failure", "session-mismatch")).digest).toBe(approved.digest);
});

story("a person's second pull request from an unapproved agent's head cannot merge", async ({ world }) => {
  const { agent, reviewer, reviewer2, clone } = world;
  // The commit bears no agent's mark, so only the shared head connects the two.
  await agent.setBranch("work", await reviewer2.commit([clone.tip("main")], EDIT));
  const agents = await agent.open("work");

  await reviewer.setBranch("copy", clone.tip("work"));
  const persons = await reviewer.open("copy");

  await expectCheck(persons, "failure", "shared-head");
  await expect(reviewer.merge(persons)).rejects.toThrow("405");
  await expect(agent.merge(agents)).rejects.toThrow("405");

  await reviewer.close(persons);
  expect((await expectCheck(agents, "action_required", "approval-needed")).reasons).not.toContain("shared-head");
});

story("a denial outlasts a closing that came before the App had read the pull request", async ({ world }) => {
  const { agent, reviewer, reviewer2 } = world;
  const pull = await world.unannounced(async () => {
    const opened = await agent.propose("work", EDIT);
    await agent.deleteComment(await reviewer.comment(opened, "/deny"));
    await agent.close(opened);
    return opened;
  });

  await agent.reopen(pull);
  await reviewer2.approve(pull);

  await expectCheck(pull, "failure", "denied");
});
