import { expect } from "vitest";
import { RestClient } from "../../src/sandbox/script/rest-client.ts";
import { doctor, editRuleset, protect, requiring, rulesets } from "../support/install.ts";
import { approvedProposal, EDIT, expectCheck, POLICY, story, type World } from "../support/world.ts";

const BEHIND = /not up to date/;
const AN_APP = { actor_type: "Integration", actor_id: 5001, bypass_mode: "always" };

const pinned = ({ sandbox }: World, strict: boolean) =>
  requiring({ integration_id: Number(sandbox.env.APP_ID) }, strict);

async function expectMended(world: World): Promise<void> {
  expect((await protect(world)).status).toBe(0);
  expect((await doctor(world)).about("up-to-date")).toMatch(/^ok[^\n]*$/);
  expect((await protect(world)).stdout).toContain("Nothing to do");
}

story("of two approved pull requests that share a commit, the second cannot undo the first", async ({ world }) => {
  const { agent, reviewer, clone } = world;
  await editRuleset(world, { enforcement: "disabled" });
  await protect(world);
  const shared = await agent.commit([clone.tip("main")], { "src/check.ts": "check();\n" });
  await agent.setBranch("one", await agent.commit([shared], { "src/drop.ts": "drop();\n" }));
  await agent.setBranch("two", await agent.commit([shared], { "src/check.ts": null, "README.md": "# Fixed\n" }));
  const [one, two] = [await agent.open("one"), await agent.open("two")];
  for (const pull of [one, two]) await reviewer.approve(pull);

  await world.unannounced(async () => {
    await agent.merge(one);
    await expectCheck(two, "success", "authorized");
    await expect(agent.merge(two)).rejects.toThrow(BEHIND);
  });
});

story.for(["merge", "squash", "rebase"] as const)(
  "a head that landed by %s and was reverted cannot land again on its old green",
  async (method, { world }) => {
    const { agent, maintainer } = world;
    await protect(world);
    const { pull } = await approvedProposal(world, { "src/hole.ts": "open();\n" });
    await agent.merge(pull, method);
    await maintainer.push("main", { "src/hole.ts": null });

    await world.unannounced(async () => {
      const again = async () => agent.merge(await agent.open("work"), method);
      // After a merge commit the base has the head, and no pull request can be opened from it.
      await expect(again()).rejects.toThrow(method === "merge" ? /POST \/pulls.* 422/ : BEHIND);
    });
  },
);

story("a merged head that is queued again on its old green does not land", async ({ world }) => {
  const { agent, maintainer, sandbox } = world;
  const enqueue = async (number: number) => {
    const { node_id } = await agent.send<{ node_id: string }>("GET", `/pulls/${number}`);
    const query = `mutation { enqueuePullRequest(input: { pullRequestId: "${node_id}" }) { clientMutationId } }`;
    await new RestClient(sandbox.api, agent.token).request("POST", "/graphql", { query });
  };
  sandbox.enableMergeQueue(world.name, "main", { method: "squash" });
  const { pull } = await approvedProposal(world, { "src/hole.ts": "open();\n" });
  await enqueue(pull.number);
  await world.settle();
  expect((await sandbox.advanceMergeQueue(world.name, "main")).merged).toEqual([pull.number]);
  await world.clone.fetch();
  await maintainer.push("main", { "src/hole.ts": null });

  const again = await world.unannounced(async () => {
    const { number } = await agent.open("work");
    await enqueue(number);
    expect((await sandbox.advanceMergeQueue(world.name, "main")).merged).toEqual([]);
    return number;
  });

  expect(await sandbox.advanceMergeQueue(world.name, "main")).toEqual({ merged: [], removed: [again] });
});

story("protect mends a ruleset that lets a stale branch merge, and takes nobody's bypass away", async ({ world }) => {
  const before = await rulesets(world);
  const { status, about } = await doctor(world);
  expect([status, about("up-to-date")]).toEqual([2, expect.stringMatching(/^problem: .*countersign protect acme/)]);

  await expectMended(world);

  expect((await rulesets(world)).slice(0, -1)).toEqual(before);
  const { pull } = await approvedProposal(world);
  await world.maintainer.push("main", { "README.md": "# Later\n" });
  await expect(world.agent.merge(pull)).rejects.toThrow(BEHIND);
  await world.agent.updateBranch(pull);
  await world.agent.merge(pull);
});

story("a branch with a merge queue need not be up to date, and its neighbour must", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "branches: [main, v1]\n" });
  await editRuleset(world, { enforcement: "disabled" });
  world.sandbox.enableMergeQueue(world.name, "main");

  await protect(world);

  const strict = async (branch: string) =>
    JSON.stringify(await world.maintainer.send("GET", `/rules/branches/${branch}`)).match(/(?<=_policy":)\w+/g);
  expect([await strict("main"), await strict("v1")]).toEqual([["false"], ["true"]]);
  expect((await doctor(world)).about("up-to-date")).toMatch(/^ok: .*main.*merge queue.*\nok: .*v1.*up to date/);
  expect((await protect(world)).stdout).toContain("Nothing to do");
});

story.for([
  ["an app can bypass", { ...requiring({ context: "test" }), bypass_actors: [AN_APP] }],
  ["is only evaluated", { ...requiring({ context: "test" }), enforcement: "evaluate" }],
  [
    "lists no check",
    {
      rules: [
        {
          type: "required_status_checks",
          parameters: { strict_required_status_checks_policy: true, required_status_checks: [] },
        },
      ],
    },
  ],
] as const)("a strict ruleset that %s is not enough", async ([, fields], { world }) => {
  const conditions = { ref_name: { include: ["~DEFAULT_BRANCH"] } };
  await world.maintainer.send("POST", "/rulesets", { name: "CI", enforcement: "active", conditions, ...fields });
  expect((await doctor(world)).about("up-to-date")).toMatch(/^problem/);
  await expectMended(world);
});

story("protect adds one ruleset, and no more, where an app may bypass the check itself", async ({ world }) => {
  await editRuleset(world, { ...pinned(world, false), bypass_actors: [AN_APP] });
  const told = /is not protected yet.*\nproblem +bypass .*App 5001.*\n.*Take them off the bypass list/;
  for (const { status, stdout } of [await protect(world), await protect(world)]) {
    expect([status, stdout]).toEqual([2, expect.stringMatching(told)]);
    expect(stdout).not.toContain("Nothing to do");
  }
  expect((await doctor(world)).about("up-to-date")).toMatch(/^ok[^\n]*$/);
  expect(await rulesets(world)).toMatchObject([{ bypass_actors: [AN_APP] }, { bypass_actors: [AN_APP] }]);
  await world.agent.push("main", EDIT);
});

story("classic protection must be strict too, which only an admin can see", async ({ world }) => {
  await editRuleset(world, { enforcement: "disabled" });
  const classic = (strict: boolean) =>
    world.maintainer.send("PUT", "/branches/main/protection", {
      required_status_checks: {
        strict,
        checks: [{ context: "countersign", app_id: Number(world.sandbox.env.APP_ID) }],
      },
      enforce_admins: true,
      required_pull_request_reviews: null,
      restrictions: null,
    });
  await classic(true);
  expect((await doctor(world)).about("up-to-date")).toMatch(/^ok/);
  await classic(false);
  expect((await doctor(world)).about("up-to-date")).toMatch(/^problem/);
  for (const env of [{}, { GH_TOKEN: "reviewer" }]) {
    expect((await doctor(world, env)).about("up-to-date")).toMatch(/^unchecked.*GH_TOKEN/);
  }
  await expectMended(world);
});

story(
  "a strict check alone lets the agent push an old green head over the branch, until protect",
  async ({ world }) => {
    const { agent, maintainer, clone } = world;
    await editRuleset(world, pinned(world, true));
    const { pull } = await approvedProposal(world, { "src/hole.ts": "open();\n" });
    await agent.merge(pull, "squash");
    const reverted = await maintainer.push("main", { "src/hole.ts": null });
    await agent.setBranch("main", clone.tip("work"));
    await maintainer.setBranch("main", reverted);
    expect((await doctor(world)).about("up-to-date")).toMatch(/^warning: .*push.*countersign protect acme/);

    await expectMended(world);

    await expect(agent.setBranch("main", clone.tip("work"))).rejects.toThrow();
    await maintainer.push("main", EDIT);
  },
);
