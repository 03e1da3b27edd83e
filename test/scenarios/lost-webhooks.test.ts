import { expect } from "vitest";
import { DEPLOY, dropRules, LISTED, readLedger, setStage, UNGATED } from "../support/executions.ts";
import { EDIT, OTHER_EDIT, POLICY, story, type World } from "../support/world.ts";

const PROD = { target: "prod" };
const FILES = { [DEPLOY]: UNGATED, [POLICY]: LISTED };

async function lost<T>({ sandbox }: World, step: () => Promise<T>): Promise<T> {
  sandbox.webhooks.hold();
  return step().finally(() => sandbox.webhooks.release(() => [], { traceless: true }));
}

story("the sweep finds an agent's direct push whose delivery was lost for good, once", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: LISTED });
  await dropRules(world);
  const heard = await world.agent.push("main", EDIT);
  const [{ number } = { number: 0 }] = await world.agent.send<{ number: number }[]>("GET", "/issues");
  await world.maintainer.send("PATCH", `/issues/${number}`, { state: "closed" });
  const unheard = await lost(world, () => world.agent.push("main", OTHER_EDIT));
  await lost(world, () => world.maintainer.push("main", { "docs/a.md": "A\n" }));

  await world.recover();
  await world.recover();

  expect(await readLedger(world)).toMatchObject([heard, unheard].map((after) => ({ type: "bypassed", after })));
  expect(await world.agent.send("GET", "/issues")).toMatchObject([
    { body: expect.stringContaining(unheard), comments: 0 },
  ]);
});

story("the sweep finds a run whose webhooks were lost, and a re-run too", async ({ world }) => {
  const { actions, agent } = world;
  await setStage(world, FILES);
  const own = await lost(world, () => actions.dispatch(world.reviewer, PROD));
  const run = await lost(world, () => actions.dispatch(agent, PROD));
  await world.wait(60_000);
  await world.recover();
  await lost(world, () => agent.send("POST", `/actions/runs/${run}/rerun`));
  await world.wait(60_000);
  await world.recover();
  await world.wait(60_000);

  expect(await readLedger(world)).toMatchObject(
    [1, 2].map((attempt) => ({ type: "bypassed", run, attempt, cancelled: true })),
  );
  expect(await actions.run(own)).toMatchObject({ status: "in_progress" });
});

story("the sweep answers a protection rule whose question was lost", async ({ world }) => {
  const { actions, maintainer } = world;
  await setStage(world, FILES);
  await maintainer.send("PUT", "/environments/prod", {});
  const rule = { integration_id: Number(world.sandbox.env.APP_ID) };
  await maintainer.send("POST", "/environments/prod/deployment_protection_rules", rule);
  const run = await lost(world, () => actions.dispatch(world.reviewer, PROD));
  await world.recover();
  expect(await actions.run(run)).toMatchObject({ status: "in_progress" });
});

story("an idle repository costs a sweep one request, and one more if it has workflows", async ({ world }) => {
  const sweep = async (): Promise<number> => {
    await world.wait(3_600_000);
    await world.recover();
    let requests = 0;
    const stop = world.fail(
      ({ path, body }) => {
        if (path.includes(`/${world.repo}/`) || JSON.stringify(body ?? "").includes(`"${world.name}"`)) requests += 1;
        return false;
      },
      { status: 500 },
    );
    await world.recover();
    stop();
    return requests;
  };
  expect(await sweep()).toBe(1);
  await world.maintainer.push("main", FILES);
  expect(await sweep()).toBe(2);
});

story("what happened before the App first heard of the repository is not reported", async ({ world }) => {
  const { sandbox } = world;
  const name = `${world.name}-earlier`;
  const repo = `acme/${name}`;
  const { actions, run } = await lost(world, async () => {
    await sandbox.addRepository(name, FILES);
    const cast = await world.castIn(repo);
    await dropRules(cast);
    await cast.agent.push("main", EDIT);
    return { actions: cast.actions, run: await cast.actions.dispatch(cast.agent, PROD) };
  });

  for (let sweeps = 0; sweeps < 2; sweeps++) {
    await world.wait(60_000);
    await world.recover();
  }

  expect(await readLedger({ env: world.env, name })).toEqual([]);
  expect(await actions.run(run)).toMatchObject({ status: "in_progress" });
});
