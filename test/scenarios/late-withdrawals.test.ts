import { expect } from "vitest";
import type { Delivery } from "../../src/sandbox/start-sandbox.ts";
import { runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { Caller } from "../support/calls.ts";
import { newestCheck, setStage } from "../support/executions.ts";
import { eventsOf, exportOf, publicKeyOf, verifyText } from "../support/ledger.ts";
import { acceptedObjective, approvedProposal, EDIT, POLICY, story, type World } from "../support/world.ts";

/** Plays `steps` in a second of their own. Their webhooks come when the returned function is called. */
async function delayed(world: World, steps: () => Promise<unknown>): Promise<() => Promise<void>> {
  const late: Delivery[] = [];
  await world.wait(1000);
  await world.unannounced(steps, (held) => {
    late.push(...held);
    return [];
  });
  await world.wait(1000);
  return () => world.unannounced(world.settle, () => late);
}

story.for([
  ["/deny", ["denied", "approval-needed"]],
  ["/revoke", ["approval-needed"]],
] as const)("a deleted %s that is heard after the merge makes that a bypass", async ([command, reasons], { world }) => {
  const { agent, reviewer } = world;
  const { pull, approved } = await approvedProposal(world);
  const deliver = await delayed(world, async () => agent.deleteComment(await reviewer.comment(pull, command)));
  await agent.merge(pull);
  expect(await eventsOf(world, "merged")).toMatchObject([{ authorized: true }]);

  await deliver();
  await reviewer.comment(pull, "/countersign");

  const commit = (await eventsOf(world, "merged"))[0]?.commit;
  const withdrawals = [{ by: { login: "reviewer" } }];
  expect(await eventsOf(world, "bypassed")).toMatchObject([
    { how: "withdrawn", commit, binding: { digest: approved.digest }, reasons, withdrawals },
  ]);
  expect((await pull.comments()).filter(({ body }) => body.includes("merge had lost its authority"))).toHaveLength(1);
  const { counts, notes } = await verifyText(await exportOf(world), { key: publicKeyOf(world) });
  expect(counts).toMatchObject({ merges: 1, bypasses: 1, withdrawn: 1 });
  expect(notes.join()).toContain(`after its authority was withdrawn by reviewer (${reasons.join(", ")})`);
  const cli = (...args: string[]) => runCli(tempFolder(), args, world.env).finished;
  expect((await cli("receipt", world.repo, `${pull.number}`)).stderr).toContain("was merged without authority");
  const { totals } = JSON.parse((await cli("report", world.repo, "--format", "json")).stdout);
  expect(totals).toMatchObject({ merged: 0, bypasses: 1 });
});

story.for([
  ["write", "admin", 1],
  ["admin", "write", 0],
] as const)(
  "a writer's late denial counts by the policy of the merge, which asks for %s, and not by today's %s",
  async ([then, today, bypasses], { world }) => {
    const { agent, reviewer, maintainer } = world;
    await maintainer.push("main", { [POLICY]: `approvers: { permission: ${then} }\n` });
    const pull = await agent.propose("work", EDIT);
    await maintainer.approve(pull);
    const deliver = await delayed(world, async () => agent.deleteComment(await reviewer.comment(pull, "/deny")));
    await agent.merge(pull);
    await maintainer.push("main", { [POLICY]: `approvers: { permission: ${today} }\n` });

    await deliver();

    expect(await eventsOf(world, "bypassed")).toHaveLength(bypasses);
  },
);

story("a merge is no bypass for a spare approval, a reader's denial, or one that came after it", async ({ world }) => {
  const { agent, reviewer, maintainer, outsider } = world;
  const { pull } = await approvedProposal(world);
  await maintainer.approve(pull);
  const deliver = await delayed(world, async () => {
    await agent.deleteComment(await maintainer.comment(pull, "/revoke"));
    await agent.deleteComment(await outsider.comment(pull, "/deny"));
  });
  await agent.merge(pull);

  await world.wait(1000);
  await reviewer.comment(pull, "/deny");
  await deliver();

  expect(await eventsOf(world, "bypassed")).toEqual([]);
});

story.for([
  ["/deny", "before", "cancelled"],
  ["/revoke", "before", "cancelled"],
  ["/deny", "after", null],
])("a %s from %s a dispatch is sent leaves its run's conclusion %s", async ([command, when, conclusion], { world }) => {
  const { actions, agent, reviewer } = world;
  const issue = await setStage(world);
  await agent.comment(issue, "/dispatch deploy.yml target=staging");
  const { lines } = await newestCheck(world);
  const repair = world.fail(({ method, path }) => method === "GET" && path.endsWith("deploy.yml/runs"), {
    status: 502,
  });
  await reviewer.comment(issue, lines);
  expect([await eventsOf(world, "claimed"), await actions.runs()]).toMatchObject([[{ claimant: "app" }], []]);

  if (when === "before") await delayed(world, () => reviewer.comment(issue, command as string));
  repair();
  await world.wait(10_000);
  await world.wait(1000);
  if (when === "after") await reviewer.comment(issue, command as string);

  const runs = await actions.runs();
  expect(runs).toMatchObject([{ conclusion }]);
  expect(await eventsOf(world, "bypassed")).toMatchObject(conclusion ? [{ how: "withdrawn", run: runs[0]?.id }] : []);
});

story.for(["completed", "accepted anew", "robbed of its acceptance"])(
  "a merge under an objective that was %s, unknown to the App, is a bypass",
  async (how, { world }) => {
    const { agent, maintainer, reviewer } = world;
    const { issue, acceptance, body } = await acceptedObjective(world, "- [ ] Raise the retries in `src/limits.ts`");
    const pull = await agent.propose("work", EDIT, { body });
    await reviewer.approve(pull);
    const deliver = await delayed(world, () => {
      if (how === "completed") return maintainer.comment(issue, "/complete");
      return how === "accepted anew" ? maintainer.accept(issue, "@copilot") : agent.deleteComment(acceptance);
    });

    await agent.merge(pull);
    await deliver();

    expect(await eventsOf(world, "bypassed")).toMatchObject([
      { reasons: expect.arrayContaining(["objective-inactive"]) },
    ]);
  },
);

story("completing an objective after the merge makes no bypass", async ({ world }) => {
  const { agent, maintainer, reviewer } = world;
  const { issue, acceptance, body } = await acceptedObjective(world, "- [ ] Raise the retries in `src/limits.ts`");
  const pull = await agent.propose("work", EDIT, { body });
  await reviewer.approve(pull);
  await agent.merge(pull);

  await world.wait(1000);
  await maintainer.comment(issue, "/complete");
  await agent.deleteComment(acceptance);

  expect((await eventsOf(world, "objective-ended")).at(-1)).toMatchObject({ status: "completed" });
  expect(await eventsOf(world, "bypassed")).toEqual([]);
});

story.for(["run", "returned unsent"])(
  "a deleted denial of a first run makes that a bypass, though a second claim has since been %s",
  async (second, { world }) => {
    const { actions, agent, maintainer, reviewer } = world;
    const issue = await setStage(world);
    const repair = world.fail(({ path }) => path.endsWith("deploy.yml/runs"), { status: 502 });
    await agent.comment(issue, "/dispatch deploy.yml target=staging");
    await reviewer.comment(issue, (await newestCheck(world)).lines);
    const deliver = await delayed(world, async () => agent.deleteComment(await reviewer.comment(issue, "/deny")));
    repair();
    await world.wait(10_000);
    const [first] = await actions.runs();

    await world.wait(1000);
    await agent.comment(issue, "/dispatch deploy.yml target=staging");
    const mend = world.fail(({ path }) => path.endsWith("deploy.yml/runs"), { status: 502 });
    await reviewer.comment(issue, (await newestCheck(world)).lines);
    if (second !== "run") await maintainer.comment(issue, "/deny");
    mend();
    await world.wait(10_000);
    const good = (await actions.runs()).filter(({ id }) => id !== first?.id);
    expect(good).toHaveLength(second === "run" ? 1 : 0);
    await deliver();

    expect(await eventsOf(world, "bypassed")).toMatchObject([{ how: "withdrawn", run: first?.id }]);
    expect((await verifyText(await exportOf(world), { key: publicKeyOf(world) })).counts).toMatchObject({
      withdrawn: 1,
    });
    const receipt = (run?: number) =>
      runCli(tempFolder(), ["receipt", world.repo, `${issue.number}`, "--run", `${run}`], world.env).finished;
    expect((await receipt(first?.id)).stderr).toContain("no such merge or run");
    for (const { id } of good) expect((await receipt(id)).stdout).toContain("payloadType");
  },
);

story(
  "each repeat that came after a late revoke is a bypass, and the one before it keeps its receipt",
  async ({ world }) => {
    const { agent, reviewer } = world;
    const issue = await setStage(world, { [POLICY]: "calls: [{ id: writes, tools: [db.insert], repeat: true }]\n" });
    const caller = new Caller(world, issue, { name: "db.insert", session: "mcp:1" });
    const first = await caller.propose();
    await reviewer.comment(issue, `${(await caller.check()).line} session`);
    await caller.claim(first);
    const deliver = await delayed(world, async () => agent.deleteComment(await reviewer.comment(issue, "/revoke")));
    expect([await caller.attempt(), await caller.attempt()]).toEqual([true, true]);

    await deliver();

    expect(await caller.attempt()).toBe(false);
    const { counts } = await verifyText(await exportOf(world), { key: publicKeyOf(world) });
    expect(counts).toMatchObject({ claims: 3, withdrawn: 2 });
    const { stdout } = await runCli(tempFolder(), ["receipt", world.repo, `${issue.number}`], world.env).finished;
    expect(JSON.parse(atob(JSON.parse(stdout).payload)).predicate.repeat).toBe(1);
  },
);
