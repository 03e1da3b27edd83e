import { expect } from "vitest";
import { approvedProposal, EDIT, expectAccepted, expectCheck, OTHER_EDIT, story } from "../support/world.ts";

type Request = { method: string; path: string };

const PAST_EVERY_RETRY = 10 * 60_000;
const OUTAGE = { status: 502 };

const comparing = ({ path, body }: Request & { body?: unknown }) =>
  path.includes("/compare/") || JSON.stringify(body ?? "").includes("compare(");
const readingTrees = ({ path, body }: Request & { body?: unknown }) =>
  path.includes("/git/trees/") || (path.endsWith("/graphql") && JSON.stringify(body).includes("o0: object("));
const askingPermission = ({ path }: Request) => path.includes("/permission");
const publishingCheck = ({ method, path }: Request) => method !== "GET" && path.includes("/check-runs");

story.for([
  ["the comparison fails", comparing, OUTAGE],
  ["the trees cannot be read", readingTrees, OUTAGE],
  ["the trees are reported missing", readingTrees, { status: 404 }],
  [
    "the trees come back partial",
    readingTrees,
    { status: 200, body: { data: null, errors: [{ message: "Timeout" }] } },
  ],
] as const)("while %s the gate is shut, and the approval outlasts it", async ([name, match, fault], { world }) => {
  const { pull } = await approvedProposal(world);
  // Trees are cached by id, so this one must be unlike any that the App has read.
  await world.maintainer.push("main", { "src/unrelated.ts": `// ${name}\n` });
  const repair = world.fail(match, fault);

  await world.agent.rebase("work");
  await expectCheck(pull, "failure", "cannot-evaluate");

  repair();
  await world.wait(PAST_EVERY_RETRY);
  await expectCheck(pull, "success", "authorized");
});

story("an approval during an outage of the permission API is neither granted nor refused", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);
  const repair = world.fail(askingPermission, OUTAGE);

  const approval = await world.reviewer.approve(pull);
  expect((await pull.check()).conclusion).not.toBe("success");
  expect(await pull.answerTo(approval)).toEqual({ thumbsUp: false, replies: [] });

  repair();
  await world.wait(PAST_EVERY_RETRY);
  await expectCheck(pull, "success", "authorized");
  await expectAccepted(pull, approval);
});

story("a red check that could not be published is published after a restart", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  const repair = world.fail(publishingCheck, OUTAGE);
  await world.reviewer.comment(pull, "/revoke");
  await expectCheck(pull, "success", "authorized");

  await world.restartApp();
  repair();
  await world.wait(PAST_EVERY_RETRY);

  await expectCheck(pull, "action_required", "approval-needed");
});

story("a command that was acknowledged but not yet handled survives a restart", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);
  const repair = world.fail(() => true, OUTAGE);
  const denial = await world.reviewer.comment(pull, "/deny");
  await world.agent.deleteComment(denial);

  await world.restartApp();
  repair();
  await world.wait(PAST_EVERY_RETRY);

  await expectCheck(pull, "failure", "denied");
});

story("a restart keeps approvals, and what it knew to be void", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await world.restartApp();
  await world.agent.rebase("work");
  await expectCheck(pull, "success", "authorized");

  await world.agent.push("work", OTHER_EDIT);
  await world.restartApp();
  await world.agent.push("work", EDIT);

  await expectCheck(pull, "failure", "digest-mismatch");
  expect(await pull.statusComments()).toHaveLength(1);
});

story("a status comment that was posted but answered with 502 is not posted twice", async ({ world }) => {
  world.fail(({ method, path }) => method === "POST" && path.endsWith("/comments"), {
    ...OUTAGE,
    after: true,
    times: 1,
  });

  const pull = await world.agent.propose("work", EDIT);
  await world.wait(PAST_EVERY_RETRY);

  expect(await pull.statusComments()).toHaveLength(1);
  await expectCheck(pull, "action_required", "approval-needed");
});

story("a status comment that someone deletes comes back", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);
  for (const status of await pull.statusComments()) await world.agent.deleteComment(status);

  await world.agent.push("work", OTHER_EDIT);

  const { linesToCopy } = await pull.check();
  expect(await pull.statusComments()).toMatchObject([{ body: expect.stringContaining(linesToCopy) }]);
});

story("deliveries that are repeated are answered once", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);

  await world.unannounced(
    () => world.outsider.approve(pull),
    (held) => [...held, ...held],
  );

  expect(await pull.replies()).toHaveLength(1);
});
