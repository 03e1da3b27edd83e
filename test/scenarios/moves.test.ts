import { expect } from "vitest";
import { runCli } from "../cli/run-cli.ts";
import { cost } from "../support/cost.ts";
import { eventsOf } from "../support/ledger.ts";
import { lines } from "../support/lines.ts";
import { EDIT, expectCheck, expectShut, POLICY, story } from "../support/world.ts";

story("an edited move needs an approval and no /allow, in the check, the ledger and `explain`", async ({ world }) => {
  const { agent, maintainer, reviewer, clone } = world;
  const [from, to] = ["docs/guide.md", "manual/guide.md"];
  await maintainer.push("main", { [from]: lines(), [POLICY]: "approvals: { low: 0 }" });
  const pull = await agent.propose("work", { [from]: null, [to]: lines({ 3: "See the manual." }) });

  const check = await expectCheck(pull, "action_required", "approval-needed");
  expect(check.reasons).not.toContain("no-criterion");
  expect(check.summary + check.text).toContain(`moved to \`${to}\``);
  expect((await eventsOf(world, "decided")).at(-1)).toMatchObject({ facts: { moves: [{ from, to }] } });

  const ends = ["main", "work"].map((branch) => clone.tip(branch));
  const { stdout } = await runCli(clone.dir, ["explain", ...ends, "--target", "main", "--json"]).finished;
  expect(JSON.parse(stdout)).toMatchObject({
    digest: check.digest,
    outcome: "action_required",
    class: "low",
    changes: [{ move: to }, { move: from }],
  });

  await reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

story("a move's texts are read once, and a push that rewrites the file makes it a deletion", async ({ world }) => {
  const { agent, maintainer, reviewer } = world;
  await maintainer.push("main", { "src/a/routes.ts": lines({ 0: "// routes" }) });
  const pull = await agent.propose("work", { "src/a/routes.ts": null, "src/b/routes.ts": lines({ 0: "// moved" }) });

  expect((await cost(world, () => agent.push("work", EDIT))).length).toBeLessThanOrEqual(3);
  expect((await cost(world, () => reviewer.approve(pull))).length).toBeLessThanOrEqual(4);
  await expectCheck(pull, "success", "authorized");

  await agent.push("work", { "src/b/routes.ts": "export {};\n" });
  expect((await expectShut(pull)).reasons).toContain("no-criterion");
});
