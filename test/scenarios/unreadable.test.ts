import { approvedProposal, expectCheck, POLICY, story } from "../support/world.ts";

story("a push whose tree cannot be read holds up nothing else in the repository", async ({ world }) => {
  const { agent, maintainer, clone } = world;
  const { pull } = await approvedProposal(world);
  await agent.setBranch("scratch", clone.tip("main"));
  await agent.propose("aside", { "src/aside.ts": "aside" }, { base: "scratch" });
  const commit = await agent.commit([clone.tip("scratch")], { "src/odd.ts": "odd" });
  await agent.setBranch("elsewhere", commit);
  const { tree } = await agent.send<{ tree: { sha: string } }>("GET", `/git/commits/${commit}`);
  world.fail(({ path }) => path.endsWith(`/git/trees/${tree.sha}`), { status: 404 });
  await agent.setBranch("scratch", commit);

  await maintainer.push("main", { [POLICY]: "approvals: { moderate: 2 }\n" });

  await expectCheck(pull, "failure", "revision-mismatch");
});
