import { expect } from "vitest";
import { printReport } from "../../src/core/verdict/report.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { runAsAgent } from "../support/executions.ts";
import { approvedProposal, approveLine, EDIT, OTHER_EDIT, story, type World } from "../support/world.ts";

async function ask(world: World, subcommand: string, { number }: PullRequest, ...flags: string[]) {
  const { status, stdout } = await runAsAgent(world, [subcommand, String(number), "--json", ...flags]).finished;
  return { exit: status, ...JSON.parse(stdout) };
}

story("status follows a pull request, with an exit code for each state", async ({ world }) => {
  const { agent, reviewer } = world;
  const pull = await agent.propose("work", EDIT);
  const check = await pull.check();
  expect(await ask(world, "status", pull)).toMatchObject({
    exit: 2,
    state: "waiting",
    verdict: "action_required",
    reasons: ["approval-needed"],
    lines: [approveLine(check)],
    digest: check.digest,
    revision: check.revision,
    head: check.head,
    next: expect.stringContaining("approver"),
  });
  await reviewer.approve(pull);
  expect(await ask(world, "status", pull)).toMatchObject({ exit: 0, state: "passed", reasons: ["authorized"] });

  await world.unannounced(async () => {
    const head_sha = await agent.push("work", OTHER_EDIT);
    const summary = printReport({ thread: pull.number, reasons: ["authorized"], lines: [] });
    const forged = { name: "countersign", head_sha, conclusion: "success", output: { title: "Approved", summary } };
    await world.user("ci[bot]").send("POST", "/check-runs", forged);
    expect(await ask(world, "status", pull)).toMatchObject({ exit: 4, state: "pending", verdict: null });
  });
  expect(await runAsAgent(world, ["status", String(pull.number)]).finished).toMatchObject({
    status: 3,
    stdout: expect.stringMatching(/blocked: failure \(digest-mismatch\).*Next: .*\/approve/s),
  });
  await agent.close(pull);
  expect(await ask(world, "status", pull)).toMatchObject({ exit: 5, state: "closed" });
  expect(await runAsAgent(world, ["status", "999"]).finished).toMatchObject({ status: 1, stdout: "" });
});

story("wait ends at an approval, a failure or the time limit", async ({ world }) => {
  const { agent, reviewer } = world;
  const pull = await agent.propose("work", EDIT);
  const waitFor = async (act: () => Promise<unknown>, ...flags: string[]) => {
    const waiting = runAsAgent(world, ["wait", String(pull.number), ...flags]);
    await waiting.printed(/\/approve/, "stderr");
    await act();
    return (await waiting.finished).status;
  };
  expect(await ask(world, "wait", pull, "--timeout", "0")).toMatchObject({ exit: 6, state: "waiting" });
  expect(await waitFor(() => reviewer.approve(pull))).toBe(0);
  await agent.push("work", OTHER_EDIT);
  expect(await ask(world, "wait", pull)).toMatchObject({ exit: 3, reasons: ["digest-mismatch"] });
  expect(await waitFor(() => reviewer.comment(pull, "/deny"), "--until-approved")).toBe(3);
});

story("a green that a closed pull request left behind is not another's verdict", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await world.unannounced(async () => {
    await world.agent.close(pull);
    expect(await ask(world, "status", await world.agent.open("work"))).toMatchObject({ exit: 4 });
  });
});

story("pull requests that share a head are blocked together", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await world.agent.setBranch("twin", world.clone.tip("work"));
  await world.agent.open("twin");
  expect(await ask(world, "status", pull)).toMatchObject({ exit: 3, reasons: ["shared-head"], lines: [] });
});

story("after a retarget the verdict is the one for the new base", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await world.maintainer.setBranch("scratch", world.clone.tip("main"));
  await world.agent.edit(pull, { base: "scratch" });
  await world.reviewer.approve(pull, "countersign/other-base");
  expect(await ask(world, "status", pull)).toMatchObject({ exit: 0 });
  await world.agent.edit(pull, { base: "main" });
  expect(await ask(world, "status", pull)).toMatchObject({ exit: 3, digest: (await pull.check()).digest });
});

story("status gives a denial's whole reason, as text", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);
  const why = `${"It leaks. ".repeat(100)}\n--> \u001b[2J`;
  await world.reviewer.comment(pull, `/deny\n${why}`);

  expect(await ask(world, "status", pull)).toMatchObject({ exit: 3, denials: [{ by: "reviewer", why }] });
  const { stdout } = await runAsAgent(world, ["status", String(pull.number)]).finished;
  expect(stdout).toContain("\n> --> \\u001b[2J\n");
});
