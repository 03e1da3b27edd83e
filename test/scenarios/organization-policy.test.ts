import { join } from "node:path";
import { expect } from "vitest";
import { createCast } from "../../src/sandbox/script/create-cast.ts";
import { EDIT, expectCheck, expectRefused, POLICY, story } from "../support/world.ts";

story("the organization's policy holds until the repository has its own", async ({ world, server }) => {
  const { sandbox, settle, maintainer, reviewer } = world;
  await sandbox.addRepository(".github", { [POLICY]: "approvers: { permission: admin }\n" });
  const organization = await createCast({
    api: sandbox.api,
    repo: "acme/.github",
    remote: sandbox.remote.replace(sandbox.repo, "acme/.github"),
    cloneDir: join(server.dir, "organization"),
    settle,
  });
  const pull = await world.agent.propose("work", EDIT);
  await expectRefused(pull, await reviewer.approve(pull), "admin permission");
  await maintainer.approve(pull);
  await expectCheck(pull, "success", "authorized");

  const change = await organization.maintainer.propose("relax", { [POLICY]: "approvers: { permission: write }\n" });
  expect((await change.check()).summary).toContain("voids 1 approval on");
  await organization.maintainer.merge(change);
  await expectCheck(pull, "failure", "revision-mismatch");

  await organization.maintainer.push("main", { [POLICY]: "aprovers: {}\n" });
  expect((await expectCheck(pull, "failure", "policy-invalid")).summary).toContain("organization's `.github`");

  await maintainer.push("main", { [POLICY]: "expires: { pull_request: 2d }\n" });
  await reviewer.approve(pull);
  await organization.maintainer.push("main", { [POLICY]: "approvals: { moderate: 2 }\n" });
  await expectCheck(pull, "success", "authorized");
});
