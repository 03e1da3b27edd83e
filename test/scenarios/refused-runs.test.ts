import { expect, onTestFinished } from "vitest";
import {
  DEPLOY,
  GATED,
  gateStep,
  isDispatch,
  LISTED,
  newestCheck,
  offeredLines,
  readLedger,
  setStage,
  UNGATED,
} from "../support/executions.ts";
import { EDIT, POLICY, story, type World } from "../support/world.ts";

const PROD = { target: "prod" };
const TOLERANT = GATED.replace("- { uses", "- { continue-on-error: true, uses");

async function bypasses(world: World) {
  return (await readLedger(world)).filter(({ type }) => type === "bypassed");
}

/** The agent's run waits at its gate, and the reviewer denies it. */
async function deniedRun(world: World, workflow: string): Promise<number> {
  await setStage(world, { [DEPLOY]: workflow });
  const run = await world.actions.dispatch(world.agent, PROD);
  const step = await gateStep(world, run);
  await offeredLines(step);
  await world.settle();
  await world.reviewer.comment(await world.actions.gateIssue(), "/deny no");
  expect(await step.finished).toMatchObject({ status: 1 });
  return run;
}

async function approvedRun(world: World, files: Record<string, string>): Promise<number> {
  const issue = await setStage(world, files);
  await world.agent.comment(issue, "/dispatch deploy.yml target=prod");
  await world.reviewer.comment(issue, (await newestCheck(world)).lines);
  await world.wait(3000);
  return (await world.actions.runs())[0]?.id ?? 0;
}

function withQuirk({ sandbox }: World, name: "dispatchTakesRunDetails" | "runsHaveTriggeringActor"): void {
  sandbox.quirks[name] = false;
  onTestFinished(() => {
    sandbox.quirks[name] = true;
  });
}

story("a denied run that is written to go on is cancelled and recorded", async ({ world }) => {
  const run = await deniedRun(world, TOLERANT);
  expect(await world.actions.run(run)).toMatchObject({ conclusion: "cancelled" });
  expect(await bypasses(world)).toMatchObject([{ run, cancelled: true }]);
  expect((await newestCheck(world)).reasons).toContain("denied");
});

story("one that went on and failed before it could be cancelled is recorded", async ({ world }) => {
  await setStage(world, { [DEPLOY]: TOLERANT });
  const run = await world.actions.dispatch(world.agent, PROD);
  const repair = world.fail(({ path }) => path.endsWith("/cancel"), { status: 503 });
  await world.actions.askGate(run);
  await world.actions.finish(run, "failure");
  repair();
  await world.wait(60_000);
  expect(await bypasses(world)).toMatchObject([{ run, cancelled: false }]);
});

story.for([
  ["has a job beside its gate", `${GATED}  beside: { runs-on: ubuntu-latest, steps: [{ run: ./deploy }] }\n`, 1],
  ["does nothing before its gate", TOLERANT, 0],
] as const)("the agent cancels its own waiting run, whose copy %s", async ([, workflow, recorded], { world }) => {
  const { actions, agent } = world;
  await setStage(world);
  await agent.propose("own", { [DEPLOY]: workflow });
  const run = await actions.dispatch(agent, PROD, "deploy.yml", "own");
  await offeredLines(await gateStep(world, run));
  await agent.send("POST", `/actions/runs/${run}/cancel`);
  await world.wait(6000);
  expect(await bypasses(world)).toHaveLength(recorded);
});

const SET_UP = ".github/actions/set-up/action.yml";
const composite = (run: string): string => `runs: { using: composite, steps: [{ shell: sh, run: ${run} }] }\n`;
const WITH_SET_UP = GATED.replace("    steps:\n", "    steps:\n      - { uses: ./.github/actions/set-up }\n");
const padding = (bytes: number): string => `#${" ".repeat(bytes)}\n`;

/** The workflow calls so many actions ahead of its set-up, in a job that waits for the gate. */
function withDecoys(count: number, bytes: number): Record<string, string> {
  const names = Array.from({ length: count }, (_, at) => `decoys/${at}`);
  const job = `  later: { needs: deploy, runs-on: ubuntu-latest, steps: [${names.map((name) => `{ uses: ./${name} }`)}] }\n`;
  return {
    ...Object.fromEntries(names.map((name) => [`${name}/action.yml`, composite("echo") + padding(bytes)])),
    [DEPLOY]: WITH_SET_UP.replace("jobs:\n", `jobs:\n${job}`),
    [SET_UP]: composite("./deploy"),
  };
}

story.for([
  ["nothing", 0, () => ({ ...withDecoys(2, 0), [SET_UP]: composite("make") })],
  [
    "a step below what GitHub gives of a file",
    1,
    () => ({ [SET_UP]: `name: x\n${padding(600_000)}${composite("./deploy")}` }),
  ],
  [
    "a step in an action.yaml, beside a folder",
    1,
    () => ({ [SET_UP]: null, [`${SET_UP}/x`]: "", [SET_UP.replace("yml", "yaml")]: composite("./deploy") }),
  ],
  ["a step behind 50 other files", 1, () => withDecoys(50, 0)],
  ["a step behind 2 MiB of other files", 1, () => withDecoys(5, 450_000)],
] as const)("the agent's copy of a refused run hides %s", async ([, recorded, files], { world }) => {
  const { actions, agent } = world;
  await setStage(world, { [DEPLOY]: WITH_SET_UP, [SET_UP]: composite("make") });
  await agent.propose("own", files());
  const run = await actions.dispatch(agent, PROD, "deploy.yml", "own");
  await actions.askGate(run);
  await actions.finish(run, "failure");
  await world.wait(60_000);
  expect(await bypasses(world)).toHaveLength(recorded);
});

story("a denied run that stops at its gate is no bypass", async ({ world }) => {
  const run = await deniedRun(world, GATED);
  await world.wait(20_000);
  await world.actions.finish(run, "failure");
  await world.wait(600_000);
  expect(await world.actions.run(run)).toMatchObject({ conclusion: "failure" });
  expect(await bypasses(world)).toEqual([]);
});

story("nor is one of an older commit, whose set-up the default branch has since changed", async ({ world }) => {
  const { actions, agent } = world;
  const withSetUp = (step: string): string => GATED.replace("    steps:\n", `    steps:\n      - { uses: ${step} }\n`);
  await setStage(world, { [DEPLOY]: withSetUp("actions/checkout@v4") });
  await agent.propose("older", EDIT);
  await world.maintainer.push("main", { [DEPLOY]: withSetUp("actions/checkout@v5") });
  const run = await actions.dispatch(agent, PROD, "deploy.yml", "older");
  expect(await (await gateStep(world, run, 0)).finished).toMatchObject({ status: 1 });
  await actions.finish(run, "failure");
  expect(await bypasses(world)).toEqual([]);
});

story("a denied run that is still going two minutes later is cancelled, whatever its file says", async ({ world }) => {
  const run = await deniedRun(world, GATED);
  await world.wait(121_000);
  expect(await bypasses(world)).toMatchObject([{ run, cancelled: true }]);
});

story("a run that waits at its gate is left to wait", async ({ world }) => {
  await setStage(world, { [DEPLOY]: TOLERANT });
  const run = await world.actions.dispatch(world.agent, PROD);
  const step = await gateStep(world, run);
  const lines = await offeredLines(step);
  await world.wait(600_000);
  await world.reviewer.comment(await world.actions.gateIssue(), lines);
  expect(await step.finished).toMatchObject({ status: 0 });
  expect(await bypasses(world)).toEqual([]);
});

story("a run that outlives its cancellation is ended by force", async ({ world }) => {
  await setStage(world, { [DEPLOY]: UNGATED, [POLICY]: LISTED });
  world.fail(({ path }) => path.endsWith("/cancel"), { status: 202, body: {} });
  const run = await world.actions.dispatch(world.agent, PROD);
  expect(await world.actions.run(run)).toMatchObject({ status: "in_progress" });
  await world.wait(31_000);
  expect(await world.actions.run(run)).toMatchObject({ conclusion: "cancelled" });
});

story.for([
  ["maintainer", "failure", "govern: agents", "granted"],
  ["maintainer", "success", "govern: agents", "waiting"],
  ["maintainer", "failure", "govern: everyone", "waiting"],
  ["agent[bot]", "failure", "govern: agents", "waiting"],
] as const)(
  "%s re-runs an approved run that ended in %s, under %s: %s",
  async ([by, end, policy, status], { world }) => {
    const run = await approvedRun(world, { [DEPLOY]: GATED, [POLICY]: policy });
    await world.actions.finish(run, end);
    await world.user(by).send("POST", `/actions/runs/${run}/rerun`);
    expect(await world.actions.askGate(run)).toMatchObject({ status });
  },
);

story(
  "an admin's re-run of an approved run that failed runs, also after an agent's was cancelled",
  async ({ world }) => {
    const run = await approvedRun(world, { [DEPLOY]: UNGATED, [POLICY]: LISTED });
    await world.actions.finish(run, "failure");
    await world.agent.send("POST", `/actions/runs/${run}/rerun`);
    await world.maintainer.send("POST", `/actions/runs/${run}/rerun`);
    await world.wait(180_000);
    expect(await world.actions.run(run)).toMatchObject({ status: "in_progress" });
    expect(await bypasses(world)).toMatchObject([{ attempt: 2 }]);
    expect((await readLedger(world)).at(-1)).toMatchObject({ type: "noted", attempt: 3, by: { login: "maintainer" } });
  },
);

story("an Enterprise Server that refuses return_run_details gets one run, which passes its gate", async ({ world }) => {
  withQuirk(world, "dispatchTakesRunDetails");
  const run = await approvedRun(world, { [DEPLOY]: GATED });
  await world.wait(180_000);
  expect(await world.actions.runs()).toMatchObject([{ status: "in_progress" }]);
  expect(await world.actions.askGate(run)).toMatchObject({ status: "granted" });
});

story("any other 422 is final, and the value that it quotes is not recorded", async ({ world }) => {
  const before = world.sandbox.requests.length;
  world.fail(isDispatch, { status: 422, body: { message: "Provided value 'prod' for input 'target' is not allowed" } });
  await approvedRun(world, { [DEPLOY]: GATED });
  expect(world.sandbox.requests.slice(before).filter(isDispatch)).toHaveLength(1);
  expect((await readLedger(world)).find(({ type }) => type === "concluded")).toMatchObject({
    fate: { kind: "rejected", message: expect.stringContaining("value '…' for input 'target'") },
  });
});

story("a run with no triggering_actor is its actor's, and a re-run by nobody needs an approval", async ({ world }) => {
  const { actions } = world;
  withQuirk(world, "runsHaveTriggeringActor");
  const approved = await approvedRun(world, { [DEPLOY]: GATED });
  expect(await actions.askGate(approved)).toMatchObject({ status: "granted" });
  const own = await actions.dispatch(world.reviewer, PROD);
  expect(await actions.askGate(own)).toMatchObject({ status: "granted" });
  await actions.finish(own, "success");
  await world.agent.send("POST", `/actions/runs/${own}/rerun`);
  expect(await actions.askGate(own)).toMatchObject({ status: "waiting" });
});
