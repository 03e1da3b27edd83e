import { expect } from "vitest";
import { DEPLOY, GATED, newestCheck, setStage } from "../support/executions.ts";
import { EDIT, POLICY, story } from "../support/world.ts";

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

story.for(["an issue", "a pull request"])(
  "closing %s ends its dispatch though the agent reopens it before the App looks",
  async (kind, { world }) => {
    const { agent, reviewer, reviewer2 } = world;
    const issue = await setStage(world, { [DEPLOY]: GATED, [POLICY]: "approvals: { critical: 2 }\n" });
    const thread = kind === "an issue" ? issue : await agent.propose("work", EDIT);
    await agent.comment(thread, STAGING);
    await reviewer.comment(thread, (await newestCheck(world)).lines);
    const { lines } = await newestCheck(world);
    await world.unannounced(async () => {
      await reviewer.editIssue(thread, { state: "closed" });
      await agent.editIssue(thread, { state: "open" });
    });

    await reviewer2.comment(thread, lines);

    expect(await world.actions.runs()).toEqual([]);
    await agent.comment(thread, STAGING);
    await reviewer.comment(thread, (await newestCheck(world)).lines);
    await reviewer.editIssue(thread, { title: "Ship it today" });
    await reviewer2.comment(thread, (await newestCheck(world)).lines);
    expect(await world.actions.runs()).toHaveLength(1);
  },
);
