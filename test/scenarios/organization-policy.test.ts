import { expect } from "vitest";
import { EDIT, expectCheck, expectRefused, POLICY, story } from "../support/world.ts";

story("the organization's policy holds until the repository has its own", async ({ world }) => {
  const { maintainer, reviewer } = world;
  await world.sandbox.addRepository(".github", { [POLICY]: "approvers: { permission: admin }\n" });
  const organization = await world.castIn("acme/.github");
  const pull = await world.agent.propose("work", EDIT);
  await expectRefused(pull, await reviewer.approve(pull), "admin permission");
  await maintainer.approve(pull);
  await expectCheck(pull, "success", "authorized");

  const change = await organization.maintainer.propose("relax", { [POLICY]: "approvers: { permission: write }\n" });
  expect((await change.check()).summary).toContain("voids 1 approval on");
  await organization.maintainer.merge(change);
  await expectCheck(pull, "failure", "revision-mismatch");

  await organization.maintainer.push("main", { [POLICY]: "aprovers: {}\n" });
  expect((await expectCheck(pull, "failure", "policy-invalid")).summary).toContain("organization's `.github`");

  await maintainer.push("main", { [POLICY]: "expires: { pull_request: 2d }\n" });
  await reviewer.approve(pull);
  await organization.maintainer.push("main", { [POLICY]: "approvals: { moderate: 2 }\n" });
  await expectCheck(pull, "success", "authorized");
});

story("a change to it is not missed by the pass that reopens a pull request", async ({ world }) => {
  const { agent, clone } = world;
  const organization = await world.castIn("acme/.github");
  await organization.maintainer.push("main", { [POLICY]: "mode: observe\n" });
  const pull = await agent.propose("work", EDIT);
  await agent.close(pull);
  // Enough folders to keep the pass busy while the policy changes.
  const bulk = Object.fromEntries(Array.from({ length: 3000 }, (_, at) => [`bulk/${at}/file`, `${at}`]));
  const made = await agent.commit([clone.tip("work")], bulk);
  await agent.setBranch("work", await agent.commit([made], { bulk: null }));
  const enforcing = await organization.maintainer.commit([organization.clone.tip("main")], {
    [POLICY]: "mode: enforce\n",
  });
  let pushed: Promise<void> | undefined;
  world.sandbox.observe((exchange) => {
    if (exchange.kind === "graphql" && JSON.stringify(exchange.body).includes("on Tree"))
      pushed ??= organization.clone.push("maintainer", "main", enforcing);
  });

  await agent.reopen(pull);
  await pushed;
  await world.settle();

  expect(pushed).toBeDefined();
  await expectCheck(pull, "action_required", "approval-needed");
});
