import { expect } from "vitest";
import { cost } from "../support/cost.ts";
import { approvedProposal, EDIT, expectAccepted, expectCheck, story } from "../support/world.ts";

story.for([10, 1000, 10_000])(
  "with %i changed files a push costs 3 requests, an approval 4, and a push that loses it 4",
  async (size, { world }) => {
    const { agent, reviewer, maintainer } = world;
    const files = Object.fromEntries(
      Array.from({ length: size }, (_, at) => [`gen/${at % 50}/${at % 7}/${at}.ts`, "x"]),
    );
    const pull = await agent.propose("work", files);
    const counts = {
      push: await cost(world, () => agent.push("work", { "gen/0/0/0.ts": "y" })),
      basePush: await cost(world, () => maintainer.push("main", EDIT)),
      approval: await cost(world, () => reviewer.approve(pull)),
      rebase: await cost(world, () => agent.rebase("work")),
      pushAfterApproval: await cost(world, () => agent.push("work", { "gen/0/0/0.ts": "z" })),
    };
    await expectCheck(pull, "failure", "digest-mismatch");
    const lengths = Object.fromEntries(Object.entries(counts).map(([step, requests]) => [step, requests.length]));
    expect(lengths, JSON.stringify(counts, null, 1)).toEqual({
      push: 3,
      approval: 4,
      basePush: 2,
      rebase: 5,
      pushAfterApproval: 4,
    });
  },
);

story("an event that concerns no proposal costs nothing", async ({ world }) => {
  const { agent, reviewer, clone } = world;
  const { pull } = await approvedProposal(world);
  const requests = await cost(world, async () => {
    await agent.setBranch("scratch", await agent.commit([clone.tip("main")], { "a.txt": "a" }));
    await reviewer.comment(pull, "Looks fine to me.");
    await agent.edit(pull, { title: "A better title" });
    const issue = await reviewer.openIssue("Something is slow");
    await reviewer.editIssue(issue, { body: "Something is very slow" });
    await world
      .user("ci[bot]")
      .send("POST", "/check-runs", { name: "lint", head_sha: clone.tip("work"), conclusion: "success" });
  });
  expect(requests).toEqual([]);
});

story("a push to the base costs 2 however many are open, unless it moves a proposal's paths", async ({ world }) => {
  const { agent, maintainer } = world;
  await maintainer.push("main", { "lib/a.ts": "a", "lib/b.ts": "b", "old/c.ts": "c" });
  for (const name of ["p", "q", "r"]) await agent.propose(name, { [`lib/${name}.ts`]: name });
  const intoOld = await agent.propose("s", { "old/s.ts": "s" });
  expect(await cost(world, () => maintainer.push("main", { "lib/a.ts": null, "lib/b.ts": "edited" }))).toHaveLength(2);
  await maintainer.push("main", { "old/c.ts": null, ".github/workflows/c.ts": "c" });
  await expectCheck(intoOld, "failure", "rebase-needed");
});

story("a reaction that fails keeps no status comment out of date, and comes later", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);
  const [waiting] = await pull.statusComments();
  const repair = world.fail(({ body }) => JSON.stringify(body ?? "").includes("addReaction"), { status: 500 });

  const approval = await world.reviewer.approve(pull);

  expect((await pull.statusComments()).map(({ body }) => body === waiting.body)).toEqual([false]);
  repair();
  await world.wait(60_000);
  await expectAccepted(pull, approval);
});
