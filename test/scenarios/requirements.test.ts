import { describe, expect } from "vitest";
import { RestClient } from "../../src/sandbox/script/rest-client.ts";
import {
  acceptedObjective,
  approvedProposal,
  EDIT,
  expectCheck,
  expectRefused,
  POLICY,
  story,
} from "../support/world.ts";

const OWNERS = ".github/CODEOWNERS";
const BY_OWNERS = "approvers: { codeowners: true }\n";

story("one person who approves twice at once is one of the two approvals needed", async ({ world }) => {
  const { reviewer, reviewer2 } = world;
  await world.maintainer.push("main", { [POLICY]: "approvals: { moderate: 2 }\n" });
  const pull = await world.agent.propose("work", EDIT);
  const { linesToCopy, summary } = await pull.check();
  expect(summary).toContain("Still needed:\n\n- 2 approvals from anyone with write permission, for a MODERATE");

  await world.unannounced(() =>
    Promise.all([reviewer.approve(pull), reviewer.approve(pull), reviewer.review(pull, "APPROVE", linesToCopy)]),
  );

  const check = await expectCheck(pull, "action_required", "approval-needed");
  expect(check.summary).toContain("1 more approval (1 of 2 given)");
  await reviewer2.approve(pull);
  expect((await expectCheck(pull, "success", "authorized")).summary).toContain("by `reviewer` and `reviewer2`");
});

story("where the policy names users, the check lists them and nobody else approves", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: 'approvers: { users: ["@Reviewer2"] }\n' });
  const pull = await world.agent.propose("work", EDIT);
  expect((await pull.check()).summary).toContain("1 approval from `reviewer2`, for");

  await expectRefused(pull, await world.maintainer.approve(pull), "a place among the policy's approvers");
  await world.reviewer2.approve(pull);

  await expectCheck(pull, "success", "authorized");
});

story("a team's member approves while a member, and someone who is only invited does not", async ({ world }) => {
  const team = new RestClient(`${world.sandbox.api}/orgs/acme/teams/release/memberships`, "maintainer");
  for (const login of ["reviewer", "outsider"]) await team.request("PUT", `/${login}`, {});
  await world.maintainer.push("main", { [POLICY]: "approvers: { teams: [acme/release] }\n" });
  const pull = await world.agent.propose("work", EDIT);
  expect((await pull.check()).summary).toContain("1 approval from team `acme/release`");

  await expectRefused(pull, await world.outsider.approve(pull), "approvers");
  await expectRefused(pull, await world.reviewer2.approve(pull), "approvers");
  await world.reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");

  await team.request("DELETE", "/reviewer");
  await world.maintainer.comment(pull, "/countersign");
  expect((await expectCheck(pull, "action_required", "approval-needed")).summary).toContain("no longer has");
});

story("each rule that a change matches has to be met", async ({ world }) => {
  const { maintainer, reviewer, reviewer2 } = world;
  await maintainer.push("main", {
    [POLICY]: `risk:
  - { class: moderate, paths: ["infra/**"], approvals: 2, approvers: { teams: [acme/reviewers] } }
  - { class: moderate, paths: ["**/*.tf"], approvers: { permission: admin } }
  - { class: critical, paths: ["secrets/**"], approvals: 9 }
`,
  });
  const pull = await world.agent.propose("work", { "Infra/main.tf": "locals {}\n" });

  await reviewer.approve(pull);
  const { summary } = await pull.check();
  expect(summary.match(/^- \d.*/gm)?.sort()).toEqual([
    "- 1 approval from anyone with admin permission, for the rule on `**/*.tf`",
    "- 1 more approval (1 of 2 given) from team `acme/reviewers`, for the rule on `infra/**`",
  ]);
  await maintainer.approve(pull);
  await expectCheck(pull, "action_required", "approval-needed");
  await reviewer2.approve(pull);

  await expectCheck(pull, "success", "authorized");
});

describe("code owners", () => {
  story("are those of the base branch, and each set of them approves", async ({ world }) => {
    const { maintainer, reviewer, reviewer2 } = world;
    await maintainer.push("main", {
      [POLICY]: BY_OWNERS,
      [OWNERS]: "* @Maintainer\r\n/src/ @acme/reviewers\r\n*.py @outsider\r\n",
      CODEOWNERS: "* @reviewer2\n",
    });
    const pull = await world.agent.propose("work", { ...EDIT, "src/app.py": "pass\n", [OWNERS]: "* @reviewer2\n" });

    await reviewer2.approve(pull);
    expect((await pull.check()).summary.match(/^- \d.*/gm)).toEqual([
      "- 1 approval from `maintainer`, for the code owners of `.github/CODEOWNERS`",
      expect.stringMatching(/admin permission, for the code owners of `src\/app.py`.* `outsider` cannot write/),
    ]);
    await reviewer.approve(pull);
    await expectCheck(pull, "action_required", "approval-needed");
    await maintainer.approve(pull);

    await expectCheck(pull, "success", "authorized");
  });

  story("who are added on the base branch turn a green check", async ({ world }) => {
    await world.maintainer.push("main", { [POLICY]: BY_OWNERS });
    const { pull } = await approvedProposal(world);

    await world.maintainer.push("main", { "docs/CODEOWNERS": "limits.ts @reviewer2\n" });

    expect((await expectCheck(pull, "action_required", "approval-needed")).summary).toContain("from `reviewer2`");
  });

  story.for(["opened it", "pushed to it"])("have an admin stand in if the only one %s", async (how, { world }) => {
    const { agent, maintainer, reviewer, reviewer2 } = world;
    await maintainer.push("main", { [POLICY]: BY_OWNERS, [OWNERS]: "/src/ @reviewer\n" });
    const pull = await (how === "opened it" ? reviewer : agent).propose("claude/work", EDIT);
    if (how === "pushed to it") await reviewer.push("claude/work", { "src/more.ts": "export {};\n" });
    await expectRefused(pull, await reviewer.approve(pull), "is not an approver");
    await reviewer2.approve(pull);
    await expectCheck(pull, "action_required", "approval-needed");

    await maintainer.approve(pull);

    await expectCheck(pull, "success", "authorized");
  });

  story("have no stand-in while one of them can approve", async ({ world }) => {
    await world.maintainer.push("main", { [POLICY]: BY_OWNERS, [OWNERS]: "/src/ @reviewer @reviewer2\n" });
    const pull = await world.reviewer.propose("claude/work", EDIT);

    await world.maintainer.approve(pull);

    await expectCheck(pull, "action_required", "approval-needed");
  });

  story("of a release branch are its own", async ({ world }) => {
    const { maintainer } = world;
    const main = await maintainer.push("main", {
      [POLICY]: `${BY_OWNERS}branches: [main, v1]\n`,
      [OWNERS]: "* @reviewer\n",
    });
    await maintainer.setBranch("v1", await maintainer.commit([main], { [OWNERS]: "* release@example.com\n" }));

    const pull = await world.agent.propose("backport", EDIT, { base: "v1" });

    expect((await pull.check()).summary).toContain("from anyone with admin permission, for the code owners");
  });
});

describe("the requester rule keeps out", () => {
  const STRICT = { [POLICY]: "approvers: { exclude: [author, pushers, requester] }\n" };

  story("whoever accepted the objective", async ({ world }) => {
    await world.maintainer.push("main", STRICT);
    const { body } = await acceptedObjective(world, "- [ ] Tune `src/limits.ts`");
    const pull = await world.agent.propose("work", EDIT, { body });

    await expectRefused(pull, await world.maintainer.approve(pull), "you asked for this work");
    await world.reviewer.approve(pull);

    await expectCheck(pull, "success", "authorized");
  });

  story("whoever set Copilot to work", async ({ world }) => {
    await world.maintainer.push("main", STRICT);
    const pull = await world.agent.propose("work", EDIT);
    world.sandbox.addTimelineEvent(pull.number, "copilot_work_started", "reviewer", world.name);

    await expectRefused(pull, await world.reviewer.approve(pull), "you asked for this work");
  });
});

story("observe mode reports an overreach and what is still needed, and lets it merge", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "mode: observe\napprovals: { high: 2 }\n" });
  const pull = await world.agent.propose("work", { "src/greet.ts": null });

  expect((await expectCheck(pull, "neutral", "no-criterion")).summary).toContain("2 approvals from");
  await world.agent.merge(pull);
  expect(await pull.state()).toMatchObject({ merged: true });
});
