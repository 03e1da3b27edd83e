import { acceptedObjective, EDIT, expectCheck, story } from "../support/world.ts";

story.for(["/complete", "/accept for another agent"])(
  "%s ends an agent's work under an objective, though the agent deletes it before the App reads it",
  async (command, { world }) => {
    const { agent, maintainer, reviewer } = world;
    const { issue, body } = await acceptedObjective(world, "- [ ] Raise the retries in `src/limits.ts`");
    const pull = await agent.propose("work", EDIT, { body });
    await reviewer.approve(pull);
    await expectCheck(pull, "success", "authorized");

    await world.unannounced(async () => {
      const said = command === "/complete" ? maintainer.comment(issue, command) : maintainer.accept(issue, "@copilot");
      await agent.deleteComment(await said);
    });

    await expectCheck(pull, "failure", "objective-inactive");
  },
);
