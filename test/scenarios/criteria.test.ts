import { describe, expect } from "vitest";
import {
  acceptedObjective,
  EDIT,
  expectAccepted,
  expectCheck,
  expectRefused,
  OTHER_EDIT,
  POLICY,
  story,
} from "../support/world.ts";

const OVERREACH = { "src/greet.ts": null, ".github/workflows/ci.yml": "on: push\n" };
const UNATTENDED = `approvals: { low: 0, moderate: 0 }
criteria:
  - { id: tuning, agents: [2001], paths: [src/limits.ts], changes: [modify] }
`;

story("a pull request that loosens the policy for itself is CRITICAL, under the old policy", async ({ world }) => {
  const { maintainer, agent, reviewer, reviewer2 } = world;
  await maintainer.push("main", { [POLICY]: "approvals: { critical: 2 }\n" });
  const loose = 'mode: observe\ncriteria:\n  - { id: all, paths: ["**"] }\n';
  const pull = await agent.propose("work", { [POLICY]: loose });
  expect((await expectCheck(pull, "action_required", "no-criterion")).summary).toContain("class CRITICAL");
  await expectRefused(pull, await reviewer.comment(pull, "/approve"), "has to name its digest");

  await reviewer.approve(pull);
  await expectCheck(pull, "action_required", "approval-needed");
  await reviewer2.approve(pull);

  await expectCheck(pull, "success", "authorized");
});

story("the check lists what no criterion covers first, by class, and names each criterion", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "criteria:\n  - { id: deps, paths: [package.json] }\n" });
  const { issue, body } = await acceptedObjective(world, "- [ ] Tune `src/limits.ts`");
  const files = { ...EDIT, ...OVERREACH, "package.json": "{}\n", "README.md": "# The app\n" };

  const { text } = await (await world.agent.propose("work", files, { body })).check();

  expect(text.split("\n").flatMap((line) => line.replace(/ · `100.*/, "") || [])).toEqual([
    "### 5 changes",
    "#### CRITICAL, not covered by a criterion (1)",
    "- added `.github/workflows/ci.yml`",
    "#### HIGH, not covered by a criterion (1)",
    "- deleted `src/greet.ts`",
    "#### LOW, not covered by a criterion (1)",
    "- modified `README.md`",
    "#### HIGH, covered (1)",
    "- added `package.json` · covered by `deps`",
    "#### MODERATE, covered (1)",
    `- modified \`src/limits.ts\` · covered by \`#${issue.number}/task-1\``,
  ]);
});

describe("/allow", () => {
  story("and /approve work in one paste, and cover nothing else", async ({ world }) => {
    const pull = await world.agent.propose("work", OVERREACH);
    const { linesToCopy, digest } = await expectCheck(pull, "action_required", "no-criterion");
    expect(linesToCopy).toBe(`/allow .github/workflows/ci.yml src/greet.ts\n/approve ${digest.slice(0, 16)}@1`);

    await expectAccepted(pull, await world.reviewer.approve(pull));

    const allowed = await expectCheck(pull, "success", "authorized");
    expect(allowed).toMatchObject({ revision: 2, text: expect.stringContaining("covered by `/allow by reviewer`") });
    await world.agent.push("work", { "src/app.py": null });
    expect((await expectCheck(pull, "failure", "no-criterion")).linesToCopy).toMatch(/^\/allow src\/app.py\n/);
  });

  story("pasted by two approvers leaves the first one's approval standing", async ({ world }) => {
    const { reviewer, reviewer2 } = world;
    await world.maintainer.push("main", { [POLICY]: "approvals: { critical: 2 }\n" });
    const pull = await world.agent.propose("work", OVERREACH);
    const { linesToCopy } = await pull.check();

    await reviewer.comment(pull, linesToCopy);
    expect((await expectCheck(pull, "action_required", "approval-needed")).summary).toContain("1 of 2 given");
    await expectAccepted(pull, await reviewer2.comment(pull, linesToCopy));
    await expectCheck(pull, "success", "authorized");
  });

  story("of more than was asked for voids earlier approvals, and goes when its comment does", async ({ world }) => {
    const { reviewer, reviewer2 } = world;
    const pull = await world.agent.propose("work", { "src/greet.ts": null });
    await reviewer.comment(pull, "/approve");

    const allowance = await reviewer2.comment(pull, "/allow src");
    expect((await pull.check()).reasons).toEqual(["revision-mismatch"]);
    await reviewer.approve(pull);
    await reviewer2.deleteComment(allowance);

    expect(await pull.check()).toMatchObject({ revision: 3, reasons: ["revision-mismatch", "no-criterion"] });
  });

  story("from the agent itself is refused", async ({ world }) => {
    const pull = await world.agent.propose("work", OVERREACH);

    await expectRefused(pull, await world.agent.comment(pull, "/allow **"), "never an approver");

    expect((await expectCheck(pull, "action_required", "no-criterion")).revision).toBe(1);
  });
});

describe("where the policy asks for no approval", () => {
  story("a standing criterion passes its agent's change, and nothing beside it", async ({ world }) => {
    const { agent, agent2 } = world;
    await world.maintainer.push("main", { [POLICY]: UNATTENDED });

    const pull = await agent.propose("work", { ...EDIT, "README.md": "# The app\n" });

    expect((await expectCheck(pull, "success", "authorized")).title).toBe("Needs no approval");
    await expectCheck(await agent2.propose("other", OTHER_EDIT), "action_required", "approval-needed");
    await agent.push("work", { "src/new.ts": "export {};\n" });
    await expectCheck(pull, "action_required", "approval-needed");
  });

  story("a person's push to the agent's branch still needs one, and a denial still blocks", async ({ world }) => {
    await world.maintainer.push("main", { [POLICY]: UNATTENDED });
    const pull = await world.agent.propose("work", EDIT);
    await world.reviewer.comment(pull, "/deny not this week");
    await expectCheck(pull, "failure", "denied");
    await world.reviewer.comment(pull, "/revoke");

    await world.reviewer2.push("work", OTHER_EDIT);

    await expectCheck(pull, "action_required", "approval-needed");
  });

  story("/allow passes the agent's change, but not what the same person pushes next", async ({ world }) => {
    await world.maintainer.push("main", { [POLICY]: "approvals: { moderate: 0 }\n" });
    const pull = await world.agent.propose("work", EDIT);
    await world.reviewer.comment(pull, "/allow src/**");
    await expectCheck(pull, "success", "authorized");

    await world.reviewer.push("work", OTHER_EDIT);

    await expectCheck(pull, "action_required", "approval-needed");
  });

  story("/allow passes the agent's change, but not what another agent pushes next", async ({ world }) => {
    await world.maintainer.push("main", { [POLICY]: "approvals: { moderate: 0 }\n" });
    const pull = await world.agent.propose("work", EDIT);
    await world.reviewer.comment(pull, "/allow src/**");
    await expectCheck(pull, "success", "authorized");

    await world.agent2.push("work", OTHER_EDIT);

    await expectCheck(pull, "action_required", "approval-needed");
    await world.reviewer.approve(pull);
    await expectCheck(pull, "success", "authorized");
  });

  story("someone who approves only the docs cannot /allow code past the other approvers", async ({ world }) => {
    const rule = 'risk:\n  - { class: low, paths: ["*.md"], approvers: { users: [outsider] } }\n';
    await world.maintainer.push("main", { [POLICY]: `approvals: { low: 0, moderate: 0 }\n${rule}` });
    const pull = await world.agent.propose("work", { ...EDIT, "README.md": "# The app\n" });

    await world.outsider.comment(pull, `/allow **\n${(await pull.check()).linesToCopy}`);

    const { summary } = await expectCheck(pull, "action_required", "approval-needed");
    expect(summary).toContain("1 approval from anyone with write permission");
  });
});
