import { expect } from "vitest";
import { Subject } from "../../src/core/signature/statement.ts";
import { readReport } from "../../src/core/verdict/report.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { DEPLOY } from "../support/executions.ts";
import { newOrganization } from "../support/organization.ts";
import { makeKey, signedComment } from "../support/ssh-keys.ts";
import { EDIT, expectCheck, OTHER_EDIT, POLICY, story, type World } from "../support/world.ts";

const KEY = makeKey();
const JOBS = "jobs: { deploy: { runs-on: ubuntu-latest, environment: prod, steps: [] } }\n";

async function setUp({ maintainer, sandbox }: World, push = "{ branches: [main] }", more = ""): Promise<void> {
  await maintainer.push("main", {
    [POLICY]: `approvers: { keys: { maintainer: ["${KEY.line}"] }, self: signed }\n${more}`,
    [DEPLOY]: `on: { push: ${push} }\n${JOBS}`,
  });
  await maintainer.send("PUT", "/environments/prod", {});
  const rule = { integration_id: Number(sandbox.env.APP_ID) };
  await maintainer.send("POST", "/environments/prod/deployment_protection_rules", rule);
}

async function signed(world: World): Promise<PullRequest> {
  return sign(world, await world.maintainer.propose("work", EDIT));
}

async function sign(world: World, pull: PullRequest): Promise<PullRequest> {
  const { summary, linesToCopy } = await pull.check();
  const subject = Subject.parse(readReport(summary)?.signing);
  await world.maintainer.comment(pull, signedComment(KEY, subject, linesToCopy.split("\n"), world.now()));
  return pull;
}

async function pushRun(world: World, login = "maintainer", branch = "main"): Promise<number> {
  const run = await world.sandbox.runs.forPush(world.repo, DEPLOY, `refs/heads/${branch}`, login);
  await world.settle();
  return run;
}

async function answerTo({ maintainer }: World, run: number): Promise<string> {
  const reviews = await maintainer.send<{ state: string; comment: string }[]>("GET", `/actions/runs/${run}/approvals`);
  return reviews.map(({ state, comment }) => `${state}: ${comment}`).join();
}

story.for(["merge", "squash", "rebase"] as const)(
  "a key holder's signed %s deploys, once",
  async (method, { world }) => {
    await setUp(world);
    await world.maintainer.merge(await signed(world), method);
    const run = await pushRun(world);
    expect(await answerTo(world, run)).toMatch(/^approved/);
    expect(await answerTo(world, await pushRun(world, "agent[bot]"))).toMatch(/^rejected/);

    await world.actions.finish(run, "success");
    await world.maintainer.send("POST", `/actions/runs/${run}/rerun`);
    expect(await world.actions.run(run)).toMatchObject({ status: "completed", conclusion: "failure" });
    await world.wait(11 * 60_000);
    expect(await answerTo(world, await pushRun(world)), "a later push of that commit").toMatch(/^rejected/);
  },
);

story.for(["", "{ paths: [src] }", "{ branches: [main], tags: [v*] }", "{ branches: [main], tags-ignore: [v*] }"])(
  "a workflow with the push filter %j may be a tag's, and is told how to mend that",
  async (push, { world }) => {
    await setUp(world, push);
    await world.maintainer.merge(await signed(world));
    expect(await answerTo(world, await pushRun(world))).toMatch(/^rejected.*a branches filter/);
  },
);

story.for(["nobody approved", "nobody signed", "was denied", "is not governed"])(
  "a key holder's merge of what %s does not deploy",
  async (what, { world }) => {
    const { maintainer, reviewer } = world;
    await setUp(world);
    const author = what === "is not governed" ? reviewer : maintainer;
    const pull = what === "was denied" ? await signed(world) : await author.propose("work", EDIT);
    if (what === "nobody signed") await reviewer.approve(pull);
    if (what === "was denied") await reviewer.comment(pull, "/deny no");
    await world.wait(1000);
    await maintainer.merge(pull);
    expect(await answerTo(world, await pushRun(world))).toMatch(/^rejected: A governed account/);
  },
);

story("a direct push after a signed merge is held for two minutes, and then rejected", async ({ world }) => {
  await setUp(world);
  await world.maintainer.merge(await signed(world));
  await world.maintainer.push("main", OTHER_EDIT);
  const run = await pushRun(world);
  expect(await world.actions.run(run)).toMatchObject({ status: "waiting" });
  await world.wait(125_000);
  expect(await answerTo(world, run)).toMatch(/^rejected/);
});

story("a deployment that asks before the App has heard of the merge is held until it has", async ({ world }) => {
  await setUp(world);
  const pull = await signed(world);
  await world.unannounced(
    () => world.maintainer.merge(pull),
    () => [],
  );
  const run = await pushRun(world);
  expect(await world.actions.run(run)).toMatchObject({ status: "waiting" });
  await world.reviewer.comment(pull, "/countersign");
  await world.wait(3000);
  expect(await answerTo(world, run)).toMatch(/^approved/);
});

story("a signed pull request that is landed by a push, and not by GitHub, does not deploy", async ({ world }) => {
  await setUp(world);
  await signed(world);
  await world.maintainer.setBranch("main", world.clone.tip("work"));
  expect(await answerTo(world, await pushRun(world))).toMatch(/^rejected/);
});

story("a signature that had expired by the merge does not deploy it", async ({ world }) => {
  await setUp(world, undefined, "expires: { pull_request: 1h }\n");
  const pull = await signed(world);
  await world.wait(2 * 3_600_000);
  await world.reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
  await world.maintainer.merge(pull);
  expect(await answerTo(world, await pushRun(world))).toMatch(/^rejected/);
});

// These come last, since a floor holds for every later story.
story("a branch that only the repository or only its floor gates does not deploy", async ({ world }) => {
  await newOrganization(world, "required: true\nbranches: [main, floors, both]\n");
  await setUp(world, "{ branches: ['*'] }");
  await world.maintainer.push("main", { [POLICY]: "branches: [main, own, both]\n" });
  const answers: string[] = [];
  for (const branch of ["own", "floors", "both"]) {
    await world.agent.setBranch(branch, await world.agent.commit([world.clone.tip("main")], EDIT));
    answers.push(await answerTo(world, await pushRun(world, "reviewer", branch)));
  }

  const refused = expect.stringMatching(/^rejected.*required policy/);
  expect(answers).toEqual([refused, refused, expect.stringMatching(/^approved/)]);
});

story.for([
  ["", /^approved/],
  ["govern: everyone", /^rejected/],
  [`approvers: { keys: { maintainer: ["${KEY.line}"] } }`, /^approved/],
] as const)("a key in the repository deploys only what its floor would: %#", async ([floor, answer], { world }) => {
  await newOrganization(world, `required: true\n${floor}\n`);
  await setUp(world);
  const pull = await world.agent.propose("work", EDIT);
  await sign(world, pull);
  await world.maintainer.merge(pull);

  expect(await answerTo(world, await pushRun(world))).toMatch(answer);
});
