import { EDIT, expectCheck, expectShut, OTHER_EDIT, POLICY, story } from "../support/world.ts";

story.for([403, 404])("a %i for who pushed to a branch does not clear an agent's push", async (status, { world }) => {
  const { agent, reviewer, clone } = world;
  await agent.setBranch("work", await reviewer.commit([clone.tip("main")], EDIT));
  const repair = world.fail(({ path }) => path.endsWith("/activity"), { status });

  const pull = await reviewer.open("work");

  await expectCheck(pull, "failure", "cannot-evaluate");
  repair();
  await world.wait(60_000);
  await expectCheck(pull, "action_required", "approval-needed");
});

story("a CODEOWNERS file that GitHub names and then does not give is not an empty one", async ({ world }) => {
  const { agent, maintainer } = world;
  // The process remembers a file by its id, so this one has a text that no other story uses.
  const CODEOWNERS = "# Named, and then not given\n* @reviewer2\n";
  await maintainer.push("main", { [POLICY]: "approvers: { codeowners: true }\n", CODEOWNERS });
  const { id } = await maintainer.send<{ id: number }>("GET", "");
  const repair = world.fail(({ body }) => JSON.stringify(body ?? "").includes("byteSize"), {
    status: 200,
    body: { data: { repository: { databaseId: id, object: null } } },
  });

  const pull = await agent.propose("work", EDIT);

  await expectCheck(pull, "failure", "cannot-evaluate");
  repair();
  await world.wait(60_000);
  await expectShut(pull);
});

story("a pull request that cannot be evaluated does not stay in observe mode after it ends", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "mode: observe\n" });
  const pull = await world.agent.propose("work", EDIT);
  world.fail(({ body }) => JSON.stringify(body ?? "").includes("pullRequest(number"), { status: 502 });
  await world.agent.push("work", OTHER_EDIT);
  await expectCheck(pull, "neutral", "cannot-evaluate");

  await world.maintainer.push("main", { [POLICY]: "mode: enforce\n" });

  await expectCheck(pull, "failure", "cannot-evaluate");
});
