import { expect } from "vitest";
import {
  DEPLOY,
  deployDigest,
  GATED,
  gateStep,
  isDispatch,
  isRefLookup,
  LISTED,
  newestCheck,
  offeredLines,
  readLedger,
  setStage,
  UNGATED,
} from "../support/executions.ts";
import { approveLine, EDIT, expectCheck, expectRefused, POLICY, story, type World } from "../support/world.ts";

async function proposed(world: World, line = "/dispatch deploy.yml target=staging") {
  const issue = await setStage(world);
  await world.agent.comment(issue, line);
  return { issue, check: await newestCheck(world) };
}

story("an approved dispatch runs once, is linked, and passes its own gate", async ({ world }) => {
  const { actions, reviewer } = world;
  const { issue, check } = await proposed(world, "/dispatch deploy.yml ref=main target=staging");
  expect(check.digest).toBe(deployDigest(world, { target: "staging", dry_run: "false" }));
  expect(await actions.runs()).toEqual([]);

  await reviewer.comment(issue, check.lines);
  const [run, ...others] = await actions.runs();
  expect([run, others]).toMatchObject([{ status: "in_progress", display_title: "staging|false|" }, []]);
  expect((await issue.comments()).map(({ body }) => body).join()).toContain(`/actions/runs/${run?.id})`);
  expect(await (await gateStep(world, run?.id ?? 0)).finished).toMatchObject({ status: 0 });

  await expectRefused(issue, await reviewer.comment(issue, approveLine(check)), "good for one run");
  expect(await actions.runs()).toHaveLength(1);
});

story("the ref moves before the approval, so nothing is sent", async ({ world }) => {
  const { issue, check } = await proposed(world);
  await world.maintainer.push("main", EDIT);
  await world.reviewer.comment(issue, check.lines);
  expect(await world.actions.runs()).toEqual([]);
  const moved = await newestCheck(world);
  expect(moved.reasons).toContain("digest-mismatch");
  expect((await issue.replies()).at(-1)?.body).toMatch(new RegExp(`${approveLine(moved)}.*tag`, "s"));

  await world.reviewer.comment(issue, moved.lines);
  expect(await world.actions.runs()).toMatchObject([{ head_sha: world.clone.tip("main") }]);
});

story("the ref moves just after the last look, so the run is cancelled and recorded", async ({ world }) => {
  const { issue, check } = await proposed(world);
  const approved = world.clone.tip("main");
  const moved = await world.unannounced(
    () => world.maintainer.push("main", EDIT),
    () => [],
  );
  const { id } = await world.agent.send<{ id: number }>("GET", "");
  // Every look still finds the approved commit. Only the dispatch gets the new one.
  world.fail(isRefLookup, {
    status: 200,
    body: { data: { repository: { databaseId: id, r0: { target: { __typename: "Commit", oid: approved } } } } },
  });
  await world.reviewer.comment(issue, check.lines);
  expect(await world.actions.runs()).toMatchObject([{ head_sha: moved, conclusion: "cancelled" }]);
  expect(await readLedger(world)).toContainEqual(
    expect.objectContaining({ type: "concluded", fate: expect.objectContaining({ kind: "drifted", commit: moved }) }),
  );
});

story.for([
  [true, 1, "started"],
  [false, 0, "not-started"],
] as const)(
  "a dispatch is answered 502 (did start: %s) and never sent again",
  async ([after, runs, kind], { world }) => {
    const { issue, check } = await proposed(world);
    const before = world.sandbox.requests.length;
    world.fail(isDispatch, { status: 502, after, times: 1 });
    await world.reviewer.comment(issue, check.lines);
    await world.wait(180_000);
    expect(await world.actions.runs()).toMatchObject(Array(runs).fill({ status: "in_progress" }));
    expect(world.sandbox.requests.slice(before).filter(isDispatch)).toHaveLength(1);
    expect((await readLedger(world)).filter(({ type }) => type === "concluded")).toMatchObject([{ fate: { kind } }]);
  },
);

story("two approvals race, and each is delivered twice", async ({ world }) => {
  const { issue, check } = await proposed(world);
  await world.unannounced(
    () => Promise.all([world.reviewer, world.reviewer2].map((one) => one.comment(issue, check.lines))),
    (held) => [...held, ...held],
  );
  expect(await world.actions.runs()).toHaveLength(1);
});

story("a rate limit on the dispatch delays it", async ({ world }) => {
  const { issue, check } = await proposed(world);
  world.fail(isDispatch, { status: 429, headers: { "retry-after": "60" }, times: 1 });
  await world.reviewer.comment(issue, check.lines);
  expect(await world.actions.runs()).toEqual([]);
  await world.wait(61_000);
  expect(await world.actions.runs()).toHaveLength(1);
});

story("another order, or a default spelled out, is the same digest", async ({ world }) => {
  const { issue, check } = await proposed(world);
  await world.agent.comment(
    issue,
    '/dispatch .github/workflows/deploy.yml note="" dry_run=false target=staging ref=main',
  );
  expect(await newestCheck(world)).toEqual(check);
  const run = await world.actions.dispatch(world.agent, { dry_run: "false", target: "staging" });
  expect(await offeredLines(await gateStep(world, run))).toContain(check.digest.slice(0, 16));
});

story("a dispatch approved on a pull request's head leaves its check alone", async ({ world }) => {
  await setStage(world);
  const pull = await world.agent.propose("work", EDIT);
  const before = await expectCheck(pull, "action_required", "approval-needed");
  await world.agent.comment(pull, "/dispatch deploy.yml ref=work target=staging");
  await world.reviewer.approve(pull, "countersign/dispatch");
  expect(await world.actions.runs()).toMatchObject([{ head_sha: before.head }]);
  expect(await pull.check()).toEqual(before);
  await expect(world.agent.merge(pull)).rejects.toMatchObject({ status: 405 });
});

story("a request that makes no sense is refused with the cause, and nothing runs", async ({ world }) => {
  const issue = await setStage(world, { [DEPLOY]: GATED, ".github/workflows/ci.yml": "on: push\n" });
  for (const [line, cause] of [
    ["nothing.yml", "there is no workflow"],
    ["ci.yml", "no workflow_dispatch trigger"],
    ["deploy.yml target=prod colour=red", "no input colour"],
    ["deploy.yml", "target is required"],
    ["deploy.yml target=moon", "one of staging, prod"],
    ["deploy.yml target=prod dry_run=maybe", "one of true, false"],
    ["deploy.yml target=prod ref=nowhere", "no branch or tag"],
    ['deploy.yml target=prod note="open', "quote is not closed"],
  ] as const) {
    await expectRefused(issue, await world.agent.comment(issue, `/dispatch ${line}`), cause);
  }
  await expectRefused(issue, await world.outsider.comment(issue, "/dispatch deploy.yml target=prod"), "write");
  expect(await issue.checksOn(world.clone.tip("main"), "countersign/dispatch")).toEqual([]);
  expect(await world.actions.runs()).toEqual([]);
});

story.for([
  ['note="two  words"', "two  words"],
  ["note=a=b==", "a=b=="],
  [`note='say "hi" = x'`, 'say "hi" = x'],
  ['note="it\'s \\"so\\" *a* `b` <c>"', 'it\'s "so" *a* `b` <c>'],
] as const)("%s reaches the run as it was typed", async ([typed, value], { world }) => {
  const { issue, check } = await proposed(world, `/dispatch deploy.yml ${typed} target=prod`);
  await world.reviewer.comment(issue, check.lines);
  const [run] = await world.actions.runs();
  expect(run?.display_title).toBe(`prod|false|${value}`);
  expect(await (await gateStep(world, run?.id ?? 0)).finished).toMatchObject({ status: 0 });
});

story("of several proposals in one thread, only the one that is named is approved or denied", async ({ world }) => {
  const { actions, agent, reviewer } = world;
  const { issue, check: staging } = await proposed(world);
  await agent.comment(issue, "/dispatch deploy.yml target=prod");
  const prod = await newestCheck(world);
  await agent.comment(issue, "/dispatch deploy.yml target=prod dry_run=true");
  const dry = await newestCheck(world);
  await expectRefused(issue, await reviewer.comment(issue, "/approve"), "/approve ");
  await agent.comment(issue, staging.lines);
  await world.reviewer2.comment(issue, `/deny ${prod.digest.slice(0, 16)}: not today`);
  expect((await readLedger(world)).filter(({ type }) => type === "denied")).toMatchObject([{ why: "not today" }]);
  await reviewer.comment(issue, prod.lines);
  expect(await actions.runs()).toEqual([]);

  await reviewer.comment(issue, dry.lines);
  await reviewer.comment(issue, staging.lines);
  expect((await actions.runs()).map((run) => run.display_title).sort()).toEqual(["prod|true|", "staging|false|"]);
});

story("an agent's dispatch that asks nobody is cancelled, recorded and reported", async ({ world }) => {
  const { actions } = world;
  await setStage(world, { [DEPLOY]: UNGATED, [POLICY]: LISTED });
  const run = await actions.dispatch(world.agent, { target: "prod" });
  await world.wait(6000);
  expect(await actions.run(run)).toMatchObject({ conclusion: "cancelled" });
  const check = await newestCheck(world);
  expect(await readLedger(world)).toContainEqual(
    expect.objectContaining({ type: "bypassed", run, digest: check.digest, cancelled: true }),
  );
  const issue = await actions.gateIssue();
  expect((await issue.replies()).at(-1)?.body).toContain("went round the gate");

  await world.reviewer.comment(issue, check.lines);
  await world.wait(180_000);
  expect(await actions.runs()).toMatchObject([{ status: "in_progress", display_title: "prod|false|" }, { id: run }]);
});

story("one that was over before the App heard of it is still reported", async ({ world }) => {
  await setStage(world, { [DEPLOY]: UNGATED, [POLICY]: LISTED });
  await world.unannounced(async () => {
    await world.actions.finish(await world.actions.dispatch(world.agent, { target: "prod" }), "success");
  });
  await world.wait(6000);
  expect(await newestCheck(world)).toMatchObject({ conclusion: "failure", title: "Ran without approval" });
  expect((await readLedger(world)).filter(({ type }) => type === "bypassed")).toMatchObject([{ cancelled: false }]);
});

story("a run that has a gate step and never reaches it is cancelled", async ({ world }) => {
  await setStage(world);
  const run = await world.actions.dispatch(world.agent, { target: "prod" });
  expect(await world.actions.run(run)).toMatchObject({ status: "in_progress" });
  await world.wait(121_000);
  expect(await world.actions.run(run)).toMatchObject({ conclusion: "cancelled" });
});

story("a run that is deleted before the App can read it is recorded, and not asked for forever", async ({ world }) => {
  await setStage(world, { [DEPLOY]: UNGATED });
  const isRead = ({ path }: { path: string }) => path.includes(`/${world.actions.repo}/actions/runs/`);
  world.fail(isRead, { status: 404 });
  const run = await world.actions.dispatch(world.agent, { target: "prod" });
  await world.wait(3_600_000);
  const reads = world.sandbox.requests.filter(isRead).length;
  await world.wait(3_600_000);
  expect(world.sandbox.requests.filter(isRead)).toHaveLength(reads);
  expect(await readLedger(world)).toContainEqual({ type: "run-vanished", run });
});

story.for([
  ["a person's dispatch", "govern: agents", "reviewer", null],
  ["a person's dispatch", "govern: everyone", "reviewer", "cancelled"],
  ["an agent's dispatch", `${LISTED}mode: observe`, "agent[bot]", null],
] as const)("%s with no gate step, under %s", async ([, policy, by, conclusion], { world }) => {
  await setStage(world, { [DEPLOY]: UNGATED, [POLICY]: policy });
  const run = await world.actions.dispatch(world.user(by), { target: "prod" });
  await world.wait(180_000);
  expect(await world.actions.run(run)).toMatchObject({ conclusion });
});

story(
  "a dispatch that is proposed again gets a new comment, and each earlier run keeps its link",
  async ({ world }) => {
    const { actions, agent, reviewer } = world;
    const { issue } = await proposed(world);
    for (let round = 0; round < 2; round++) {
      await reviewer.comment(issue, (await newestCheck(world)).lines);
      await agent.comment(issue, "/dispatch deploy.yml target=staging");
    }
    await agent.comment(issue, "/dispatch deploy.yml target=staging");

    const runs = (await actions.runs()).map(({ id }) => id).sort((a, b) => a - b);
    const shown = (await issue.comments()).filter(({ body }) => body.startsWith("<!-- countersign:status"));
    expect(shown.map(({ body }) => Number(/actions\/runs\/(\d+)/.exec(body)?.[1] ?? 0))).toEqual([...runs, 0]);
    expect(shown.map(({ body }) => body.includes("staging"))).toEqual([false, false, true]);
    expect(shown[2]?.body).toContain((await newestCheck(world)).lines);
  },
);
