import { beforeEach, expect } from "vitest";
import { DEPLOY, GATED, LISTED, newestCheck, setStage, UNGATED } from "../support/executions.ts";
import { useUp } from "../support/spending.ts";
import {
  acceptedObjective,
  approvedProposal,
  EDIT,
  expectCheck,
  expectShut,
  OTHER_EDIT,
  POLICY,
  story,
  type World,
} from "../support/world.ts";

const HOUR = 3_600_000;
/** By then nothing that was spent counts any more. */
const LATER = HOUR + 120_000;

beforeEach<{ world: World }>(({ world }) => world.wait(LATER));

async function requestsOf({ sandbox }: World, act: () => Promise<unknown>): Promise<number> {
  const before = sandbox.requests.length;
  await act();
  return sandbox.requests.length - before;
}

story("the agent's comments and pushes wait unread, and only a push takes its green away", async ({ world }) => {
  const { agent } = world;
  const { pull } = await approvedProposal(world);
  const approved = (await pull.state()).head.sha;
  await useUp(world, agent, 59);
  for (let sent = 0; (await requestsOf(world, () => agent.comment(pull, "/countersign"))) > 0; sent++)
    expect(sent).toBeLessThan(6);
  await expectCheck(pull, "success", "authorized");

  await useUp(world, agent, 66);
  await agent.push("work", { "src/new.ts": "1" });
  expect((await pull.checksOn(approved)).at(-1)?.conclusion).not.toBe("success");
  await world.wait(2000);
  expect(await requestsOf(world, () => agent.push("work", { "src/new.ts": "2" }))).toBe(0);
  await world.wait(LATER);
  await expectCheck(pull, "failure", "digest-mismatch");
});

story(
  "an agent that has spent its share has its runs stopped, and cannot use up what a denial needs",
  async ({ world }) => {
    const { actions, agent, maintainer } = world;
    await setStage(world, { [DEPLOY]: UNGATED, [POLICY]: LISTED });
    const { pull } = await approvedProposal(world);
    const isStopped = async (): Promise<boolean> =>
      (await actions.run(await actions.dispatch(agent, { target: "prod" }))).conclusion === "cancelled";
    await useUp(world, agent, 71);
    expect(await isStopped()).toBe(true);

    await useUp(world, agent, 79);
    for (let runs = 0; await isStopped(); runs++) expect(runs).toBeLessThan(4);
    await maintainer.comment(pull, "/deny");
    await expectCheck(pull, "failure", "denied");
    await world.wait(LATER);
    expect(new Set((await actions.runs()).map(({ conclusion }) => conclusion))).toEqual(new Set(["cancelled"]));
  },
);

story("it is refused at a gate too", async ({ world }) => {
  const { actions, agent } = world;
  const policy = 'agents: { coder: { users: ["agent[bot]"], may: { workflows: [other.yml] } } }\n';
  await setStage(world, { [DEPLOY]: GATED, [POLICY]: policy });
  await useUp(world, agent, 71);
  const answer = await actions.askGate(await actions.dispatch(agent, { target: "prod" }));
  expect(answer).toMatchObject({ status: "refused", message: expect.stringContaining("no-capability") });
});

story("no dispatch is sent while a denial of it waits unread", async ({ world }) => {
  const { actions, agent, maintainer, reviewer } = world;
  const issue = await setStage(world);
  await agent.comment(issue, "/dispatch deploy.yml target=prod");
  const repair = world.fail(({ path }) => path.endsWith("/runs"), { status: 503 });
  await reviewer.comment(issue, (await newestCheck(world)).lines);
  await useUp(world, maintainer, 66);
  await maintainer.comment(issue, "/deny");
  repair();
  await world.wait(5000);
  await world.wait(LATER);
  await world.wait(60_000);
  expect(await actions.runs()).toEqual([]);
  expect((await newestCheck(world)).reasons).toContain("denied");
});

story("no commit passes as a person's while a tag that may have brought it waits unread", async ({ world }) => {
  const { agent, clone, reviewer } = world;
  const commit = (name: string) => reviewer.commit([clone.tip("main")], { [`src/${name}.ts`]: name });
  const tag = async (name: string) => {
    const planted = await commit(name);
    await clone.push("agent[bot]", name, planted, "tags");
    await world.wait(2000);
    await reviewer.setBranch(`from-${name}`, await reviewer.commit([planted], EDIT));
    return reviewer.open(`from-${name}`);
  };
  await reviewer.setBranch("older", await commit("older"));
  await world.wait(2000);
  await useUp(world, agent, 66);
  await expectShut(await tag("read"));

  await useUp(world, agent, 71);
  const late = await world.unannounced(
    () => tag("late"),
    (held) => held.toReversed(),
  );
  const own = await reviewer.propose("own", OTHER_EDIT);
  // If its pass was over before the tag's webhook came, its green is held back, and it has no check yet.
  expect((await late.checksOn((await late.state()).head.sha)).at(-1)?.conclusion ?? "failure").toBe("failure");
  expect((await expectCheck(own, "failure", "cannot-evaluate")).summary).toContain("An agent");
  await expectCheck(await reviewer.open("older"), "success", "not-governed");

  await world.wait(LATER);
  await expectShut(late);
  await expectCheck(own, "success", "not-governed");
});

story("a reader who has spent their share shuts no green, until they are given a say", async ({ world }) => {
  const { outsider, maintainer } = world;
  const { issue, body } = await acceptedObjective(world, "Raise the retries in `src/limits.ts`.");
  const pull = await world.agent.propose("work", EDIT, { body });
  if ((await pull.check()).conclusion !== "success") await world.reviewer.approve(pull);
  await useUp(world, outsider, 66);

  const heckle = async (): Promise<void> => {
    await outsider.deleteComment(await outsider.comment(pull, "/deny"));
    await outsider.review(pull, "REQUEST_CHANGES", "/revoke");
    await outsider.review(pull, "APPROVE");
    await outsider.comment(issue, "/complete");
  };
  expect(await requestsOf(world, heckle)).toBe(1);
  await expectCheck(pull, "success", "authorized");

  await maintainer.send("PUT", "/collaborators/outsider", { permission: "push" });
  await world.settle();
  await outsider.comment(pull, "/deny");
  expect((await pull.check()).conclusion).toBe("failure");
});

story(
  "a no from an approver who has spent their share shuts the check unread, and is read later",
  async ({ world }) => {
    const { pull } = await approvedProposal(world);
    await useUp(world, world.maintainer, 66);
    await world.maintainer.comment(pull, "/deny");
    expect((await expectCheck(pull, "failure", "cannot-evaluate")).summary).toContain("rate limit");
    await world.wait(LATER);
    await expectCheck(pull, "failure", "denied");
  },
);

story("no green stands under an objective whose withdrawal waits unread", async ({ world }) => {
  const { agent, maintainer, reviewer } = world;
  const { body, acceptance } = await acceptedObjective(world, "Raise the retries in `src/limits.ts`.");
  const pull = await agent.propose("work", EDIT, { body });
  if ((await pull.check()).conclusion !== "success") await reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
  await useUp(world, maintainer, 66);

  await maintainer.deleteComment(acceptance);
  await expectCheck(pull, "failure", "cannot-evaluate");
  await reviewer.comment(pull, "/countersign");
  expect((await pull.check()).conclusion).toBe("failure");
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
