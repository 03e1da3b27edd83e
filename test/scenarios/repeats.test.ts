import { expect } from "vitest";
import { runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { Caller } from "../support/calls.ts";
import { setStage } from "../support/executions.ts";
import { eventsOf, exportOf, publicKeyOf, verifyText } from "../support/ledger.ts";
import { expectRefused, POLICY, story } from "../support/world.ts";

const CALLS = `calls:
  - { id: tests, commands: ["npm test"], tools: [db.insert], repeat: true }
  - { id: pair, tools: [db.update], approvals: 2, repeat: true }
  - { id: once, commands: ["npm publish"] }
`;
const session = "claude:5e55";
const shell = (line: string) => ({ argv: ["bash", "-c", line], session });
const verify = async (world) => verifyText(await exportOf(world), { key: publicKeyOf(world) });

async function begin(world, call = shell("npm test") as object, policy = CALLS) {
  const issue = await setStage(world, { [POLICY]: policy });
  const caller = new Caller(world, issue, { session, ...call });
  const nonce = await caller.propose();
  return { issue, caller, nonce, check: await caller.check() };
}

async function repeating(world, policy = CALLS) {
  const { issue, caller, nonce, check } = await begin(world, { name: "db.insert" }, policy);
  const approval = await world.reviewer.comment(issue, `${check.line} session`);
  expect([await caller.claim(nonce), await caller.attempt()]).toEqual([true, true]);
  return { issue, caller, approval };
}

story(
  "a call repeats on one approval, in one comment, and waits as neither a pass nor a failure",
  async ({ world }) => {
    const { agent, reviewer } = world;
    const { issue, caller, nonce, check } = await begin(world);
    expect(check).toMatchObject({ status: "in_progress", conclusion: null, lines: [expect.stringMatching(/@1$/)] });
    for (const text of [`\`${check.lines[0]} session\``, "matches `tests`", `\`${session}\``])
      expect(check.summary).toContain(text);

    await reviewer.comment(issue, `${check.line} session`);
    expect(await caller.runs()).toMatchObject([{ id: check.id, conclusion: "success" }]);
    expect(await caller.claim(nonce)).toBe(true);
    const second = await caller.propose();
    expect(await caller.claim(second)).toBe(true);
    const runs = (await caller.runs()).length;
    const done = await agent.comment(issue, `/countersign done ${caller.digest} ${second} exit=3`);

    expect(await issue.answerTo(done)).toEqual({ thumbsUp: false, replies: [] });
    expect(await caller.runs()).toHaveLength(runs);
    expect((await caller.check()).execution).toMatchObject({ requests: [], claims: [nonce, second] });
    const own = (await issue.comments()).filter(({ body }) => body.startsWith("<!-- countersign"));
    expect(own).toMatchObject([
      { body: expect.stringMatching(/let run 2 times so far.*says that the last run exited with 3/) },
    ]);

    await expectRefused(
      issue,
      await agent.comment(issue, `/countersign claim ${caller.digest}@1 ${second} ${caller.digest}`),
      "only the process",
    );
    await world.wait(3_600_000);
    expect(await caller.check()).toMatchObject({ conclusion: "success", execution: { stage: "consumed" } });
    expect(await caller.attempt()).toBe(false);
    expect((await verify(world)).counts.claims).toBe(2);
    const { stdout } = await runCli(tempFolder(), ["receipt", world.repo, `${issue.number}`], world.env).finished;
    expect(JSON.parse(atob(JSON.parse(stdout).payload)).predicate).toMatchObject({ repeat: 2, action: { session } });
  },
);

story.for([
  ["a revoke", ({ reviewer }, { issue }) => reviewer.comment(issue, "/revoke")],
  ["a denial", ({ maintainer }, { issue }) => maintainer.comment(issue, "/deny")],
  ["an edit", ({ agent }, { approval }) => agent.editComment(approval, "Thanks")],
  ["a lost right", ({ maintainer }) => maintainer.send("PUT", "/collaborators/reviewer", { permission: "pull" })],
  [
    "an edit of its entry",
    ({ maintainer }) => maintainer.push("main", { [POLICY]: CALLS.replace("npm test", "npm t") }),
  ],
  ["another account", ({ maintainer }, { caller }) => caller.propose("unfinished", maintainer)],
] as const)("%s ends the repeats", async ([, act], { world }) => {
  const scene = await repeating(world);
  await act(world, scene);
  expect(await scene.caller.attempt()).toBe(false);
  expect((await verify(world)).counts.claims).toBe(2);
});

story("repeats outlast an unrelated edit and a new tip, and each takes a use", async ({ world }) => {
  const policy = `agents: { coder: { users: ["agent[bot]"], may: { uses: 3 } } }\n${CALLS}`;
  const { caller } = await repeating(world, policy);
  await world.maintainer.push("main", { [POLICY]: policy.replace("npm publish", "npm pack") });
  expect([await caller.attempt(), await caller.attempt()]).toEqual([true, false]);
  expect(await caller.check()).toMatchObject({
    conclusion: "failure",
    reasons: expect.arrayContaining(["no-capability"]),
  });
});

story.for([
  ["", false],
  [" session", true],
] as const)("of two approvers, the second says “%s”", async ([word, repeats], { world }) => {
  const { issue, caller, nonce, check } = await begin(world, { name: "db.update" });
  const first = await world.reviewer.comment(issue, `${check.line} session`);
  expect(await issue.answerTo(first)).toEqual({ thumbsUp: true, replies: [] });
  await world.reviewer2.comment(issue, check.line + word);
  expect([await caller.claim(nonce), await caller.attempt()]).toEqual([true, repeats]);
});

story.for([
  [shell("npm test && npm publish"), "`once` of the policy's `calls` lacks `repeat: true`"],
  [shell("npm $STEP"), "cannot be read"],
  [shell("make"), "no entry"],
  [{ name: "db.insert", session: undefined }, "names no agent's session"],
] as const)("`session` approves nothing for %j", async ([call, why], { world }) => {
  const issue = await setStage(world, { [POLICY]: CALLS });
  const caller = new Caller(world, issue, JSON.parse(JSON.stringify(call)));
  const nonce = await caller.propose();
  const { line, summary } = await caller.check();
  expect(summary).not.toContain(" session` instead");
  await expectRefused(issue, await world.reviewer.comment(issue, `${line} session`), why);
  expect(await caller.claim(nonce)).toBe(false);
});

story("only its claimant reports a call's outcome, and only once", async ({ world }) => {
  const { agent, reviewer } = world;
  const { issue, caller, nonce, check } = await begin(world);
  const done = (word: string): string => `/countersign done ${caller.digest} ${nonce} ${word}`;
  await expectRefused(issue, await agent.comment(issue, done("ok")), "won a claim");
  await reviewer.comment(issue, check.line);
  await caller.claim(nonce);
  await expectRefused(issue, await reviewer.comment(issue, done("ok")), "won a claim");
  await expectRefused(issue, await agent.comment(issue, done("exit=")), "`exit=N`, `ok` or `error`");
  await agent.comment(issue, done("error"));
  await expectRefused(issue, await agent.comment(issue, done("ok")), "already recorded");

  expect(await eventsOf(world, "reported")).toMatchObject([{ claimant: `client/${nonce}`, outcome: { ok: false } }]);
  expect((await issue.comments()).map(({ body }) => body).join()).toContain("The caller says that it failed.");
  await verify(world);
});

story(
  "a caller that reads only completed runs gets one, and a call that ends unused is no failure",
  async ({ world }) => {
    const { issue, caller } = await begin(world, { name: "db.insert" });
    const other = new Caller(world, issue, { name: "db.update" });
    await other.propose();
    await caller.propose("");
    await caller.propose();
    expect(await caller.runs()).toMatchObject([{ conclusion: "action_required" }, { conclusion: "action_required" }]);
    await world.maintainer.editIssue(issue, { state: "closed" });
    expect(await other.runs()).toMatchObject([{ conclusion: "neutral" }]);
  },
);
