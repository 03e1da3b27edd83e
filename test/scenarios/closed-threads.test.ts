import { expect } from "vitest";
import { newestCheck, setStage } from "../support/executions.ts";
import { story } from "../support/world.ts";

const STAGING = "/dispatch deploy.yml target=staging";

story.for(["/deny", "/deny DIGEST"])(
  "%s holds a dispatch though the agent closes the thread before the App reads it",
  async (line, { world }) => {
    const { agent, reviewer, reviewer2 } = world;
    const issue = await setStage(world);
    await agent.comment(issue, STAGING);
    const { digest } = await newestCheck(world);
    await world.unannounced(async () => {
      await reviewer2.comment(issue, line.replace("DIGEST", digest));
      await agent.editIssue(issue, { state: "closed" });
    });

    await agent.editIssue(issue, { state: "open" });
    await agent.comment(issue, STAGING);
    await reviewer.comment(issue, `/allow deploy.yml\n/approve ${digest}@${(await newestCheck(world)).revision}`);

    expect(await world.actions.runs()).toEqual([]);
    await reviewer2.comment(issue, "/revoke");
    expect(await world.actions.runs()).toHaveLength(1);
  },
);
