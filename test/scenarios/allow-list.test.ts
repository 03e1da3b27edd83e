import { expect, onTestFinished } from "vitest";
import { RestClient } from "../../src/sandbox/script/rest-client.ts";
import { gitIn } from "../sandbox/open-sandbox.ts";
import { approvedProposal, EDIT, expectCheck, POLICY, story, type World } from "../support/world.ts";

function forbid({ sandbox }: World, ...names: string[]): void {
  sandbox.quirks.behindAllowList = names;
  onTestFinished(() => void Object.assign(sandbox.quirks, { behindAllowList: [] }));
}

function countForbidden({ sandbox }: World): () => number {
  let count = 0;
  sandbox.observe((exchange) => {
    if (exchange.kind === "graphql" && JSON.stringify(exchange.response).includes('"FORBIDDEN"')) count += 1;
  });
  return () => count;
}

story("a forbidden pull request of another owner at the same commit changes nothing", async ({ world }) => {
  const { agent, reviewer, sandbox, name } = world;
  const pull = await agent.propose("work", EDIT);
  await reviewer.send("POST", "/forks", { organization: "other" });
  const fork = new RestClient(`${sandbox.api}/repos/other/${name}`, "maintainer");
  const remote = `${sandbox.web}/other/${name}.git`;
  await gitIn(world.clone.dir, [
    "-c",
    "http.extraHeader=Authorization: token maintainer",
    "push",
    remote,
    `${world.clone.tip("work")}:refs/heads/copy`,
  ]);
  await fork.request("POST", "/pulls", { title: "Copy", head: "copy", base: "main" });
  forbid(world, `other/${name}`);
  const forbidden = countForbidden(world);

  await reviewer.approve(pull);

  await expectCheck(pull, "success", "authorized");
  expect(forbidden()).toBeGreaterThan(0);
});

story("nor does a comment or a review whose author is forbidden", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);
  await world.agent2.comment(pull, "Coverage went up.");
  await world.agent2.review(pull, "COMMENT", "Fine.");
  forbid(world, "agent2[bot]");
  const forbidden = countForbidden(world);

  await world.reviewer.approve(pull);

  await expectCheck(pull, "success", "authorized");
  expect(forbidden()).toBeGreaterThan(0);
});

story("a forbidden .github repository shuts the gate only where the policy could be there", async ({ world }) => {
  await world.sandbox.addRepository(".github", { "README.md": "Hello" });
  const { pull } = await approvedProposal(world);
  forbid(world, "acme/.github");

  await world.reviewer.comment(pull, "/countersign");
  expect((await expectCheck(pull, "failure", "cannot-evaluate")).summary).toContain("IP allow list");

  await world.maintainer.push("main", { [POLICY]: "mode: enforce\n" });
  await world.wait(600_000);
  await expectCheck(pull, "success", "authorized");
});

story("a query for more trees than GitHub will give at once is sent in halves", async ({ world }) => {
  const files = (text: string) =>
    Object.fromEntries(Array.from({ length: 12 }, (_, at) => [`gen/${at}/a.ts`, text + at]));
  await world.maintainer.push("main", files("old"));
  world.sandbox.limits.objectsPerQuery = 3;
  let refused = 0;
  world.sandbox.observe((exchange) => {
    if (exchange.kind === "graphql" && JSON.stringify(exchange.response).includes("RESOURCE_LIMITS")) refused += 1;
  });

  await approvedProposal(world, files("new"));

  expect(refused).toBeGreaterThan(0);
});
