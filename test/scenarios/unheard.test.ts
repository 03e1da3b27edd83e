import { expect } from "vitest";
import { newestCheck, setStage } from "../support/executions.ts";
import { eventsOf } from "../support/ledger.ts";
import { acceptedObjective, EDIT, expectCheck, story } from "../support/world.ts";

story.for(["/deny", "/deny DIGEST"])(
  "%s holds a dispatch in the thread of a person's closed pull request",
  async (line, { world }) => {
    const { agent, maintainer, reviewer, reviewer2 } = world;
    await setStage(world);
    const pull = await reviewer2.propose("work", EDIT);
    await agent.close(pull);
    await agent.comment(pull, "/dispatch deploy.yml target=staging");
    const { digest, lines } = await newestCheck(world);

    await reviewer.comment(pull, line.replace("DIGEST", digest));
    await maintainer.comment(pull, lines);

    expect(await world.actions.runs()).toEqual([]);
    await reviewer.comment(pull, "/revoke");
    expect(await world.actions.runs()).toHaveLength(1);
  },
);

story.for(["edited", "renamed", "closed"])(
  "a merge just after its objective was %s is a bypass",
  async (how, { world }) => {
    const { agent, reviewer } = world;
    const { issue, body } = await acceptedObjective(world, "- [ ] Update `src/limits.ts`");
    const pull = await agent.propose("work", EDIT, { body });
    await reviewer.approve(pull);

    await world.unannounced(async () => {
      if (how === "closed") await reviewer.editIssue(issue, { state: "closed" });
      else
        await reviewer.editIssue(issue, how === "edited" ? { body: "- [ ] Update `docs`" } : { title: "Other work" });
      await world.wait(2000);
      await agent.merge(pull);
    });

    expect(await eventsOf(world, "bypassed")).toMatchObject([
      { how: "merge", reasons: expect.arrayContaining(["objective-inactive"]) },
    ]);
  },
);

story("an edit of its objective after the merge is no bypass", async ({ world }) => {
  const { agent, reviewer } = world;
  const { issue, body } = await acceptedObjective(world, "- [ ] Update `src/limits.ts`");
  const pull = await agent.propose("work", EDIT, { body });
  await reviewer.approve(pull);

  await world.unannounced(async () => {
    await agent.merge(pull);
    await world.wait(2000);
    await reviewer.editIssue(issue, { body: "- [x] Update `src/limits.ts`" });
  });

  expect(await eventsOf(world, "merged")).toMatchObject([{ authorized: true }]);
});

story("a merge that closes its objective's issue is no bypass, though the App's clock is behind", async ({ world }) => {
  const { agent, reviewer } = world;
  const { body } = await acceptedObjective(world, "- [ ] Update `src/limits.ts`");
  const pull = await agent.propose("work", EDIT, { body });
  await reviewer.approve(pull);
  await world.wait(10_000);

  await world.unannounced(async () => {
    await agent.merge(pull);
    await world.wait(-3000);
  });

  expect(await eventsOf(world, "merged")).toMatchObject([{ authorized: true }]);
});

story("a denial in a closed pull request that the App never saw open holds it and its dispatch", async ({ world }) => {
  const { agent, reviewer, reviewer2 } = world;
  await setStage(world);
  const pull = await world.unannounced(async () => {
    const opened = await agent.propose("work", EDIT);
    await agent.close(opened);
    await agent.comment(opened, "/dispatch deploy.yml target=staging");
    await reviewer.comment(opened, "/deny");
    return opened;
  });
  await reviewer2.comment(pull, (await newestCheck(world)).lines);

  await agent.reopen(pull);
  await reviewer2.approve(pull);

  expect(await world.actions.runs()).toEqual([]);
  await expectCheck(pull, "failure", "denied");
});

story("a denial that was revoked in a closed pull request does not return with its reopening", async ({ world }) => {
  const { agent, reviewer } = world;
  await setStage(world);
  const pull = await reviewer.propose("work", EDIT);
  await reviewer.close(pull);
  await agent.comment(pull, "/dispatch deploy.yml target=staging");
  await reviewer.comment(pull, "/deny");
  await reviewer.comment(pull, "/revoke");

  await agent.reopen(pull);

  await expectCheck(pull, "action_required", "approval-needed");
});
