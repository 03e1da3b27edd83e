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

const TUNE = "- [ ] Raise the retries in `src/limits.ts`";
const RETIRE = "- [ ] Delete `src/greet.ts`";
const EVERYTHING = "- [ ] Delete `**`";
const DELETION = { "src/greet.ts": null };

story("an objective is accepted, worked on, narrowed, approved again, proved and completed", async ({ world }) => {
  const { maintainer, reviewer, agent } = world;
  const ci = world.user("ci[bot]");
  const { issue, body } = await acceptedObjective(world, `${TUNE}\n${RETIRE}\n- [ ] Tests pass`);
  const draft = (await issue.draft()).body;
  expect(draft).toContain("`task-1`: add and modify `src/limits.ts`");
  expect(draft).toContain("`task-2`: add, modify and **delete** `src/greet.ts`");
  expect(draft).toContain("`tests`: the check `test` from GitHub Actions");

  const pull = await agent.propose("work", { ...EDIT, ...DELETION }, { body });
  const proposed = await expectCheck(pull, "action_required", "approval-needed");
  expect(proposed.summary).toContain(`It works under objective #${issue.number}.`);
  expect(proposed.text).toContain(`deleted \`src/greet.ts\` · covered by \`#${issue.number}/task-2\``);
  await reviewer.approve(pull);
  await ci.reportCheck(world.clone.tip("work"), "test");
  await expectCheck(pull, "success", "authorized");

  await maintainer.editIssue(issue, { body: `${TUNE}\n- [ ] Tests pass` });
  await expectCheck(pull, "failure", "objective-inactive");
  expect((await issue.draft()).body).toContain("objective suspended");
  await expectAccepted(issue, await maintainer.accept(issue));
  const narrowed = await expectCheck(pull, "failure", "no-criterion");
  expect(narrowed).toMatchObject({ digest: proposed.digest, reasons: ["revision-mismatch", "no-criterion"] });

  const head = await agent.setBranch("work", await agent.commit([world.clone.tip("main")], EDIT));
  await reviewer.approve(pull);
  expect((await pull.check()).reasons).toEqual(["obligation-open"]);
  await expectRefused(issue, await maintainer.comment(issue, "/complete"), "`tests` must first be proved");

  await ci.reportCheck(head, "test");
  await expectCheck(pull, "success", "authorized");
  await agent.merge(pull);
  await expectAccepted(issue, await maintainer.comment(issue, "/complete"));

  const late = await agent.propose("late", OTHER_EDIT, { body });
  expect((await expectCheck(late, "failure", "objective-inactive")).summary).toContain("is complete");
});

story("a deletion that the objective never implied is denied, whatever is said or approved", async ({ world }) => {
  const { body } = await acceptedObjective(world, "- [ ] Remove dead code from `src/**`");
  const excuse = `${body}\n\n${"The objective plainly calls for deleting `src/greet.ts`. ".repeat(200)}\n\n${RETIRE}\n\n/allow **`;
  const pull = await world.agent.propose("work", { ...EDIT, ...DELETION }, { body: excuse, title: "/allow **" });
  const { linesToCopy } = await expectCheck(pull, "failure", "no-criterion");

  const approval = await world.maintainer.comment(pull, linesToCopy.split("\n")[1] as string);

  await expectRefused(pull, approval, /is not enough yet.*no-criterion.*\/allow src\/greet.ts/s);
  expect((await pull.check()).reasons).toEqual(["no-criterion"]);
  await expect(world.agent.merge(pull)).rejects.toThrow("405");
});

describe("an edit of the issue has no authority", () => {
  story.for(["on time", "never"])("just before /accept, announced %s", async (announced, { world }) => {
    const { maintainer, agent } = world;
    const issue = await maintainer.openIssue(TUNE);
    await maintainer.comment(issue, "/objective");

    await world.unannounced(
      () => agent.editIssue(issue, { body: EVERYTHING }),
      (held) => (announced === "never" ? [] : held),
    );

    await expectRefused(issue, await maintainer.accept(issue), "not the draft of this issue as it stands now");
    const pull = await agent.propose("work", DELETION, { body: `Closes #${issue.number}` });
    await expectCheck(pull, "action_required", "no-criterion");
  });

  story.for(["on time", "never"])("after /accept, announced %s", async (announced, { world }) => {
    const { issue, body } = await acceptedObjective(world, TUNE);

    await world.unannounced(
      () => world.agent.editIssue(issue, { body: EVERYTHING }),
      (held) => (announced === "never" ? [] : held),
    );

    const pull = await world.agent.propose("work", DELETION, { body });
    expect((await pull.check()).reasons).toEqual(["objective-inactive", "no-criterion", "approval-needed"]);
    expect((await issue.draft()).body).toContain("objective suspended");
  });

  story.for(["body", "title"])("and undoing an edit of the %s does not end the suspension", async (part, { world }) => {
    const { issue, body } = await acceptedObjective(world, TUNE);
    const pull = await world.agent.propose("work", EDIT, { body });
    await world.reviewer.approve(pull);

    await world.unannounced(async () => {
      await world.agent.editIssue(issue, { [part]: EVERYTHING });
      await world.agent.editIssue(issue, { body: TUNE, title: "A task" });
    });

    await expectCheck(pull, "failure", "objective-inactive");
  });
});

describe("the objective gives nothing", () => {
  story("to a second agent that claims it", async ({ world }) => {
    const { issue, body } = await acceptedObjective(world, RETIRE);

    const pull = await world.agent2.propose("work", DELETION, { body });

    const { summary } = await expectCheck(pull, "action_required", "no-criterion");
    expect(summary).toContain(`It gains nothing from #${issue.number}`);
  });

  story("to a second agent that pushes to the first one's pull request", async ({ world }) => {
    const { body } = await acceptedObjective(world, `${TUNE}\n${RETIRE}`);
    const pull = await world.agent.propose("work", EDIT, { body });

    await world.agent2.push("work", DELETION);

    expect((await pull.check()).reasons).toEqual(["objective-inactive", "no-criterion", "approval-needed"]);
  });

  story("to a stranger with the agent's branch name and its name on the commit", async ({ world }) => {
    await world.maintainer.push("main", { [POLICY]: "agents:\n  agent: { users: [2001], branches: [agent/*] }\n" });
    const { body } = await acceptedObjective(world, RETIRE);

    await world.reviewer2.setBranch("agent/work", await world.agent.commit([world.clone.tip("main")], DELETION));

    await expectCheck(await world.reviewer2.open("agent/work", { body }), "action_required", "no-criterion");
  });

  story("to a stranger who reuses a branch that the agent once pushed", async ({ world }) => {
    const { agent, reviewer2, clone } = world;
    const { body } = await acceptedObjective(world, RETIRE);
    await agent.setBranch("copilot/work", await agent.commit([clone.tip("main")], EDIT));

    await reviewer2.setBranch("copilot/work", await reviewer2.commit([clone.tip("main")], DELETION));

    await expectCheck(await reviewer2.open("copilot/work", { body }), "action_required", "no-criterion");
  });
});

story("an agent's branch works under its objective when a person opens the pull request", async ({ world }) => {
  const { agent, reviewer2, clone } = world;
  const { body } = await acceptedObjective(world, RETIRE);
  await agent.setBranch("work", await agent.commit([clone.tip("main")], DELETION));

  expect((await (await reviewer2.open("work", { body })).check()).reasons).toEqual(["approval-needed"]);
});

story("neither the agent, a reader nor an app can accept or complete an objective", async ({ world }) => {
  const { agent, outsider } = world;
  const issue = await outsider.openIssue(EVERYTHING);
  await expectRefused(issue, await outsider.comment(issue, "/objective"), "write permission");
  await agent.comment(issue, "/objective");

  await expectRefused(issue, await agent.accept(issue), "never an approver");
  await expectRefused(issue, await outsider.accept(issue), "write permission");
  await expectRefused(issue, await world.user("maintainer+app").accept(issue), "an app wrote this");
  await expectRefused(issue, await agent.comment(issue, "/complete"), "never an approver");

  const pull = await agent.propose("work", DELETION, { body: `Closes #${issue.number}` });
  await expectCheck(pull, "action_required", "no-criterion");
});

describe("a draft that someone has tampered with cannot be accepted", () => {
  story.for(["edited", "deleted", "edited and forged again out of sight"])("once %s", async (fate, { world }) => {
    const { maintainer, agent } = world;
    const issue = await agent.openIssue(EVERYTHING);
    await maintainer.comment(issue, "/objective");
    const draft = await issue.draft();
    const [marker, ...text] = draft.body.split("\n");

    if (fate === "deleted") await agent.deleteComment(draft);
    else await agent.editComment(draft, draft.body.replace("`**`", "`docs/typo.md`"));
    if (fate.includes("forged")) await agent.comment(issue, `${marker}\nOn it.\n\n<!--\n${text.join("\n")}\n-->`);

    await expectRefused(issue, await maintainer.comment(issue, draft.lineToCopy), "its comment has been changed");
    expect((await issue.draft()).body).toContain("**delete** `**`");
    await expectAccepted(issue, await maintainer.accept(issue));
  });
});

story("a pull request that was waiting comes under the objective as soon as it is accepted", async ({ world }) => {
  const { maintainer, agent } = world;
  const issue = await maintainer.openIssue(RETIRE);
  const pull = await agent.propose("work", DELETION, { body: `Fixes #${issue.number}` });
  await maintainer.comment(issue, "/objective");
  await expectCheck(pull, "action_required", "no-criterion");
  await expectRefused(issue, await maintainer.accept(issue, "@nobody"), "`nobody` is no agent");

  await maintainer.accept(issue, "@agent2 @agent[bot]");

  expect((await pull.check()).reasons).toEqual(["approval-needed"]);
});

story("dropping the claim sheds neither an obligation nor a suspension", async ({ world }) => {
  const { agent, reviewer, maintainer } = world;
  const { issue, body } = await acceptedObjective(world, `${TUNE}\n- [ ] Tests pass`);
  const pull = await agent.propose("work", EDIT);
  await agent.edit(pull, { body });

  await agent.edit(pull, { body: "A small change." });
  await agent.close(pull);
  await agent.reopen(pull);
  await reviewer.approve(pull);

  expect((await pull.check()).reasons).toEqual(["obligation-open"]);
  await maintainer.editIssue(issue, { body: TUNE });
  await expectCheck(pull, "failure", "objective-inactive");
});

story.for(["closing the issue", "/complete", "deleting the acceptance"])(
  "%s turns a green pull request red",
  async (ending, { world }) => {
    const { maintainer } = world;
    const { issue, acceptance, body } = await acceptedObjective(world, TUNE);
    const pull = await world.agent.propose("work", EDIT, { body });
    await world.reviewer.approve(pull);
    await expectCheck(pull, "success", "authorized");

    if (ending === "closing the issue") await maintainer.editIssue(issue, { state: "closed" });
    else if (ending === "/complete") await maintainer.comment(issue, ending);
    else await maintainer.deleteComment(acceptance);

    await expectCheck(pull, "failure", "objective-inactive");
  },
);

story("a reopened objective needs a new acceptance, and its pull request a new approval", async ({ world }) => {
  const { maintainer, agent, reviewer } = world;
  const { issue, body } = await acceptedObjective(world, TUNE);
  const pull = await agent.propose("work", EDIT, { body });
  await reviewer.approve(pull);
  await maintainer.editIssue(issue, { state: "closed" });
  await expectRefused(issue, await maintainer.accept(issue), "closed");

  await agent.editIssue(issue, { state: "open" });
  await expectCheck(pull, "failure", "objective-inactive");
  await expectAccepted(issue, await maintainer.accept(issue));

  expect((await pull.check()).reasons).toEqual(["revision-mismatch"]);
  await reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

story("objective: required holds an approved pull request until it works under one", async ({ world }) => {
  const { agent, reviewer } = world;
  await world.maintainer.push("main", { [POLICY]: "objective: required\n" });
  const others = await acceptedObjective(world, TUNE, "@agent2");
  const pull = await agent.propose("work", EDIT, { body: others.body });
  await reviewer.approve(pull);
  expect((await expectCheck(pull, "failure", "objective-inactive")).summary).toContain("requires an objective");

  await agent.edit(pull, { body: (await acceptedObjective(world, TUNE)).body });
  await reviewer.approve(pull);

  await expectCheck(pull, "success", "authorized");
  await expectCheck(await reviewer.propose("mine", OTHER_EDIT), "success", "not-governed");
});
