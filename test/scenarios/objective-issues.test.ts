import { describe, expect } from "vitest";
import type { Thread } from "../../src/sandbox/script/thread.ts";
import { openStore } from "../../src/store/database/open-store.ts";
import { pruneOffers } from "../../src/store/objectives.ts";
import { cost } from "../support/cost.ts";
import { acceptedObjective, EDIT, expectAccepted, expectCheck, expectRefused, story } from "../support/world.ts";

const TASKS = "- [ ] Raise the retries in `src/limits.ts`\n- [ ] Delete `src/greet.ts`";
const TICKED = TASKS.replace("[ ]", "[x]");
const DELETION = { "src/greet.ts": null };

const proposal = (path: string, more = ""): string =>
  `/objective\n\n\`\`\`countersign\ncriteria:\n  - { id: own, paths: ["${path}"], changes: [delete] }\n${more}\`\`\``;

async function statusOf(issue: Thread): Promise<string> {
  const comments = await issue.statusComments();
  expect(comments).toHaveLength(1);
  return comments[0]?.body as string;
}

describe("a scope that an agent proposes", () => {
  story("is only a draft until a person accepts its digest, and then stays as it was shown", async ({ world }) => {
    const { maintainer, agent, reviewer } = world;
    const issue = await maintainer.openIssue("The greeting has to go.");
    const asked = await agent.comment(issue, proposal("src/greet.ts"));
    const draft = await issue.draft();
    expect(draft.body).toContain("`agent[bot]` proposed this scope");
    expect(draft.body).toContain("replaces all terms that were accepted before");
    expect(draft.lineToCopy).toMatch(/^\/accept \w{16} @agent\[bot\]$/);
    const pull = await agent.propose("work", DELETION, { body: `Closes #${issue.number}` });
    await agent.editComment(asked, proposal("**"));
    await agent.comment(issue, `${proposal("**")}\n\n${draft.lineToCopy}`);
    await expectRefused(issue, await maintainer.comment(issue, "/accept @agent"), "the draft's digest");
    expect((await pull.check()).reasons).toContain("no-criterion");

    await expectAccepted(issue, await maintainer.comment(issue, draft.lineToCopy));
    await reviewer.approve(pull);
    const { revision } = await expectCheck(pull, "success", "authorized");
    await agent.deleteComment(asked);
    await agent.comment(issue, proposal("src/**"));
    await expectRefused(issue, await world.outsider.comment(issue, proposal("docs")), "write permission");
    await maintainer.comment(pull, "/countersign");
    expect(await pull.check()).toMatchObject({ conclusion: "success", revision });

    await agent.push("work", { "src/limits.ts": null });
    await expectCheck(pull, "failure", "no-criterion");
  });

  story("has to be proposed again once it is pruned, unlike the issue's own terms", async ({ world }) => {
    const { maintainer, agent } = world;
    const issue = await maintainer.openIssue(TASKS);
    const lines: string[] = [];
    for (const text of ["/objective", proposal("docs")]) {
      await agent.comment(issue, text);
      lines.push((await issue.draft()).lineToCopy.replace(/@.*/, "@agent[bot]"));
    }
    const [own, scope] = lines as [string, string];
    const { db, close } = await openStore(world.env.DATABASE_URL as string, "beside");
    await pruneOffers(db, world.now()).finally(close);

    await expectAccepted(issue, await maintainer.comment(issue, own));
    await expectRefused(issue, await maintainer.comment(issue, scope), "not the draft of this issue");
    await agent.comment(issue, proposal("docs"));
    await expectAccepted(issue, await maintainer.comment(issue, scope));
  });

  story.for(["the issue", "the draft"])("is offered again once %s has been edited", async (edited, { world }) => {
    const { maintainer, agent } = world;
    const issue = await maintainer.openIssue(TASKS);
    await agent.comment(issue, proposal("**"));
    const draft = await issue.draft();
    if (edited === "the issue") await agent.editIssue(issue, { body: "Tidy up." });
    else await agent.editComment(draft, draft.body.replace("`**`", "`docs/typo.md`"));

    await expectRefused(issue, await maintainer.comment(issue, draft.lineToCopy), "proposed this scope");

    expect(await statusOf(issue)).toContain("objective: draft");
    expect((await issue.draft()).body).toContain("**delete** `**`");
    await expectAccepted(issue, await maintainer.accept(issue));
  });

  story("is refused with the line of its mistake", async ({ world }) => {
    const issue = await world.maintainer.openIssue(TASKS);
    const refused = (text: string, why: string): Promise<unknown> =>
      world.agent.comment(issue, text).then((comment) => expectRefused(issue, comment, why));
    await refused(proposal("src", "nonsense: 1\n"), "gives no draft.\n\n  - line 6");
    await refused(`${proposal("src")}\n${proposal("docs")}`, "at most one");
    await refused(proposal("src").replace("countersign", "yaml"), "the word `countersign`");
    await refused(proposal(`ghp_${"a1B2c3".repeat(6)}`), "looks like a secret");
    expect(await issue.statusComments()).toEqual([]);
  });
});

story("the draft after an edit is for the agents that were accepted", async ({ world: { maintainer } }) => {
  const issue = await maintainer.openIssue(TASKS);
  await maintainer.comment(issue, "/objective");
  await maintainer.accept(issue, "@agent2[bot] @copilot");

  await maintainer.editIssue(issue, { body: "Tune `src/limits.ts`." });

  expect((await issue.draft()).lineToCopy).toMatch(/^\/accept \w{16} @agent2\[bot\] @copilot$/);
});

describe("ticking a box", () => {
  story.for(["on time", "never"])("is no edit, announced %s", async (announced, { world }) => {
    const { maintainer, agent, reviewer } = world;
    const issue = await maintainer.openIssue(TASKS);
    const tick = (body: string): Promise<unknown> =>
      world.unannounced(
        () => agent.editIssue(issue, { body }),
        (held) => (announced === "never" ? [] : held),
      );
    await maintainer.comment(issue, "/objective");
    await tick(TICKED);
    await expectAccepted(issue, await maintainer.accept(issue));
    const pull = await agent.propose("work", DELETION, { body: `Closes #${issue.number}` });
    await reviewer.approve(pull);
    const { revision } = await pull.check();

    await tick(TASKS);
    await tick(TASKS.replaceAll("[ ]", "[X]"));
    await maintainer.comment(pull, "/countersign");
    await maintainer.comment(issue, "/objective");
    await expectAccepted(issue, await maintainer.accept(issue));

    expect(await pull.check()).toMatchObject({ conclusion: "success", revision });
    await tick(TICKED);
    await agent.merge(pull);
    expect((await pull.replies()).map(({ body }) => body).join()).not.toContain("went round");
  });

  story.for(["body", "title"])("hides no edit of the %s that was undone unheard", async (part, { world }) => {
    const { issue, body } = await acceptedObjective(world, TASKS);
    await world.unannounced(
      async () => {
        await world.agent.editIssue(issue, { [part]: "- [ ] Delete `**`" });
        await world.agent.editIssue(issue, { body: TASKS, title: "A task" });
      },
      () => [],
    );

    await world.agent.editIssue(issue, { body: TICKED });

    await expectCheck(await world.agent.propose("work", EDIT, { body }), "failure", "objective-inactive");
  });
});

story("the issue's one status comment follows the objective and its pull requests", async ({ world }) => {
  const { maintainer, agent } = world;
  const issue = await maintainer.openIssue(TASKS);
  const obligation = "obligations:\n  - { id: tests, check: test }\n";
  await agent.comment(issue, proposal("src/greet.ts", obligation));
  expect(await statusOf(issue)).toContain("objective: draft");
  const [first] = await issue.statusComments();
  await maintainer.accept(issue);
  expect(await statusOf(issue)).toMatch(
    /objective: active.*for `agent\[bot\]`.*No pull request.*obligations:\*\* `tests`/s,
  );

  const pull = await agent.propose("work", EDIT, { body: `Closes #${issue.number}` });
  expect(await statusOf(issue)).toContain(`- #${pull.number} waits for \`tests\``);
  const push = (text: string): Promise<string[]> => cost(world, () => agent.push("work", { "src/a.ts": text }));
  const before = await push("a");
  expect(
    before.filter((request) => request.includes("/comments")),
    "the pull request's own",
  ).toHaveLength(1);
  expect(await cost(world, () => agent.editIssue(issue, { body: TICKED }))).toHaveLength(2);
  expect(await push("b")).toHaveLength(before.length);

  await world.user("ci[bot]").reportCheck(world.clone.tip("work"), "test");
  expect(await statusOf(issue)).toMatch(new RegExp(`- #${pull.number}$`));
  await maintainer.editIssue(issue, { body: "Less." });
  expect(await issue.statusComments()).toMatchObject([{ id: first?.id, body: expect.stringContaining("suspended") }]);

  await agent.deleteComment(first);
  expect(await statusOf(issue)).toContain("objective: suspended");
  await maintainer.comment(issue, "/objective");
  await expectAccepted(issue, await maintainer.accept(issue));
  await agent.close(pull);
  expect(await statusOf(issue)).toMatch(/objective: active.*No pull request/s);

  await world.unannounced(
    async () => agent.deleteComment((await issue.statusComments())[0]),
    () => [],
  );
  await maintainer.comment(issue, "/complete");
  expect(await statusOf(issue)).toContain("objective: complete");
});
