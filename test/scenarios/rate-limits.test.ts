import { beforeEach, expect } from "vitest";
import type { Cast } from "../../src/sandbox/script/create-cast.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import {
  acceptedObjective,
  approvedProposal,
  EDIT,
  expectCheck,
  OTHER_EDIT,
  story,
  type World,
} from "../support/world.ts";

const HOUR = 3_600_000;
/** By then nothing that was spent counts any more. */
const LATER = HOUR + 120_000;

beforeEach<{ world: World }>(({ world }) => world.wait(LATER));

/** Comments until the App has stopped spending on it, and then some more. */
async function flood({ sandbox }: World, by: Cast["agent"], pull: PullRequest, body = "/countersign"): Promise<void> {
  for (let unheard = 0, sent = 0; unheard < 3; sent++) {
    expect(sent).toBeLessThan(40);
    const before = sandbox.requests.length;
    await by.comment(pull, body);
    if (sandbox.requests.length === before) unheard++;
  }
}

story("the agent's comments leave a green alone, and a denial still stops its merge", async ({ world }) => {
  const { agent, maintainer, sandbox } = world;
  const { pull } = await approvedProposal(world);
  const other = await agent.propose("other", OTHER_EDIT);
  await world.wait(LATER);
  sandbox.limits.requestsPerHour = 40;

  await flood(world, agent, pull);
  await world.restartApp();
  await flood(world, agent, pull);
  await expectCheck(pull, "success", "authorized");
  await maintainer.comment(pull, "/deny");
  await expectCheck(pull, "failure", "denied");
  await world.reviewer.approve(other);
  await expectCheck(other, "success", "authorized");
});

story("the agent's pushes to a green wait unread, and leave no green behind", async ({ world }) => {
  const { agent, sandbox } = world;
  const { pull } = await approvedProposal(world);
  const approved = (await pull.state()).head.sha;
  await world.wait(LATER);
  sandbox.limits.requestsPerHour = 30;
  await flood(world, agent, pull);

  let before = 0;
  for (let push = 0; push < 8; push++) {
    before = sandbox.requests.length;
    await agent.push("work", { "src/new.ts": `${push}` });
  }
  expect(sandbox.requests.slice(before)).toEqual([]);
  expect((await pull.checksOn(approved)).at(-1)?.conclusion).not.toBe("success");

  await world.wait(LATER);
  await expectCheck(pull, "failure", "digest-mismatch");
});

story("a no from an account that has spent its share shuts the check unread, and is read later", async ({ world }) => {
  const { maintainer, sandbox } = world;
  const { pull } = await approvedProposal(world);
  await world.wait(LATER);
  sandbox.limits.requestsPerHour = 20;
  await flood(world, maintainer, pull);
  // These use up what is kept for reading greens.
  for (let sent = 0; sent < 4 && (await pull.check()).conclusion === "success"; sent++)
    await maintainer.comment(pull, "/revoke");

  await maintainer.comment(pull, "/deny");
  expect((await expectCheck(pull, "failure", "cannot-evaluate")).summary).toContain("rate limit");
  await world.wait(LATER);
  await expectCheck(pull, "failure", "denied");
});

story("no green stands under an objective whose withdrawal waits unread", async ({ world }) => {
  const { agent, maintainer, reviewer, sandbox } = world;
  const { issue, body, acceptance } = await acceptedObjective(world, "Raise the retries in `src/limits.ts`.");
  const pull = await agent.propose("work", EDIT, { body });
  if ((await pull.check()).conclusion !== "success") await reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
  await world.wait(LATER);
  sandbox.limits.requestsPerHour = 40;
  await flood(world, maintainer, await agent.propose("other", OTHER_EDIT));
  for (let edit = 0; edit < 8 && (await pull.check()).conclusion === "success"; edit++)
    await maintainer.editComment(await maintainer.comment(issue, "/countersign"), "Never mind");

  await maintainer.deleteComment(acceptance);
  await reviewer.comment(pull, "/countersign");
  await expectCheck(pull, "failure", "cannot-evaluate");
  await world.wait(LATER);
  await expectCheck(pull, "failure", "objective-inactive");
});

story("a limit on comments pauses comments alone", async ({ world }) => {
  const { agent, reviewer, sandbox } = world;
  const { pull } = await approvedProposal(world);
  await world.wait(1000);
  sandbox.limits.commentsPerHour = 0;
  let refused = 0;
  sandbox.observe((exchange) => void (exchange.kind !== "webhook" && exchange.response.status === 403 && refused++));

  const revoke = await reviewer.comment(pull, "/revoke");
  await expectCheck(pull, "action_required", "approval-needed");
  const other = await agent.propose("other", OTHER_EDIT);
  await reviewer.approve(other);
  await expectCheck(other, "success", "authorized");
  expect([refused, await other.statusComments()]).toEqual([1, []]);

  sandbox.limits.commentsPerHour = 100;
  await world.wait(HOUR);
  expect(await other.statusComments()).toHaveLength(1);
  expect((await pull.answerTo(revoke)).thumbsUp).toBe(true);
});

story("with GraphQL used up, a green in doubt is shut over REST", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.floor(world.now() / 1000) + 600) };
  const body = { errors: [{ type: "RATE_LIMITED", message: "API rate limit exceeded" }] };
  const repair = world.fail(({ path }) => path === "/graphql", { status: 200, headers, body });

  await world.maintainer.comment(pull, "/deny");
  await expectCheck(pull, "failure", "cannot-evaluate");
  repair();
  await world.wait(601_000);
  await expectCheck(pull, "failure", "denied");
});
