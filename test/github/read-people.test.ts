import { expect, test } from "vitest";
import { People } from "../../src/engine/policy/people.ts";
import { isTeamMember } from "../../src/github/people.ts";
import { githubPort } from "../../src/github/port.ts";
import { mockGitHub, REPOSITORY } from "./mock-github.ts";

const { github, api } = mockGitHub();
const REVIEWER = { id: 7, login: "reviewer", bot: false };
const PERMISSION = `${REPOSITORY}/collaborators/reviewer/permission`;

test.for<[string, object, string]>([
  ["maintain", { permission: "write", role_name: "maintain", user: { id: 7 } }, "maintain"],
  ["triage", { permission: "read", role_name: "triage", user: { id: 7 } }, "triage"],
  ["a custom role", { permission: "write", role_name: "release-admin", user: { id: 7 } }, "write"],
  ["a custom role that only reads", { permission: "read", role_name: "auditor", user: { id: 7 } }, "read"],
  ["a login that passed to another id", { permission: "admin", role_name: "admin", user: { id: 8 } }, "none"],
  ["no account", { permission: "admin", user: null }, "none"],
])("the role for %s", async ([, reply, role]) => {
  api().get(PERMISSION).reply(200, reply);
  expect(await new People(githubPort(github), []).rights(REVIEWER)).toEqual({ role, teams: [] });
});

test("someone who was renamed is looked up by their login of today", async () => {
  api()
    .get(`${REPOSITORY}/collaborators/renamed/permission`)
    .reply(200, { permission: "write", user: { id: 7 } });
  expect(await new People(githubPort(github), [[7, "renamed"]]).rights(REVIEWER)).toMatchObject({ role: "write" });
});

test.for([403, 500])("%i is neither a yes nor a no", async (status) => {
  api().get(PERMISSION).reply(status);
  api().get("/orgs/acme/teams/sre/memberships/reviewer").reply(status);
  await expect(new People(githubPort(github), []).rights(REVIEWER)).rejects.toMatchObject({ status });
  await expect(isTeamMember(github, "acme/sre", "reviewer")).rejects.toMatchObject({ status });
});
