import { expect } from "vitest";
import { RestClient } from "../../src/sandbox/script/rest-client.ts";
import { EDIT, expectCheck, POLICY, story, type World } from "../support/world.ts";

const OWNERS = ".github/CODEOWNERS";

async function own({ maintainer }: World, text: string): Promise<void> {
  await maintainer.push("main", { [POLICY]: "approvers: { codeowners: true }\n", [OWNERS]: text });
}

async function team({ sandbox }: World, slug: string, logins: string[]): Promise<RestClient> {
  const memberships = new RestClient(`${sandbox.api}/orgs/acme/teams/${slug}/memberships`, "maintainer");
  for (const login of logins) await memberships.request("PUT", `/${login}`, {});
  return memberships;
}

/** Every writer approves in vain, the check says why, and an admin clears it. */
async function expectStandIn(world: World, why: string, files: Record<string, string> = EDIT): Promise<void> {
  const pull = await world.agent.propose("work", files);
  await world.reviewer.approve(pull);
  await world.reviewer2.approve(pull);
  expect((await expectCheck(pull, "action_required", "approval-needed")).summary).toContain(why);
  await world.maintainer.approve(pull);
  await expectCheck(pull, "success", "authorized");
}

story.for([
  ["one malformed owner drops the only line", "* @reviewer2 app/helper\n", "line 1 of CODEOWNERS: `app/helper` is not"],
  ["a malformed line follows a wider one", "* @reviewer\n\n*.[jt]s @reviewer2\n", "line 3 of CODEOWNERS: the pattern"],
  ["the team does not exist", "* @acme/renamed\n", "the team `acme/renamed` does not exist"],
  ["the team is another organization's", "* @other/reviewers\n", "the team `other/reviewers` does not exist"],
  ["the user does not exist", "* @reviwer\n", "there is no user `reviwer`"],
  ["the only owner is a bot", "* @agent2[bot]\n", "`agent2[bot]` may not approve"],
] as const)("an admin stands in, and the check says why, where %s", async ([, text, why], { world }) => {
  await own(world, text);
  await expectStandIn(world, why);
});

story("an admin stands in for a team that has lost its last member", async ({ world }) => {
  await (await team(world, "emptied", ["reviewer"])).request("DELETE", "/reviewer");
  await own(world, "* @acme/emptied\n");
  await expectStandIn(world, "the team `acme/emptied` has no members");
});

story("an admin stands in for a team that cannot write, and not while one member can", async ({ world }) => {
  const { agent, maintainer } = world;
  await own(world, "* @acme/reviewers\n");
  await maintainer.send("PUT", "/collaborators/reviewer", { permission: "pull" });
  const pull = await agent.propose("work", EDIT);
  await maintainer.approve(pull);
  expect((await expectCheck(pull, "action_required", "approval-needed")).summary).not.toContain("stands in");

  await maintainer.send("PUT", "/collaborators/reviewer2", { permission: "pull" });

  const later = await agent.propose("later", { "src/more.ts": "export {};\n" });
  expect((await later.check()).summary).toContain("the team `acme/reviewers` cannot write");
  await maintainer.approve(later);
  await expectCheck(later, "success", "authorized");
});

story("an admin stands in for a team whose only member is the author", async ({ world }) => {
  await team(world, "alone", ["reviewer"]);
  await own(world, "* @acme/alone\n");
  const pull = await world.reviewer.propose("claude/work", EDIT);
  expect((await pull.check()).summary).toContain("no member of the team `acme/alone` may approve");

  await world.maintainer.approve(pull);

  await expectCheck(pull, "success", "authorized");
});

story("the removal of the only owner does not turn another writer's approval green", async ({ world }) => {
  await own(world, "* @reviewer2\n");
  const pull = await world.agent.propose("work", EDIT);
  await world.reviewer.approve(pull);

  await world.maintainer.send("DELETE", "/collaborators/reviewer2");
  await world.maintainer.comment(pull, "/countersign");

  expect((await expectCheck(pull, "action_required", "approval-needed")).summary).toContain("`reviewer2` cannot write");
});

story("a mistake beside an owner who can approve, or in another path's line, brings no stand-in", async ({ world }) => {
  await own(world, "* @acme/renamed @acme/reviewers\n/docs/ reviewer\n");
  const pull = await world.agent.propose("work", EDIT);
  await world.maintainer.approve(pull);
  await expectCheck(pull, "action_required", "approval-needed");

  await world.reviewer.approve(pull);

  await expectCheck(pull, "success", "authorized");
});

story("a folder named CODEOWNERS does not hide the file that comes after it", async ({ world }) => {
  await world.maintainer.push("main", {
    [POLICY]: "approvers: { codeowners: true }\n",
    [`${OWNERS}/notes.md`]: "Notes\n",
    CODEOWNERS: "* @reviewer2\n",
  });
  expect((await (await world.agent.propose("work", EDIT)).check()).summary).toContain("from `reviewer2`");
});

story("a CODEOWNERS file past a limit shuts out all but its own repair, which an admin approves", async ({ world }) => {
  await own(world, "*a*a*a*a*b @reviewer\n");
  const { summary } = await expectCheck(await world.agent.propose("other", EDIT), "failure", "too-large");
  expect(summary).toContain("Mend that file");
  await expectStandIn(world, "stands in for CODEOWNERS: there are more than 3 stars", { [OWNERS]: "* @reviewer\n" });
});

story("an owner who is ruled out is not named among those who can approve", async ({ world }) => {
  await world.maintainer.push("main", {
    [POLICY]: "govern: everyone\napprovers: { codeowners: true }\n",
    CODEOWNERS: "* @reviewer\n",
  });

  const { summary } = await (await world.reviewer.propose("work", EDIT)).check();

  expect(summary).toContain("1 approval from anyone with admin permission, for the code owners");
});
