import { expect } from "vitest";
import { DEPLOY, GATED, newestCheck, setStage } from "../support/executions.ts";
import { POLICY, story } from "../support/world.ts";

const OWNERS = ".github/CODEOWNERS";
const OWNED = { [DEPLOY]: GATED, [OWNERS]: "/.github/workflows/ @reviewer2\n" };
const RULE = "risk:\n  - { class: critical, paths: [.github/workflows], approvers: { codeowners: true } }\n";

story("a rule that asks for a workflow's code owners holds for dispatching it", async ({ world }) => {
  const issue = await setStage(world, { ...OWNED, [POLICY]: RULE });
  await world.agent.comment(issue, "/dispatch deploy.yml target=prod");

  await world.reviewer.comment(issue, (await newestCheck(world)).lines);

  expect(await world.actions.runs()).toEqual([]);
  const { summary, lines } = await newestCheck(world);
  expect(summary).toContain(`1 approval from \`reviewer2\`, for the code owners of \`${DEPLOY}\``);
  await world.reviewer2.comment(issue, lines);
  expect(await world.actions.runs()).toHaveLength(1);
});

story("a workflow's code owners are the default branch's, whichever ref is dispatched", async ({ world }) => {
  const { agent, clone } = world;
  const issue = await setStage(world, { ...OWNED, [POLICY]: RULE });
  const tip = await agent.setBranch("work", await agent.commit([clone.tip("main")], { [OWNERS]: "* @reviewer\n" }));

  await agent.comment(issue, "/dispatch deploy.yml ref=work target=prod");

  expect((await issue.checksOn(tip, "countersign/dispatch")).at(-1)?.summary).toContain("from `reviewer2`");
});

story("the code owners of changed files have no say in a dispatch, which changes none", async ({ world }) => {
  const issue = await setStage(world, { ...OWNED, [POLICY]: "approvers: { codeowners: true }\n" });
  await world.agent.comment(issue, "/dispatch deploy.yml target=prod");

  await world.reviewer.comment(issue, (await newestCheck(world)).lines);

  expect(await world.actions.runs()).toHaveLength(1);
});
