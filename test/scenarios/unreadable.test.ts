import { expect } from "vitest";
import { cost } from "../support/cost.ts";
import { acceptedObjective, approvedProposal, EDIT, expectCheck, POLICY, story } from "../support/world.ts";

story("a push whose tree cannot be read holds up nothing else in the repository", async ({ world }) => {
  const { agent, maintainer, clone } = world;
  const { pull } = await approvedProposal(world);
  await agent.setBranch("scratch", clone.tip("main"));
  await agent.propose("aside", { "src/aside.ts": "aside" }, { base: "scratch" });
  const commit = await agent.commit([clone.tip("scratch")], { "src/odd.ts": "odd", "src/limits.ts": null });
  await agent.setBranch("elsewhere", commit);
  const { tree } = await agent.send<{ tree: { sha: string } }>("GET", `/git/commits/${commit}`);
  world.fail(({ body }) => JSON.stringify(body ?? "").includes(tree.sha), { status: 404 });
  await agent.setBranch("scratch", commit);

  await maintainer.push("main", { [POLICY]: "approvals: { moderate: 2 }\n" });

  await expectCheck(pull, "failure", "revision-mismatch");
});

story(
  "a pull request that cannot be read after a retarget does not keep a green that it inherited",
  async ({ world }) => {
    const { agent, clone } = world;
    await agent.setBranch("scratch", clone.tip("main"));
    const { pull: first } = await approvedProposal(world);
    await agent.merge(first, "squash");
    const second = await agent.open("work", { base: "scratch" });
    const repair = world.fail(({ body }) => JSON.stringify(body ?? "").includes(`"number":${second.number}`), {
      status: 502,
    });

    await agent.edit(second, { base: "main" });

    await expectCheck(second, "failure", "cannot-evaluate");
    repair();
    await world.wait(10_000);
    await expectCheck(second, "action_required", "approval-needed");
  },
);

story("an objective whose comments cannot be read still ends when its issue is closed", async ({ world }) => {
  const { issue, body } = await acceptedObjective(world, "- [ ] Raise the retries in `src/limits.ts`");
  const pull = await world.agent.propose("work", EDIT, { body });
  await world.reviewer.approve(pull);
  world.fail(({ body }) => /issue\(number.*comments\(/.test(JSON.stringify(body ?? "")), { status: 502 });

  const requests = await cost(world, () => world.maintainer.editIssue(issue, { state: "closed" }));

  expect(requests.length, "the two passes do not wake each other for ever").toBeLessThan(30);
  await expectCheck(pull, "failure", "objective-inactive");
});
