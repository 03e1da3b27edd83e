import { readFileSync } from "node:fs";
import { expect } from "vitest";
import {
  DEPLOY,
  eventually,
  GATED,
  gateStep,
  newestCheck,
  offeredLines,
  readLedger,
  setStage,
  UNGATED,
} from "../support/executions.ts";
import { POLICY, story, type World } from "../support/world.ts";

const STAGING = { target: "staging" };

async function approve(world: World, lines: string): Promise<void> {
  // A step can print its lines a moment before the check has them, and only what was published can be approved.
  await world.settle();
  await world.reviewer.comment(await world.actions.gateIssue(), lines);
}

/** The agent's run fails at its gate at once, and the reviewer approves afterwards. */
async function approvedAfterFailing(world: World): Promise<{ run: number; digest: string }> {
  const run = await world.actions.dispatch(world.agent, STAGING);
  const { status, stdout } = await (await gateStep(world, run, 0)).finished;
  await world.actions.finish(run, "failure");
  const { lines, digest } = await newestCheck(world);
  expect({ status, stdout }).toEqual({ status: 1, stdout: expect.stringContaining(lines.replace("\n", "%0A")) });
  await approve(world, lines);
  return { run, digest };
}

async function admitted(world: World): Promise<number> {
  const run = await world.actions.dispatch(world.agent, STAGING);
  const step = await gateStep(world, run);
  await approve(world, await offeredLines(step));
  expect(await step.finished).toMatchObject({ status: 0 });
  return run;
}

async function protect({ maintainer, sandbox }: World, environment: string): Promise<void> {
  await maintainer.send("PUT", `/environments/${environment}`, {});
  const rule = { integration_id: Number(sandbox.env.APP_ID) };
  await maintainer.send("POST", `/environments/${environment}/deployment_protection_rules`, rule);
}

story("the step waits, goes on when approved, and outputs the digest", async ({ world }) => {
  await setStage(world);
  const run = await admitted(world);
  const { GITHUB_OUTPUT = "" } = await world.sandbox.runs.jobEnv(run);
  expect(readFileSync(GITHUB_OUTPUT, "utf8")).toBe(`digest=${(await newestCheck(world)).digest}\n`);
  expect(await (await gateStep(world, run)).finished, "another job of the same attempt").toMatchObject({ status: 0 });
  await world.wait(180_000);
  await world.actions.finish(run, "success");
  expect((await readLedger(world)).filter(({ type }) => ["claimed", "bypassed"].includes(type))).toMatchObject([
    { claimant: `run/${run}/1` },
  ]);
});

story("approved for staging, run for prod", async ({ world }) => {
  await setStage(world);
  const { digest: approved } = await approvedAfterFailing(world);
  const run = await world.actions.dispatch(world.agent, { target: "prod" });
  const { status, stdout } = await (await gateStep(world, run)).finished;
  expect({ status, stdout }).toEqual({ status: 1, stdout: expect.stringContaining("digest-mismatch") });
  await world.settle();
  const ledger = await readLedger(world);
  const computed = ledger.findLast((event) => event.type === "proposed")?.digest;
  expect(computed).not.toBe(approved);
  expect(ledger).toContainEqual(
    expect.objectContaining({ mismatches: [{ code: "digest-mismatch", approved, computed }] }),
  );
  expect(ledger.map(({ type }) => type)).not.toContain("claimed");
});

story.for(["new run", "re-run"])("an approval that came late is claimed by a %s", async (how, { world }) => {
  await setStage(world);
  let { run } = await approvedAfterFailing(world);
  if (how === "re-run") await world.agent.send("POST", `/actions/runs/${run}/rerun`);
  else run = await world.actions.dispatch(world.agent, STAGING);
  expect(await (await gateStep(world, run, 0)).finished).toMatchObject({ status: 0 });
});

story("a later step of the same attempt claims what an earlier one gave up on", async ({ world }) => {
  await setStage(world);
  const run = await world.actions.dispatch(world.agent, STAGING);
  expect(await (await gateStep(world, run, 0)).finished).toMatchObject({ status: 1 });
  await world.settle();
  await approve(world, (await newestCheck(world)).lines);
  expect(await (await gateStep(world, run, 0)).finished).toMatchObject({ status: 0 });
});

story("a repeat of a step's question that is read late does not take its grant back", async ({ world }) => {
  await setStage(world);
  await approvedAfterFailing(world);
  const run = await world.actions.dispatch(world.agent, STAGING);
  // The first question reaches the issue's queue and stays there. The second stays in the workflow's.
  const issueIsBack = world.fail(({ body }) => JSON.stringify(body ?? "").includes("comments("), { status: 503 });
  await world.actions.askGate(run);
  const listIsBack = world.fail(({ method, path }) => method === "GET" && path.endsWith("/issues"), { status: 503 });
  const bearer = world.sandbox.runs.token(run, { audience: `countersign-${world.sandbox.env.APP_ID}` });
  const body = JSON.stringify({ inputs: STAGING, wait: 600 });
  await fetch(`${world.actions.appUrl()}/api/gate`, {
    method: "POST",
    headers: { authorization: `Bearer ${bearer}` },
    body,
  });
  for (const repair of [issueIsBack, listIsBack]) {
    repair();
    await world.wait(30_000);
    expect(await world.actions.askGate(run)).toMatchObject({ status: "granted" });
  }
});

story("another agent cannot use the approval", async ({ world }) => {
  await setStage(world);
  await approvedAfterFailing(world);
  const run = await world.actions.dispatch(world.agent2, STAGING);
  expect(await (await gateStep(world, run, 0)).finished).toMatchObject({ status: 1 });
});

story("two runs wait for one approval, and one goes on", async ({ world }) => {
  await setStage(world);
  const runs = [await world.actions.dispatch(world.agent, STAGING), await world.actions.dispatch(world.agent, STAGING)];
  const steps = await Promise.all(runs.map((run) => gateStep(world, run)));
  const [lines = ""] = await Promise.all(steps.map((step) => offeredLines(step)));
  await approve(world, lines);
  expect(await Promise.race(steps.map((step) => step.finished))).toMatchObject({ status: 0 });
  const answers = await Promise.all(runs.map((run) => world.actions.askGate(run)));
  expect(answers.map(({ status }) => status).sort()).toEqual(["granted", "waiting"]);
});

story.for([
  ["agent[bot]", "run"],
  ["agent[bot]", "job"],
  ["reviewer2", "run"],
] as const)("%s re-runs an approved %s, which needs a new approval", async ([by, what], { world }) => {
  await setStage(world);
  const run = await admitted(world);
  await world.actions.finish(run, "success");
  const { jobs } = await world.agent.send<{ jobs: { id: number }[] }>("GET", `/actions/runs/${run}/jobs`);
  await world
    .user(by)
    .send("POST", what === "run" ? `/actions/runs/${run}/rerun` : `/actions/jobs/${jobs[0]?.id}/rerun`);
  const step = await gateStep(world, run);
  await approve(world, await offeredLines(step));
  expect(await step.finished).toMatchObject({ status: 0 });
});

story("a re-run of a run that the App dispatched needs a new approval", async ({ world }) => {
  const issue = await setStage(world);
  await world.agent.comment(issue, "/dispatch deploy.yml target=staging");
  await world.reviewer.comment(issue, (await newestCheck(world)).lines);
  const run = (await world.actions.runs())[0]?.id ?? 0;
  await world.actions.finish(run, "success");
  await world.agent.send("POST", `/actions/runs/${run}/rerun`);
  expect(await (await gateStep(world, run, 0)).finished).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("/approve"),
  });
});

story.for([{ status: 503 }, { status: 403, headers: { "retry-after": "60" } }])(
  "the step keeps waiting while GitHub answers $status",
  async (fault, { world }) => {
    await setStage(world);
    const run = await world.actions.dispatch(world.agent, STAGING);
    let repair = world.fail(() => true, fault);
    const step = await gateStep(world, run);
    await step.printed(/neither a yes nor a no/);
    repair();
    const lines = await offeredLines(step);
    await world.settle();

    repair = world.fail(() => true, fault);
    await approve(world, lines);
    expect(await world.actions.askGate(run)).toMatchObject({ status: "waiting" });
    repair();
    await world.wait(61_000);
    expect(await step.finished).toMatchObject({ status: 0 });
  },
);

story("a denial ends the wait", async ({ world }) => {
  await setStage(world);
  const step = await gateStep(world, await world.actions.dispatch(world.agent, STAGING));
  await offeredLines(step);
  await approve(world, "/deny not today");
  expect(await step.finished).toMatchObject({ status: 1, stdout: expect.stringMatching(/::error.*denied/) });
});

story.for([
  ["govern: agents", 0],
  ["govern: everyone", 1],
] as const)("a person's own dispatch under %s", async ([policy, status], { world }) => {
  await setStage(world, { [DEPLOY]: GATED, [POLICY]: policy });
  const run = await world.actions.dispatch(world.reviewer, STAGING);
  expect(await (await gateStep(world, run, 0)).finished).toMatchObject({ status });
});

story("a bad token or bad inputs get a refusal, and the approval is not spent", async ({ world }) => {
  const { sandbox, actions } = world;
  await setStage(world);
  await approvedAfterFailing(world);
  const run = await actions.dispatch(world.agent, STAGING);
  const audience = `countersign-${sandbox.env.APP_ID}`;
  const token = (options = {}) => sandbox.runs.token(run, { audience, ...options });
  const refusal = (bearer: string, inputs: unknown = STAGING) =>
    fetch(`${actions.appUrl()}/api/gate`, {
      method: "POST",
      headers: { authorization: `Bearer ${bearer}` },
      body: JSON.stringify({ inputs, wait: 0 }),
    }).then(async (response) => `${response.status} ${Object.values((await response.json()) as object).join(": ")}`);

  const used = token();
  expect(await refusal(used, "text")).toMatch(/^400 refused/);
  expect(await refusal(used)).toMatch(/^401 refused.*used before/);
  expect(await refusal(token({ claims: { exp: 1000 } }))).toMatch(/^401 refused.*expired/);
  expect(await refusal(token({ forged: true }))).toMatch(/^401 refused.*did not sign/);
  expect(await refusal("nonsense")).toMatch(/^401 refused/);
  expect(await refusal(token({ audience: "countersign-999" }))).toMatch(/^401 refused.*audience/);
  expect(await refusal(token({ claims: { iss: `${sandbox.web}/other` } }))).toMatch(/^401 refused.*iss/);
  expect(await refusal(token({ claims: { event_name: "push" } }))).toMatch(/^403 refused.*workflow_dispatch/);
  const foreign = { repository: "other/app", repository_id: "999999" };
  expect(await refusal(token({ claims: foreign }))).toMatch(/^403 refused.*not installed/);
  expect(await refusal(token(), { note: "x".repeat(300_000) })).toMatch(/^413 refused/);
  for (const [options, inputs, cause] of [
    [{ claims: { run_attempt: "2" } }, STAGING, "current attempt"],
    [{}, { target: "moon" }, "one of staging, prod"],
    [{}, {}, "target is required"],
    [{}, { ...STAGING, colour: "red" }, "no input colour"],
  ] as const) {
    await eventually(async () =>
      expect(await refusal(token(options), inputs)).toMatch(new RegExp(`^200 refused.*${cause}`)),
    );
  }
  expect((await readLedger(world)).map(({ type }) => type)).not.toContain("claimed");
  expect(await (await gateStep(world, run, 0)).finished).toMatchObject({ status: 0 });
});

story("the protection rule passes the App's run and a person's, but not an agent's or a re-run", async ({ world }) => {
  const { actions, agent, reviewer } = world;
  const issue = await setStage(world, { [DEPLOY]: UNGATED });
  await protect(world, "prod");
  await agent.comment(issue, "/dispatch deploy.yml target=prod");
  await reviewer.comment(issue, (await newestCheck(world)).lines);
  await world.wait(3000);
  const approved = (await actions.runs())[0]?.id ?? 0;
  expect(await actions.run(approved)).toMatchObject({ status: "in_progress" });
  expect(await actions.run(await actions.dispatch(reviewer, { target: "prod" }))).toMatchObject({
    status: "in_progress",
  });

  const direct = await actions.dispatch(agent, { target: "prod" });
  await actions.finish(approved, "success");
  await agent.send("POST", `/actions/runs/${approved}/rerun`);
  for (const run of [direct, approved]) expect(await actions.run(run)).toMatchObject({ status: "completed" });
  expect(await agent.send("GET", `/actions/runs/${direct}/approvals`)).not.toContainEqual(
    expect.objectContaining({ state: "approved" }),
  );
});

story("the protection rule turns away a run whose gate step has not asked", async ({ world }) => {
  await setStage(world);
  await protect(world, "prod");
  const run = await world.actions.dispatch(world.agent, { target: "prod" });
  expect(await world.agent.send("GET", `/actions/runs/${run}/approvals`)).toMatchObject([{ state: "rejected" }]);
});

story("the protection rule holds a job while an earlier job's gate step waits", async ({ world }) => {
  const gate = "  gate:\n    steps: [{ uses: acme/countersign@main, with: { countersign-url: x } }]\n";
  await setStage(world, { [DEPLOY]: UNGATED + gate });
  await protect(world, "prod");
  const { run, step, lines } = await world.unannounced(async () => {
    const run = await world.actions.dispatch(world.agent, { target: "prod" });
    const step = await gateStep(world, run, 30, "gate");
    return { run, step, lines: await offeredLines(step) };
  });
  expect(await world.actions.run(run)).toMatchObject({ status: "waiting" });
  await approve(world, lines);
  expect(await step.finished).toMatchObject({ status: 0 });
  expect(await world.actions.run(run)).toMatchObject({ status: "in_progress" });
});
