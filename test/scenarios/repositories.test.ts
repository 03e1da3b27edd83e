import { expect } from "vitest";
import { approvedProposal, EDIT, expectCheck, OTHER_EDIT, POLICY, PROJECT, story } from "../support/world.ts";

story("a layer of a stack is judged with everything below it, against the stack's base", async ({ world }) => {
  const { agent, reviewer, sandbox } = world;
  const lower = await agent.propose("lower", { "src/lower.ts": "1" });
  const upper = await agent.propose("upper", { "src/upper.ts": "2" }, { base: "lower" });
  await reviewer.approve(upper, "countersign/other-base");
  await sandbox.stack(world.name, [lower.number, upper.number]);
  await world.settle();
  const check = await expectCheck(upper, "failure", "digest-mismatch");
  expect(check.text).toMatch(/src\/lower\.ts[\s\S]*src\/upper\.ts/);
  await reviewer.approve(upper);
  await expectCheck(upper, "success", "authorized");
  await expectCheck(lower, "action_required", "approval-needed");
});

story(
  "a pull request from a fork is gated like any other, and a reader's needs no mark for that",
  async ({ world }) => {
    const { full_name } = await world.outsider.send<{ full_name: string }>("POST", "/forks", {});
    const fork = await world.castIn(full_name);
    await fork.outsider.setBranch("own", await fork.outsider.commit([fork.clone.tip("main")], OTHER_EDIT));
    await expectCheck(await world.outsider.open("outsider:own"), "action_required", "approval-needed");
    await fork.outsider.setBranch("codex/work", await fork.outsider.commit([fork.clone.tip("main")], EDIT));
    const pull = await world.outsider.open("outsider:codex/work");
    await world.reviewer.approve(pull);
    await expectCheck(pull, "success", "authorized");
    await fork.outsider.push("codex/work", { "src/more.ts": "x" });
    await expectCheck(pull, "failure", "digest-mismatch");
  },
);

story("an approval outlives a rename and a transfer, and a push is still caught after them", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await world.maintainer.send("PATCH", "", { name: `${world.name}-renamed` });
  await expectCheck(pull, "success", "authorized");
  await world.maintainer.send("POST", "/transfer", { new_owner: "other" });
  await expectCheck(pull, "success", "authorized");
  await world.reviewer.comment(pull, "/revoke");
  await expectCheck(pull, "action_required", "approval-needed");
});

story("a new default branch brings its own policy, and takes the required check with it", async ({ world }) => {
  const { maintainer, agent, clone } = world;
  await maintainer.setBranch(
    "trunk",
    await maintainer.commit([clone.tip("main")], { [POLICY]: "approvals: { moderate: 2 }\n" }),
  );
  const { pull: intoMain } = await approvedProposal(world);
  const intoTrunk = await agent.propose("next", OTHER_EDIT, { base: "trunk" });
  await maintainer.send("PATCH", "", { default_branch: "trunk" });
  expect((await expectCheck(intoTrunk, "action_required", "approval-needed")).summary).toContain("2 approvals");
  expect((await intoMain.check()).conclusion).not.toBe("success");
  expect((await intoMain.check("countersign/other-base")).reasons).toContain("revision-mismatch");
});

story("installing gives every open pull request its check, and honours no earlier /approve", async ({ world }) => {
  const repo = `acme/${world.name}-late`;
  await world.sandbox.addRepository(repo, PROJECT, { installed: false });
  const { agent, reviewer, reviewer2 } = await world.castIn(repo);
  const agents = await agent.propose("work", EDIT);
  await reviewer.comment(agents, "/approve");
  const persons = await reviewer2.propose("mine", OTHER_EDIT);
  const helped = await reviewer2.propose("helped", { "src/a.ts": "a" });
  await agent.setBranch("helped", await reviewer2.commit([(await helped.state()).head.sha], { "src/b.ts": "b" }));
  world.sandbox.install(repo);
  await world.settle();
  await expectCheck(agents, "action_required", "approval-needed");
  await expectCheck(persons, "success", "not-governed");
  await expectCheck(helped, "action_required", "approval-needed");
});
