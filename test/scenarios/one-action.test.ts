import { describe, expect } from "vitest";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { newestCheck, setStage } from "../support/executions.ts";
import {
  acceptedObjective,
  approveLine,
  EDIT,
  expectCheck,
  expectRefused,
  POLICY,
  story,
  type World,
} from "../support/world.ts";

const RISKY = { "src/greet.ts": null, "package.json": "{}\n" };
const WORKFLOW = { ".github/workflows/ci.yml": "on: push\n" };
const TWO = "approvals: { high: 2, critical: 2 }\n";

async function press({ sandbox, settle }: World, { id }: { id: number }, login: string): Promise<void> {
  sandbox.pressButton(id, "allow", login);
  await settle();
}

async function proposed(world: World, policy: string, files: object): Promise<PullRequest> {
  await world.maintainer.push("main", { [POLICY]: policy });
  return world.agent.propose("work", { ...files });
}

describe("with no objective", () => {
  story("the check says what needs permission and why, and one press clears it", async ({ world }) => {
    const pull = await world.agent.propose("work", { ...EDIT, ...RISKY });
    const check = await expectCheck(pull, "action_required", "no-criterion");
    const [lead] = check.summary.split("\n");
    expect(check.title).toBe("Waiting for permission");
    expect(lead).toMatch(/^\*\*Read the diff, then press “Allow and approve” .* `[0-9a-f]{16}@1`\.\*\*$/);
    expect(check.summary).toContain(
      "- `package.json` is HIGH: it decides what is installed or built\n- `src/greet.ts` is HIGH: it is deleted\n\n",
    );
    expect(check.summary.indexOf(check.digest)).toBeGreaterThan(check.summary.indexOf(check.linesToCopy));

    for (const login of ["outsider", "agent[bot]"]) await press(world, check, login);
    await expectCheck(pull, "action_required", "no-criterion");
    expect((await pull.replies())[0]?.body).toContain("@outsider, your press of the check's button was refused");
    await press(world, check, "reviewer");

    expect(await expectCheck(pull, "success", "authorized")).toMatchObject({ revision: 1 });
    await world.reviewer.comment(pull, approveLine(check));
    await expectCheck(pull, "success", "authorized");
    await world.agent.merge(pull);
  });

  story("a press allows no other path or bytes, however many there are and however named", async ({ world }) => {
    const names = ["*", "[a-z]", "{a,b}", "!a", ...Array.from({ length: 1100 }, (_, index) => `p${index}`)];
    const files = Object.fromEntries(names.map((name) => [`${name}/package.json`, "{}\n"]));
    const pull = await world.agent.propose("work", files);
    const first = await pull.check();
    await press(world, first, "reviewer");
    await expectCheck(pull, "success", "authorized");

    await world.agent.push("work", { "b/package.json": "{}\n" });
    await press(world, first, "reviewer2");
    await world.reviewer2.comment(pull, approveLine(await pull.check()));

    expect((await pull.check()).reasons).toEqual(["no-criterion"]);
  });

  story("the permission goes with the approval that gave it", async ({ world }) => {
    const pull = await world.agent.propose("work", RISKY);
    await world.reviewer2.comment(pull, "/approve");
    await press(world, await expectCheck(pull, "action_required", "no-criterion"), "reviewer");
    await expectCheck(pull, "success", "authorized");

    await world.reviewer.comment(pull, "/approve cancel");

    await expectCheck(pull, "action_required", "no-criterion");
  });

  story("a press on a check of an earlier revision is refused", async ({ world }) => {
    const pull = await world.agent.propose("work", RISKY);
    const check = await pull.check();
    await world.maintainer.push("main", { [POLICY]: "expires: { pull_request: 2d }\n" });

    await press(world, check, "reviewer");

    expect((await pull.replies()).at(-1)?.body).toContain("that revision is not the one in force");
    await expectCheck(pull, "action_required", "no-criterion");
  });

  story("an approver of some paths approves with a press, and allows nothing", async ({ world }) => {
    const rule = 'risk:\n  - { class: low, paths: ["*.md"], approvers: { users: [outsider] } }\n';
    const pull = await proposed(world, rule, { ...RISKY, "README.md": "# The app\n" });
    const check = await pull.check();

    await press(world, check, "outsider");
    await world.reviewer2.comment(pull, approveLine(check));
    expect((await pull.check()).reasons).toEqual(["no-criterion"]);
    await press(world, check, "reviewer");

    await expectCheck(pull, "success", "authorized");
  });
});

story(
  "one press clears CRITICAL work, since it names the digest, and none is offered under an objective",
  async ({ world }) => {
    const { body } = await acceptedObjective(world, "- [ ] Tune `src/limits.ts`");
    const critical = await world.agent.propose("work", { ...RISKY, ...WORKFLOW });
    const beyond = await world.agent.propose("other", RISKY, { body });

    await press(world, await expectCheck(critical, "action_required", "no-criterion"), "reviewer");

    await expectCheck(critical, "success", "authorized");
    const check = await expectCheck(beyond, "failure", "no-criterion");
    await expect(press(world, check, "reviewer")).rejects.toThrow("no such button. It has: none.");
  },
);

story("one press allows and approves one run of a dispatch", async ({ world }) => {
  const issue = await setStage(world);
  await world.agent.comment(issue, "/dispatch deploy.yml target=staging");

  await press(world, await newestCheck(world), "reviewer");
  await world.agent.comment(issue, "/dispatch deploy.yml target=staging");

  expect(await world.actions.runs()).toHaveLength(1);
  expect((await newestCheck(world)).reasons).toContain("no-criterion");
});

describe("two approvers who have the same check before them act once each", () => {
  story.for([
    ["press", "press"],
    ["press", "paste"],
    ["paste", "press"],
    ["approve", "paste"],
    ["paste", "approve"],
  ])("by %s and %s", async (acts, { world }) => {
    const pull = await proposed(world, TWO, RISKY);
    const check = await pull.check();

    for (const [index, login] of ["reviewer", "reviewer2"].entries()) {
      const user = world.user(login);
      await expectCheck(pull, "action_required", "approval-needed");
      if (acts[index] === "press") await press(world, check, login);
      else await user.comment(pull, acts[index] === "paste" ? check.linesToCopy : "/approve");
    }

    await expectCheck(pull, "success", "authorized");
  });

  story("by a press and GitHub's own Approve, where reviews count", async ({ world }) => {
    const pull = await proposed(world, `${TWO}approvers: { reviews: true }\n`, RISKY);

    await world.reviewer.review(pull, "APPROVE");
    await press(world, await expectCheck(pull, "action_required", "no-criterion"), "reviewer2");

    await expectCheck(pull, "success", "authorized");
  });

  story("but the earlier line is stale once anything else has changed", async ({ world }) => {
    const { reviewer, reviewer2 } = world;
    const pull = await proposed(world, TWO, WORKFLOW);
    const { linesToCopy } = await pull.check();
    await reviewer.comment(pull, linesToCopy);

    await reviewer.comment(pull, "/allow src");

    await expectRefused(pull, await reviewer2.comment(pull, linesToCopy), "that revision is not the one in force");
    await expectCheck(pull, "failure", "revision-mismatch");
  });

  story("and under an objective an /allow is a new contract", async ({ world }) => {
    await world.maintainer.push("main", { [POLICY]: TWO });
    const { body } = await acceptedObjective(world, "- [ ] Tune `src/limits.ts`");
    const pull = await world.agent.propose("work", RISKY, { body });
    const check = await pull.check();

    await world.reviewer.comment(pull, approveLine(check));
    await world.reviewer2.comment(pull, check.linesToCopy);

    expect((await expectCheck(pull, "action_required", "approval-needed")).summary).toContain("1 of 2 given");
  });
});
