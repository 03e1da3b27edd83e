import { expect } from "vitest";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { forkOf } from "../support/forks.ts";
import { approved, conclusions, enqueue, groupChecks, groups, mutate, queued } from "../support/merge-queue.ts";
import { EDIT, expectCheck, POLICY, story } from "../support/world.ts";

story.for([undefined, "squash", "rebase"] as const)(
  "approved pull requests pass through a queue (%s)",
  async (method, { world }) => {
    const [a, b] = await queued(world, ["a", "b"], method);
    const commits = await groups(world);
    expect(await conclusions(world, a)).toEqual(["success", "success"]);
    expect((await world.sandbox.advanceMergeQueue(world.name, "main")).merged).toEqual([a.number, b.number]);
    await world.settle();
    for (const commit of commits) expect((await a.checksOn(commit)).at(-1)?.conclusion).toBe("success");
  },
);

story("a revoke fails every group that holds the pull request, and no other", async ({ world }) => {
  const [a, b] = await queued(world, ["a", "b", "c"]);
  await world.reviewer2.comment(b, "/revoke");
  expect(await conclusions(world, a)).toEqual(["success", "action_required", "action_required"]);
  expect((await groupChecks(world, a))[2]).toMatchObject({
    reasons: expect.arrayContaining(["approval-needed"]),
    title: "#2: Waiting for approval",
  });
  expect((await world.sandbox.advanceMergeQueue(world.name, "main")).merged).toEqual([a.number]);
});

story("an approver who lost their permission, with no event, is found out when the group forms", async ({ world }) => {
  const [pull] = await approved(world, ["b"]);
  await world.unannounced(
    () => world.maintainer.send("DELETE", "/collaborators/reviewer2"),
    () => [],
  );
  await enqueue(world, pull);
  const [commit] = await groups(world);
  expect((await pull.checksOn(commit)).map(({ conclusion }) => conclusion)).toEqual(["action_required"]);
});

story("an expiry or a new revision fails the group", async ({ world }) => {
  const [a] = await queued(world, ["a"]);
  await world.wait(15 * 86_400_000);
  expect((await groupChecks(world, a))[0]?.reasons).toContain("approval-expired");
  await world.reviewer.approve(a);
  expect(await conclusions(world, a)).toEqual(["success"]);
  await world.maintainer.push("main", { [POLICY]: "expires: { pull_request: 7d }\n" });
  expect((await groupChecks(world, a))[0]?.reasons).toContain("revision-mismatch");
});

story.for([
  ["another path", { ".github/workflows/x.yml": "on: push\n" }],
  ["other bytes", { "src/a.ts": "something else" }],
] as const)("a group with %s than its pull requests propose fails", async ([, files], { world }) => {
  const [a] = await queued(world, ["a"]);
  await world.sandbox.addToMergeGroup(world.name, a.number, files);
  await world.settle();
  const [check] = await groupChecks(world, a);
  expect(check).toMatchObject({ conclusion: "failure", summary: expect.stringContaining(Object.keys(files)[0]) });
});

story("a group that leaves the queue unmerged loses its green", async ({ world }) => {
  const [a] = await queued(world, ["a"]);
  const [commit] = await groups(world);
  await mutate(world, a, (id) => `dequeuePullRequest(input: { id: "${id}" })`);
  expect((await a.checksOn(commit)).at(-1)?.conclusion).toBe("failure");
});

story("a group whose delivery is lost gets its check from the pull request's next pass", async ({ world }) => {
  const [a] = await approved(world, ["a"]);
  await world.unannounced(
    () => enqueue(world, a),
    () => [],
  );
  await world.reviewer.comment(a, "/countersign");
  expect(await conclusions(world, a)).toEqual(["success"]);
});

story(
  "a group that is destroyed with no delivery loses its green at the pull request's next pass",
  async ({ world }) => {
    const [a] = await queued(world, ["a"]);
    const [commit] = await groups(world);
    await world.unannounced(
      () => mutate(world, a, (id) => `dequeuePullRequest(input: { id: "${id}" })`),
      () => [],
    );
    await world.reviewer.comment(a, "/countersign");
    expect((await a.checksOn(commit)).at(-1)?.conclusion).toBe("failure");
  },
);

story("a queue that cannot be read fails the group until it can", async ({ world }) => {
  const [a] = await approved(world, ["a"]);
  const repair = world.fail(({ body }) => JSON.stringify(body ?? "").includes("mergeQueue(branch"), { status: 502 });
  await enqueue(world, a);
  expect((await groupChecks(world, a))[0]?.reasons).toEqual(["cannot-evaluate"]);
  repair();
  await world.wait(10_000);
  expect(await conclusions(world, a)).toEqual(["success"]);
});

story(
  "a pull request that undoes the one ahead of it, with no change of digest, fails its group",
  async ({ world }) => {
    const { agent, maintainer, clone } = world;
    await maintainer.send("PATCH", "", { allow_rebase_merge: false });
    const [a, b] = await approved(world, ["a", "b"]);
    await agent.setBranch("b", await agent.commit([clone.tip("b"), clone.tip("a")], {}));
    for (const pull of [a, b]) await enqueue(world, pull);

    expect(await conclusions(world, a)).toEqual(["success", "failure"]);
    expect((await groupChecks(world, a))[1]?.summary).toContain("`src/a.ts`");
  },
);

story("a change that the base already has is not missed from its group", async ({ world }) => {
  const pull = await world.agent.propose("work", { "src/a.ts": "a", "src/b.ts": "b" });
  await world.reviewer.approve(pull);
  await world.maintainer.push("main", { "src/a.ts": "a" });
  world.sandbox.enableMergeQueue(world.name, "main");
  await enqueue(world, pull);

  expect(await conclusions(world, pull)).toEqual(["success"]);
});

story("the groups behind an entry that conflicts pass without it", async ({ world }) => {
  const [a, c] = (await approved(world, ["a", "c"])) as [PullRequest, PullRequest];
  const rival = await world.agent.propose("rival", { "src/a.ts": "another" });
  await world.reviewer2.approve(rival);
  for (const pull of [a, rival, c]) await enqueue(world, pull);
  await world.reviewer2.comment(rival, "/deny");

  expect(await conclusions(world, a)).toEqual(["success", "success"]);
  expect(await world.sandbox.advanceMergeQueue(world.name, "main")).toEqual({
    merged: [a.number, c.number],
    removed: [rival.number],
  });
});

story("an entry whose check failed is still in the groups that are built behind it", async ({ world }) => {
  const [a, c] = (await approved(world, ["a", "c"])) as [PullRequest, PullRequest];
  await enqueue(world, a);
  await world.reviewer.comment(a, "/deny");

  await enqueue(world, c);

  const denied = { conclusion: "failure", reasons: expect.arrayContaining(["denied"]) };
  expect(await groupChecks(world, a)).toMatchObject([denied, denied]);
});

story("the queue's own push of a writer's fork does not make that an agent's work", async ({ world }) => {
  world.sandbox.enableMergeQueue(world.name, "main");
  const fork = await forkOf(world, world.reviewer2);
  await fork.reviewer2.setBranch("patch", await fork.reviewer2.commit([fork.clone.tip("main")], EDIT));
  const pull = await world.reviewer2.open("reviewer2:patch");

  await enqueue(world, pull);
  await world.reviewer.comment(pull, "/countersign");

  await expectCheck(pull, "success", "not-governed");
  expect(await conclusions(world, pull)).toEqual(["success"]);
  expect((await world.sandbox.advanceMergeQueue(world.name, "main")).merged).toEqual([pull.number]);
});
