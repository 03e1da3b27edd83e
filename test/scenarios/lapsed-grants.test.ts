import { acceptedObjective, EDIT, expectCheck, POLICY, story } from "../support/world.ts";

story("an /allow stands in for an approval only while its giver may approve", async ({ world }) => {
  const { maintainer, agent, reviewer } = world;
  await maintainer.push("main", { [POLICY]: "approvals: { moderate: 0 }\n" });
  const pull = await agent.propose("work", EDIT);
  await reviewer.comment(pull, "/allow src");
  await expectCheck(pull, "success", "authorized");

  await maintainer.send("DELETE", "/collaborators/reviewer");
  await expectCheck(pull, "action_required", "approval-needed");
  await maintainer.send("PUT", "/collaborators/reviewer", { permission: "push" });
  await expectCheck(pull, "success", "authorized");

  await maintainer.send("DELETE", "/collaborators/reviewer");
  await world.reviewer2.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

story("so does an objective, only while whoever accepted it may approve", async ({ world }) => {
  const { maintainer, agent, reviewer } = world;
  await maintainer.push("main", { [POLICY]: "approvals: { moderate: 0 }\n" });
  const { issue, body } = await acceptedObjective({ ...world, maintainer: reviewer }, "- [ ] Tidy `src/`");
  const pull = await agent.propose("work", EDIT, { body });
  await expectCheck(pull, "success", "authorized");

  await maintainer.send("DELETE", "/collaborators/reviewer");
  await expectCheck(pull, "action_required", "approval-needed");
  const later = await agent.propose("later", { "src/later.ts": "x" }, { body });
  await expectCheck(later, "action_required", "approval-needed");

  await maintainer.editIssue(issue, { title: "A task, taken over" });
  await maintainer.accept(issue);
  await expectCheck(later, "success", "authorized");
});

story.for([
  ["reviewer", "/revoke"],
  ["maintainer", "/revoke @reviewer"],
] as const)("an /allow that %s has revoked does not stand in under a later policy", async ([who, line], { world }) => {
  const pull = await world.agent.propose("work", EDIT);
  await world.reviewer.comment(pull, "/allow src");
  await world[who].comment(pull, line);

  await world.maintainer.push("main", { [POLICY]: "approvals: { moderate: 0 }\n" });

  await expectCheck(pull, "action_required", "approval-needed");
});
