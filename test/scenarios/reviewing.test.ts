import { expect } from "vitest";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { lines } from "../support/lines.ts";
import { approvedProposal, EDIT, expectCheck, OTHER_EDIT, POLICY, story, type World } from "../support/world.ts";

const FILE = "src/long.ts";

/** The approved change edits line 3 of a file, and then the base edits line 25. */
async function baseMovesUnder(world: World, policy = "", file = FILE) {
  await world.maintainer.push("main", { [file]: lines(), [POLICY]: policy });
  const { pull } = await approvedProposal(world, { [file]: lines({ 3: "approved" }) });
  await world.maintainer.push("main", { [file]: lines({ 25: "from the base" }) });
  const forcePush = async (files: Record<string, string | Buffer>) =>
    world.agent.setBranch(pull.branch, await world.agent.commit([world.clone.tip("main")], files));
  return { pull, forcePush };
}

async function press({ sandbox, settle }: World, run: number, login: string): Promise<void> {
  sandbox.pressButton(run, "approve", login);
  await settle();
}

const status = async (pull: PullRequest) => (await pull.statusComments())[0]?.body ?? "";

story(
  "a mismatch opens with what changed since the approval, free of the base's changes, after a force-push",
  async ({ world }) => {
    const { pull, forcePush } = await baseMovesUnder(world);
    await forcePush({
      [FILE]: lines({ 3: "approved", 14: "slipped in", 25: "from the base" }),
      "src/new.ts": "```\n@team\n",
    });
    const { summary, linesToCopy } = await expectCheck(pull, "failure", "digest-mismatch");
    expect(summary).toMatch(
      /^\*\*Read what changed, .*\n\n\*\*Since the last approval:\*\* 1 file changed and 1 file added to the proposal\./,
    );
    expect(summary.match(/^[+-](?! `| \d|--$).*/gm)).toEqual(["-line 14", "+slipped in", "+```", "+@team"]);
    expect(summary.indexOf("slipped in")).toBeLessThan(summary.indexOf(linesToCopy));
    expect(await status(pull)).toContain("+slipped in");
  },
);

story("it names dropped and binary files, and shows the whole change where the base conflicts", async ({ world }) => {
  await world.maintainer.push("main", { [FILE]: lines() });
  const { pull } = await approvedProposal(world, { ...EDIT, [FILE]: lines({ 3: "approved" }) });
  await world.maintainer.push("main", { [FILE]: lines({ 3: "from the base" }) });
  const files = { [FILE]: lines({ 3: "resolved" }), "logo.png": Buffer.from([0, 1, 255]) };
  await world.agent.setBranch("work", await world.agent.commit([world.clone.tip("main")], files));
  const { summary } = await pull.check();
  expect(summary).toMatch(
    /its whole change[\s\S]*-from the base\n\+resolved[\s\S]*`logo.png` added to the proposal; binary/,
  );
  expect(summary).toContain("`src/limits.ts` dropped from the proposal");
});

story("the button approves its own run's digest, under the rules of the comment", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);
  const first = await pull.check();
  for (const login of ["outsider", "agent[bot]"]) await press(world, first.id, login);
  await expectCheck(pull, "action_required", "approval-needed");
  await world.agent.push("work", OTHER_EDIT);
  await press(world, first.id, "reviewer");
  expect(
    (await pull.replies()).map(({ body }) => /permission|never an approver|no longer the ones/.exec(body)?.[0]),
  ).toEqual(["permission", "never an approver", "no longer the ones"]);
  await press(world, (await expectCheck(pull, "action_required", "approval-needed")).id, "reviewer");
  await expectCheck(pull, "success", "authorized");
});

story("a press that is delivered again does not undo a revoke, and a new press does", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);
  await press(world, (await pull.check()).id, "reviewer");
  const pressed = world.sandbox.webhooks.log.findLast(({ payload }) => payload.action === "requested_action");
  await world.reviewer.comment(pull, "/revoke");
  await world.unannounced(
    async () => {},
    () => (pressed ? [pressed] : []),
  );
  await press(world, (await expectCheck(pull, "action_required", "approval-needed")).id, "reviewer");
  await expectCheck(pull, "success", "authorized");
});

story(
  "by default an update that touches the same file needs a new approval, which its presser may give",
  async ({ world }) => {
    const { pull } = await baseMovesUnder(world);
    await world.reviewer.updateBranch(pull);
    expect((await expectCheck(pull, "failure", "digest-mismatch")).summary).toContain(
      "the same change on a newer base",
    );
    await world.reviewer.approve(pull);
    await expectCheck(pull, "success", "authorized");
  },
);

const CARRY = "carry_over: clean-merge\n";

story("clean-merge carries the approval over Update branch, and again over a rebase", async ({ world }) => {
  const { pull, forcePush } = await baseMovesUnder(world, CARRY);
  const before = await pull.check();
  await world.reviewer.updateBranch(pull);
  expect((await expectCheck(pull, "success", "authorized")).digest).not.toBe(before.digest);
  await world.maintainer.push("main", { [FILE]: lines({ 20: "more", 25: "from the base" }) });
  await forcePush({ [FILE]: lines({ 3: "approved", 20: "more", 25: "from the base" }) });
  await expectCheck(pull, "success", "authorized");
});

const MERGED = lines({ 3: "approved", 25: "from the base" });

story.for([
  ["one more byte", { [FILE]: `${MERGED} ` }],
  ["one more file", { [FILE]: MERGED, "src/more.ts": "" }],
  ["the base's change undone", { [FILE]: lines({ 3: "approved" }) }],
] as const)("clean-merge does not carry %s", async ([, files], { world }) => {
  const { pull, forcePush } = await baseMovesUnder(world, CARRY);
  await forcePush(files);
  await expectCheck(pull, "failure", "digest-mismatch");
});

const PART = { [FILE]: lines({ 3: "approved" }), "README.md": "# Approved\n" };

story.for([
  ["the same bytes", PART],
  ["the same edit among others", { ...PART, [FILE]: MERGED }],
] as const)("clean-merge carries the rest when the base takes in a part, as %s", async ([, taken], { world }) => {
  await world.maintainer.push("main", { [FILE]: lines(), [POLICY]: CARRY });
  const { pull, approved } = await approvedProposal(world, { ...EDIT, ...PART });
  await world.maintainer.push("main", taken);
  await world.reviewer.updateBranch(pull);
  expect((await expectCheck(pull, "success", "authorized")).digest).not.toBe(approved.digest);
});

story.for([
  ["left alone", { "notes.txt": "" }],
  ["edited elsewhere", { [FILE]: lines({ 25: "from the base" }) }],
  ["deleted", { [FILE]: null }],
] as const)("clean-merge does not carry when a file is dropped that the base has %s", async ([, edit], { world }) => {
  const { agent, maintainer, clone } = world;
  await maintainer.push("main", { [FILE]: lines(), [POLICY]: CARRY });
  const { pull } = await approvedProposal(world, { ...EDIT, [FILE]: PART[FILE] });
  await maintainer.push("main", edit);
  await agent.setBranch("work", await agent.commit([clone.tip("main")], EDIT));
  await expectCheck(pull, "failure", "digest-mismatch");
});

const GUARDED = lines({ 3: "guard" });

story.for([
  ["a file", { ...EDIT, [FILE]: GUARDED }, EDIT],
  ["a hunk", { [FILE]: lines({ 3: "guard", 25: "feature" }) }, { [FILE]: lines({ 3: "guard", 25: "feature" }) }],
] as const)("clean-merge does not carry onto an old base that keeps %s from landing", async (files, { world }) => {
  const { agent, maintainer } = world;
  const old = await maintainer.push("main", { [FILE]: GUARDED, [POLICY]: CARRY });
  await maintainer.push("main", { [FILE]: lines() });
  const { pull } = await approvedProposal(world, files[1]);
  await agent.setBranch("work", await agent.commit([old], files[2]));
  await expectCheck(pull, "failure", "digest-mismatch");
});

story("clean-merge carries an update that the base has already left behind in the same file", async ({ world }) => {
  const { pull } = await baseMovesUnder(world, CARRY);
  await world.unannounced(async () => {
    await world.reviewer.updateBranch(pull);
    await world.maintainer.push("main", { [FILE]: lines({ 20: "more", 25: "from the base" }) });
  });
  await expectCheck(pull, "success", "authorized");
});

story("clean-merge never carries a CRITICAL change", async ({ world }) => {
  const { pull } = await baseMovesUnder(world, CARRY, "AGENTS.md");
  await world.reviewer.updateBranch(pull);
  await expectCheck(pull, "failure", "digest-mismatch");
});

story("a busy agent notifies once when it is ready, and once for each approval that is lost", async ({ world }) => {
  const { agent, reviewer, sandbox } = world;
  await agent.setBranch("work", await agent.commit([world.clone.tip("main")], EDIT));
  const pull = await agent.open("work", { draft: true });
  const push = async (from: number) => {
    for (const step of [0, 1]) await agent.push("work", { "src/step.ts": `${from + step}` });
  };
  await push(0);
  expect(await pull.comments()).toEqual([]);
  const { node_id } = await agent.send<{ node_id: string }>("GET", `/pulls/${pull.number}`);
  const query = `mutation { markPullRequestReadyForReview(input: { pullRequestId: "${node_id}" }) { clientMutationId } }`;
  await fetch(`${sandbox.api}/graphql`, {
    method: "POST",
    headers: { authorization: "token agent[bot]" },
    body: JSON.stringify({ query }),
  });
  await world.settle();
  await reviewer.approve(pull);
  expect(await status(pull)).not.toContain("@reviewer");
  await push(2);
  expect(await status(pull)).toContain("@reviewer: your approval no longer holds");
  expect(await pull.replies()).toEqual([]);
  await reviewer.approve(pull);
  await push(4);
  expect(await pull.statusComments()).toHaveLength(1);
  expect(await status(pull)).not.toContain("@reviewer");
  expect((await pull.replies()).map(({ body }) => body)).toEqual([
    expect.stringContaining("@reviewer, your approval no longer holds"),
  ]);
});

story.for(["before", "after"])(
  "a second lost approval is told once when the request fails %s taking effect",
  async (when, { world }) => {
    const { agent, reviewer } = world;
    const { pull } = await approvedProposal(world);
    await agent.push("work", OTHER_EDIT);
    await reviewer.approve(pull);
    world.fail(({ body }) => JSON.stringify(body ?? "").includes("addComment"), {
      status: 502,
      after: when === "after",
    });
    await agent.push("work", { "src/new.ts": "new" });
    await world.wait(60_000);

    expect(await pull.replies()).toHaveLength(1);
    expect(await pull.statusComments()).toHaveLength(1);
    expect(await status(pull)).toContain((await expectCheck(pull, "failure", "digest-mismatch")).linesToCopy);
  },
);

story("a second lost approval is told once where the status comment was deleted unnoticed", async ({ world }) => {
  const { agent, reviewer } = world;
  const { pull } = await approvedProposal(world);
  await agent.push("work", OTHER_EDIT);
  await reviewer.approve(pull);
  await world.unannounced(
    async () => reviewer.deleteComment((await pull.statusComments())[0]),
    () => [],
  );
  await agent.push("work", { "src/new.ts": "new" });

  expect(await pull.replies()).toHaveLength(1);
  expect(await status(pull)).toContain("digest-mismatch");
});

story("the check says so when it is not required, or not pinned to the App", async ({ world }) => {
  const { maintainer, agent } = world;
  const pull = await agent.propose("work", EDIT);
  expect((await pull.check()).summary).not.toContain("countersign protect");
  const [{ id }] = await maintainer.send<{ id: number }[]>("GET", "/rulesets");
  const parameters = {
    strict_required_status_checks_policy: false,
    required_status_checks: [{ context: "countersign" }],
  };
  for (const [rules, warning] of [
    [[{ type: "required_status_checks", parameters }], "not pinned"],
    [[], "not required"],
  ] as const) {
    await maintainer.send("PUT", `/rulesets/${id}`, { rules });
    await maintainer.comment(pull, "/countersign");
    expect((await pull.check()).summary).toContain(warning);
    expect((await pull.check()).summary).toContain(`countersign protect ${world.repo}`);
  }
});

story("what changed since the approval includes the target branch, and a new file's mode", async ({ world }) => {
  const { agent, maintainer, reviewer, clone } = world;
  await maintainer.setBranch("scratch", clone.tip("main"));
  const pull = await agent.propose("work", EDIT, { base: "scratch" });
  await reviewer.approve(pull, "countersign/other-base");
  await agent.push("work", { "src/run.sh": { mode: "100755", content: "true\n" } });
  await agent.edit(pull, { base: "main" });

  const { summary } = await expectCheck(pull, "failure", "digest-mismatch");
  expect(summary).toMatch(/^.*\n\n\*\*Since the last approval:\*\* the target changed from `scratch` to `main`/);
  expect(summary).toContain("`src/run.sh` added to the proposal; mode 100755");
});
