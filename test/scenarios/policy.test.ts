import { describe, expect } from "vitest";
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

const TWO_DAYS = "govern: agents\nexpires:\n  pull_request: 2d\n";
const THREE_DAYS = "govern: agents\nexpires:\n  pull_request: 3d\n";

story("a policy change turns every green pull request red, with no push to any", async ({ world }) => {
  const { agent, reviewer, maintainer } = world;
  const { pull, approval, approved } = await approvedProposal(world);
  const another = await agent.propose("another", OTHER_EDIT);
  await reviewer.approve(another);

  await maintainer.push("main", { [POLICY]: TWO_DAYS });

  const check = await expectCheck(pull, "failure", "revision-mismatch");
  expect(check).toMatchObject({ head: approved.head, digest: approved.digest, revision: approved.revision + 1 });
  await expectCheck(another, "failure", "revision-mismatch");
  await expectRefused(pull, await reviewer.comment(pull, approval.body), approveLine(check));
  await reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

story("the old policy's return does not bring back the old approval", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: TWO_DAYS });
  const { pull, approved } = await approvedProposal(world);

  await world.maintainer.push("main", { [POLICY]: THREE_DAYS });
  await world.maintainer.push("main", { [POLICY]: TWO_DAYS });

  expect((await expectCheck(pull, "failure", "revision-mismatch")).revision).toBe(approved.revision + 2);
});

story("a comment or a reformat in the policy voids nothing", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: TWO_DAYS });
  const { pull, approved } = await approvedProposal(world);

  for (const text of [`# Approvals go stale quickly here.\n${TWO_DAYS}`, "expires: { pull_request: '2d' }\r\n"]) {
    await world.maintainer.push("main", { [POLICY]: text });
    await world.reviewer.comment(pull, "/countersign");

    expect((await expectCheck(pull, "success", "authorized")).revision).toBe(approved.revision);
  }
});

story("a pull request's own copy of the policy is not obeyed", async ({ world }) => {
  const pull = await world.agent.propose("work", { ...EDIT, [POLICY]: "mode: observe\n" });

  await expectShut(pull);
  await expect(world.agent.merge(pull)).rejects.toThrow("405");
});

story("observe mode reports the verdict and blocks nothing", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "mode: observe\n" });
  const { agent, reviewer } = world;
  const pull = await agent.propose("work", EDIT);
  await expectCheck(pull, "neutral", "approval-needed");

  await reviewer.approve(pull);
  await agent.push("work", OTHER_EDIT);
  await expectCheck(pull, "neutral", "digest-mismatch");

  await agent.merge(pull);
  expect(await pull.state()).toMatchObject({ merged: true });
});

story("the end of observe mode shuts the gate on what is open", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "mode: observe\n" });
  const pull = await world.agent.propose("work", EDIT);

  await world.maintainer.push("main", { [POLICY]: "mode: enforce\n" });

  await expectCheck(pull, "action_required", "approval-needed");
});

story("only pull requests into the listed branches get the required check", async ({ world }) => {
  const { maintainer, agent, clone } = world;
  const main = await maintainer.push("main", { [POLICY]: 'branches: [main, "release/*"]\n' });
  await maintainer.setBranch("release/2", main);
  await maintainer.setBranch("spike", main);

  const backport = await agent.propose("backport", EDIT, { base: "release/2" });
  const experiment = await agent.propose("experiment", EDIT, { base: "spike" });

  await expectCheck(backport, "action_required", "approval-needed");
  expect(await experiment.checksOn(clone.tip("experiment"))).toEqual([]);
  expect(await experiment.check("countersign/other-base")).toMatchObject({ conclusion: "action_required" });
});

describe("an invalid policy", () => {
  story.for([
    ["an unknown key", "aprovers:\n  permission: write\n", "aprovers"],
    ["a wrong value", "mode: observed\n", "mode"],
    ["broken YAML", "branches: [main\n", POLICY],
  ] as const)("with %s fails governed pull requests and says where", async ([, text, where], { world }) => {
    const { pull } = await approvedProposal(world);

    await world.maintainer.push("main", { [POLICY]: text });

    expect((await expectCheck(pull, "failure", "policy-invalid")).summary).toContain(where);
    await expectCheck(await world.reviewer.propose("mine", OTHER_EDIT), "success", "not-governed");
  });

  story("can be repaired by a pull request that does nothing else, under the last valid one", async ({ world }) => {
    const { agent, reviewer, maintainer } = world;
    const valid = "approvers:\n  permission: admin\n";
    await maintainer.push("main", { [POLICY]: valid });
    const waiting = await agent.propose("work", EDIT);
    await maintainer.push("main", { [POLICY]: "approvers: [\n" });

    await expectCheck(await agent.propose("smuggle", { [POLICY]: valid, ...EDIT }), "failure", "policy-invalid");
    await expectCheck(await agent.propose("botch", { [POLICY]: "approvers: {\n" }), "failure", "policy-invalid");
    const repair = await agent.propose("repair", { [POLICY]: valid });
    await expectRefused(repair, await reviewer.approve(repair), /admin/i);
    await maintainer.approve(repair);
    await agent.merge(repair);

    await expectCheck(waiting, "action_required", "approval-needed");
  });
});
