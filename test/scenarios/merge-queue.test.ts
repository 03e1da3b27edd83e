import { expect } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { POLICY, story, type World } from "../support/world.ts";

async function graphql({ sandbox, settle }: World, query: string) {
  const headers = { authorization: "token reviewer" };
  const reply = await (
    await fetch(`${sandbox.api}/graphql`, { method: "POST", headers, body: JSON.stringify({ query }) })
  ).json();
  expect(reply.errors).toBeUndefined();
  await settle();
  return reply.data;
}

async function mutate(world: World, pull: PullRequest, call: (id: string) => string): Promise<void> {
  const { node_id } = await world.reviewer.send<{ node_id: string }>("GET", `/pulls/${pull.number}`);
  await graphql(world, `mutation { ${call(node_id)} { clientMutationId } }`);
}

const enqueue = (world: World, pull: PullRequest) =>
  mutate(world, pull, (id) => `enqueuePullRequest(input: { pullRequestId: "${id}" })`);

async function groups(world: World): Promise<Oid[]> {
  const { repository } = await graphql(
    world,
    `{ repository(owner: "acme", name: "${world.name}") { mergeQueue(branch: "main") { entries(first: 10) { nodes { headCommit { oid } } } } } }`,
  );
  return repository.mergeQueue.entries.nodes.map((entry: { headCommit: { oid: Oid } }) => entry.headCommit.oid);
}

async function approved(world: World, names: string[], method?: "squash" | "rebase"): Promise<PullRequest[]> {
  world.sandbox.enableMergeQueue(world.name, "main", { method });
  const pulls = [];
  for (const name of names) {
    const pull = await world.agent.propose(name, { [`src/${name}.ts`]: name });
    await (name === "b" ? world.reviewer2 : world.reviewer).approve(pull);
    pulls.push(pull);
  }
  return pulls;
}

async function queued(world: World, names: string[], method?: "squash" | "rebase"): Promise<PullRequest[]> {
  const pulls = await approved(world, names, method);
  for (const pull of pulls) await enqueue(world, pull);
  return pulls;
}

async function groupChecks(world: World, pull: PullRequest) {
  return Promise.all((await groups(world)).map(async (commit) => (await pull.checksOn(commit)).at(-1)));
}

const conclusions = async (world: World, pull: PullRequest) =>
  (await groupChecks(world, pull)).map((check) => check?.conclusion);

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

story("O2: a revoke fails every group that holds the pull request, and no other", async ({ world }) => {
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
  await world.maintainer.send("DELETE", "/collaborators/reviewer2");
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
