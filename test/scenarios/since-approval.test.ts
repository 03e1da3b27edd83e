import { expect } from "vitest";
import type { Files } from "../../src/sandbox/script/fast-import-commit.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { cost } from "../support/cost.ts";
import { lines } from "../support/lines.ts";
import { approvedProposal, EDIT, expectCheck, POLICY, story, type World } from "../support/world.ts";

const FILE = "src/routes.ts";
const GUARDED = lines({ 3: "requireAdmin();" });
const FEATURE = lines({ 3: "requireAdmin();", 25: "route('/drop-db');" });

/** The summary's opening, and the lines that its diffs add and remove. */
async function since(pull: PullRequest): Promise<{ text: string; diff: string[] }> {
  const [text = ""] = (await expectCheck(pull, "failure", "digest-mismatch")).summary.split("- `digest-mismatch`");
  return { text, diff: text.match(/^[+-](?! `).*/gm) ?? [] };
}

/** The base once had the guard and has lost it. After the approval, the agent goes back to the commit that had it. */
async function moveToOlderBase(world: World, approved: Files, pushed: Files, policy = ""): Promise<PullRequest> {
  const { agent, maintainer } = world;
  const old = await maintainer.push("main", { [FILE]: GUARDED, [POLICY]: policy });
  await maintainer.push("main", { [FILE]: lines() });
  const { pull } = await approvedProposal(world, approved);
  await agent.setBranch("work", await agent.commit([old], pushed));
  return pull;
}

story.for(["", "carry_over: clean-merge"])(
  "the same file on an older base shows the line that left the change, under the policy %j",
  async (policy, { world }) => {
    const { text, diff } = await since(await moveToOlderBase(world, { [FILE]: FEATURE }, { [FILE]: FEATURE }, policy));

    expect(diff).toEqual(["-requireAdmin();", "+line 3"]);
    expect(text).not.toMatch(/the same|clean update/);
  },
);

story("a file that an older base takes out of the proposal shows what no longer lands", async ({ world }) => {
  const { text, diff } = await since(await moveToOlderBase(world, { ...EDIT, [FILE]: GUARDED }, EDIT));

  expect(text).toContain("`src/routes.ts` dropped from the proposal.");
  expect(diff).toEqual(["-requireAdmin();", "+line 3"]);
});

story("an older base that changes nothing in what lands is not called newer", async ({ world }) => {
  const approved = { [FILE]: lines({ 25: "route('/drop-db');" }) };
  const { text, diff } = await since(await moveToOlderBase(world, approved, { [FILE]: FEATURE }));

  expect(text).toContain("it starts from another version of the file, and would land the same");
  expect(text).not.toContain("newer");
  expect(diff).toEqual([]);
});

story("a file that left because the base took it in is said to be there already", async ({ world }) => {
  const { pull } = await approvedProposal(world, { ...EDIT, [FILE]: GUARDED });
  await world.maintainer.push("main", { [FILE]: GUARDED });
  await world.reviewer.updateBranch(pull);

  const { text, diff } = await since(pull);

  expect(text).toContain("`src/routes.ts` dropped from the proposal; the base has that change already.");
  expect(diff).toEqual([]);
});

story("a new file that is left out shows its lines, and is not called deleted", async ({ world }) => {
  const { pull } = await approvedProposal(world, { ...EDIT, "src/guard.ts": "requireAdmin();\n" });
  await world.agent.push("work", { "src/guard.ts": null });

  const { text, diff } = await since(pull);

  expect(text).toContain("`src/guard.ts` dropped from the proposal.");
  expect(diff).toEqual(["-requireAdmin();"]);
});

story("a dropped file that the base has rewritten shows the approved change in reverse", async ({ world }) => {
  const { agent, maintainer } = world;
  await maintainer.push("main", { [FILE]: lines() });
  const { pull } = await approvedProposal(world, { ...EDIT, [FILE]: GUARDED });
  const tip = await maintainer.push("main", { [FILE]: lines({ 3: "from the base" }) });
  await agent.setBranch("work", await agent.commit([tip], EDIT));

  const { text, diff } = await since(pull);

  expect(text).toContain("the approved change in reverse");
  expect(diff).toEqual(["-requireAdmin();", "+line 3"]);
});

story.for([
  ["an update", FILE, {}, true],
  ["an update with an edit", FILE, EDIT, false],
  ["an update of a CRITICAL file", "AGENTS.md", {}, false],
] as const)("without carry-over, the setting is named only where it would have held: %s", async (given, { world }) => {
  const [, path, more, named] = given;
  const { agent, maintainer, clone } = world;
  await maintainer.push("main", { [path]: lines() });
  const { pull } = await approvedProposal(world, { [path]: lines({ 25: "route('/drop-db');" }) });
  await maintainer.push("main", { [path]: GUARDED });
  const update = await agent.commit([clone.tip("work"), clone.tip("main")], { [path]: FEATURE, ...more });

  const requests = await cost(world, () => agent.setBranch("work", update));

  expect(/clean update.*`carry_over: clean-merge`/.test((await since(pull)).text)).toBe(named);
  // As many as for any update from a base that edited the same file.
  expect(requests.length, requests.join("\n")).toBeLessThanOrEqual(6);
});
