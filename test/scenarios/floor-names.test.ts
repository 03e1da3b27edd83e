import { newOrganization } from "../support/organization.ts";
import { expectAccepted, expectRefused, POLICY, story } from "../support/world.ts";

const listing = (name: string, users: string): string => `agents: { ${name}: { users: [${users}] } }\n`;

story.for(["copilot", "reviewer2", "coder"])(
  "a repository cannot make a name in /accept stand for an account that the floor would not: %s",
  async (name, { world }) => {
    await newOrganization(world, "required: true\n");
    await world.maintainer.push("main", { [POLICY]: listing(name, "'agent[bot]'") });
    const issue = await world.maintainer.openIssue("Change `package.json`.");
    await world.maintainer.comment(issue, "/objective");

    await expectRefused(issue, await world.maintainer.accept(issue, `@${name}`), "Name the account by its login");
    await expectAccepted(issue, await world.maintainer.accept(issue, "@agent[bot]"));
  },
);

story("a name that the floor gives holds in a repository that does not repeat it", async ({ world }) => {
  await newOrganization(world, `required: true\n${listing("coder", "'agent[bot]'")}`);
  await world.maintainer.push("main", { [POLICY]: "labels: false\n" });
  const issue = await world.maintainer.openIssue("Change `package.json`.");
  await world.maintainer.comment(issue, "/objective");

  await expectAccepted(issue, await world.maintainer.accept(issue, "@coder"));
});
