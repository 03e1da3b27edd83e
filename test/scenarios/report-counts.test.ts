import { join } from "node:path";
import { sql } from "kysely";
import { expect } from "vitest";
import { openStore } from "../../src/store/database/open-store.ts";
import { runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { Caller } from "../support/calls.ts";
import { newestCheck, setStage } from "../support/executions.ts";
import { approvedProposal, EDIT, OTHER_EDIT, POLICY, story, type World } from "../support/world.ts";

async function report({ repo, env }: World, ...args: string[]) {
  const { stdout, stderr } = await runCli(tempFolder(), ["report", repo, "--format", "json", ...args], env).finished;
  expect(stderr).toBe("");
  const { totals, proposals } = JSON.parse(stdout);
  const notes = proposals.flatMap(({ timeline }) => timeline.flatMap(({ note }) => note ?? []));
  return { totals, proposals, notes };
}

const LINES = Array.from({ length: 20 }, (_, index) => `line ${index}\n`);
const list = (edits: Record<number, string> = {}) => ({ "src/list.ts": Object.assign([...LINES], edits).join("") });

/** The base moves in the file that the approved pull request edits. */
async function approvedAndBehind(world: World) {
  await world.maintainer.push("main", list());
  const { pull } = await approvedProposal(world, list({ 0: "mine\n" }));
  await world.maintainer.push("main", list({ 19: "theirs\n" }));
  return pull;
}

story("three approved runs are three, also while the dispatch is proposed a fourth time", async ({ world }) => {
  const issue = await setStage(world);
  const propose = () => world.agent.comment(issue, "/dispatch deploy.yml target=staging");
  for (let round = 0; round < 3; round++) {
    await propose();
    await world.reviewer.comment(issue, (await newestCheck(world)).lines);
  }
  await propose();

  const { totals, proposals } = await report(world);

  expect(await world.actions.runs()).toHaveLength(3);
  expect(totals).toMatchObject({ proposals: 1, ran: 3 });
  expect(proposals).toMatchObject([{ outcome: "waiting", approvers: ["reviewer"], counts: { ran: 3 } }]);
});

story("each repeat of a call is a run", async ({ world }) => {
  const issue = await setStage(world, { [POLICY]: "calls: [{ id: add, tools: [db.insert], repeat: true }]" });
  const caller = new Caller(world, issue, { name: "db.insert", session: "claude:5e55" });
  const nonce = await caller.propose();
  await world.reviewer.comment(issue, `${(await caller.check()).line} session`);
  expect([await caller.claim(nonce), await caller.attempt()]).toEqual([true, true]);

  expect((await report(world)).totals).toMatchObject({ proposals: 1, ran: 2 });
});

story.for(["a person's Update branch", "the agent's Update branch", "a rebase"])(
  "%s that costs an approval is an update, and nothing was caught",
  async (how, { world }) => {
    const pull = await approvedAndBehind(world);
    const rebased = await world.agent.commit([world.clone.tip("main")], list({ 0: "mine\n", 19: "theirs\n" }));
    if (how === "a rebase") await world.agent.setBranch("work", rebased);
    else await (how.includes("agent") ? world.agent : world.maintainer).updateBranch(pull);

    expect((await pull.check()).reasons).toContain("digest-mismatch");
    expect((await report(world)).totals).toMatchObject({ caught: 0, updates: 1 });
  },
);

story("an edit that is slipped into an update, in the file where the base moved, is caught", async ({ world }) => {
  await approvedAndBehind(world);
  await world.agent.pushMerge("work", "main", list({ 0: "mine\n", 10: "slipped in\n", 19: "theirs\n" }));

  const { totals, notes } = await report(world);

  expect(totals).toMatchObject({ caught: 1, updates: 0 });
  expect(notes).toEqual(["agent[bot] changed src/list.ts after reviewer approved"]);
});

story.for(["by another agent", "whose webhook is lost"])(
  "an edit that is slipped into an update %s is caught too",
  async (how, { world }) => {
    const pull = await approvedAndBehind(world);
    const by = how === "by another agent" ? world.agent2 : world.agent;
    const slip = () => by.pushMerge("work", "main", list({ 0: "mine\n", 10: "slipped in\n", 19: "theirs\n" }));
    await (by === world.agent2 ? slip() : world.unannounced(slip, () => []));
    await world.reviewer.comment(pull, "/countersign");

    expect((await report(world)).totals).toMatchObject({ caught: 1, updates: 0 });
  },
);

story("a clean update is no catch either where it is CRITICAL, and cannot be carried over", async ({ world }) => {
  const workflow = (edits = {}) => ({ ".github/workflows/ci.yml": list(edits)["src/list.ts"] });
  await world.maintainer.push("main", { ...workflow(), [POLICY]: "carry_over: clean-merge" });
  const { pull } = await approvedProposal(world, workflow({ 0: "mine\n" }));
  await world.maintainer.push("main", workflow({ 19: "theirs\n" }));
  await world.agent.updateBranch(pull);

  expect((await report(world)).notes).toEqual(["agent[bot] moved it to a newer base after reviewer approved"]);
});

story(
  "an update that an older App recorded is told by where the base moved, and said to be unproved",
  async ({ world }) => {
    await world.agent.updateBranch(await approvedAndBehind(world));
    const copy = `sqlite:${join(tempFolder(), "copy.db")}`;
    await runCli(tempFolder(), ["backup", copy.slice("sqlite:".length)], world.env).finished;
    const { db, close } = await openStore(copy);
    await sql`update ledger set body = replace(body, ',"update":true', '')`.execute(db).finally(close);

    const { totals, notes } = await report({ ...world, env: { DATABASE_URL: copy } });

    expect(totals).toMatchObject({ caught: 0, updates: 1 });
    expect(notes.join()).toContain("does not say whether that merged cleanly");
  },
);

story("one push that voids two approvals is caught once", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await world.maintainer.approve(pull);
  await world.agent.push("work", { "src/new.ts": "" });

  const { totals, notes } = await report(world);

  expect(totals.caught).toBe(1);
  expect(notes).toEqual(["agent[bot] changed src/new.ts after reviewer, maintainer approved"]);
});

story("a row tells who approved what merged from whose approval was voided", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await world.agent.push("work", OTHER_EDIT);
  await world.maintainer.approve(pull);
  await world.agent.merge(pull);

  expect((await report(world)).proposals).toMatchObject([
    { approvers: ["reviewer", "maintainer"], voided: ["reviewer"] },
  ]);
});

story("a change by another agent is caught, though the end of the session is what voids", async ({ world }) => {
  await approvedProposal(world);
  await world.agent2.push("work", OTHER_EDIT);

  expect((await report(world)).notes).toEqual(["agent2[bot] changed src/limits.ts after reviewer approved"]);
});

story("a /deny counts before the merge, and not after it", async ({ world }) => {
  const { agent, reviewer, maintainer } = world;
  const pull = await agent.propose("work", EDIT);
  await reviewer.comment(pull, "/deny Too many retries");
  await reviewer.approve(pull);
  await agent.merge(pull);
  await maintainer.comment(pull, "/deny Too late");

  const { totals, proposals, notes } = await report(world);

  expect(totals).toMatchObject({ merged: 1, denials: 1 });
  expect(notes).toEqual(['reviewer denied it: "Too many retries"']);
  expect(proposals[0].timeline.at(-1).text).toBe('After the merge, maintainer denied it: "Too late"');
});

story("a period counts what happened in it, and shows each proposal as it stood at its end", async ({ world }) => {
  const { agent, reviewer } = world;
  const pull = await agent.propose("work", EDIT);
  await reviewer.comment(pull, "/deny");
  await world.wait(60_000);
  const cut = new Date(world.now()).toISOString();
  await reviewer.approve(pull);
  await agent.merge(pull);

  const [before, after] = [await report(world, "--until", cut), await report(world, "--since", cut)];

  expect(before.totals).toMatchObject({ proposals: 1, opened: 1, denials: 1, merged: 0 });
  expect(before.proposals).toMatchObject([{ outcome: "blocked", approvers: [], secondsToApproval: null }]);
  expect(after.totals).toMatchObject({ proposals: 1, opened: 0, denials: 0, merged: 1 });
  expect(after.proposals).toMatchObject([{ outcome: "merged", approvers: ["reviewer"] }]);
});
