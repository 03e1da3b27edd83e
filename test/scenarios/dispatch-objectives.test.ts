import { expect } from "vitest";
import { newestCheck, setStage } from "../support/executions.ts";
import { acceptedObjective, story } from "../support/world.ts";

const STAGING = "/dispatch deploy.yml target=staging";

story("a person can repeat a dispatch that an agent made under its objective", async ({ world }) => {
  const { agent, maintainer, reviewer } = world;
  await setStage(world);
  const { issue } = await acceptedObjective(world, "- [ ] Run `deploy.yml`");
  await agent.comment(issue, STAGING);
  await reviewer.comment(issue, (await newestCheck(world)).lines);
  expect(await world.actions.runs()).toHaveLength(1);

  await maintainer.comment(issue, STAGING);

  const { reasons, lines } = await newestCheck(world);
  expect(reasons.toSorted()).toEqual(["approval-needed", "no-criterion"]);
  await reviewer.comment(issue, lines);
  expect(await world.actions.runs()).toHaveLength(2);
});
