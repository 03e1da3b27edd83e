import { expect } from "vitest";
import { readReport } from "../../src/core/verdict/report.ts";
import { openClone } from "../../src/git/clone.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { dropRules, LISTED } from "../support/executions.ts";
import { entriesIn, eventsOf, exportOf, publicKeyOf, verifyText } from "../support/ledger.ts";
import {
  acceptedObjective,
  approvedProposal,
  approveLine,
  EDIT,
  expectCheck,
  OTHER_EDIT,
  POLICY,
  story,
  type World,
} from "../support/world.ts";

const METHODS = ["merge", "squash", "rebase"] as const;
const FILE = "src/table.ts";
const SECONDS = 2000;
const DAY = 86_400_000;

const table = (edits: Record<number, string>): string =>
  Array.from({ length: 30 }, (_, row) => `${edits[row] ?? `// row ${row}`}\n`).join("");

async function verified(world: World) {
  await world.clone.fetch();
  return verifyText(await exportOf(world), { key: publicKeyOf(world), clone: await openClone(world.clone.dir) });
}

async function alarms(pull: PullRequest): Promise<string[]> {
  return (await pull.replies()).map(({ body }) => body).filter((body) => body.includes("went round the gate"));
}

async function expectAuthorized(world: World, ...pulls: PullRequest[]): Promise<void> {
  expect(await eventsOf(world, "bypassed")).toEqual([]);
  expect((await eventsOf(world, "merged")).map(({ authorized }) => authorized)).toEqual(pulls.map(() => true));
  for (const pull of pulls) expect(await alarms(pull)).toEqual([]);
  expect(await issuesOfApp(world)).toEqual([]);
  expect((await verified(world)).counts).toMatchObject({ merges: pulls.length, lacking: 0 });
}

async function expectBypass(world: World, pull: PullRequest, reason: string): Promise<void> {
  expect(await eventsOf(world, "bypassed")).toMatchObject([
    { how: "merge", reasons: expect.arrayContaining([reason]), observed: false },
  ]);
  expect(await alarms(pull)).toEqual([expect.stringContaining(reason)]);
  expect((await verified(world)).counts).toMatchObject({ merges: 0, bypasses: 1 });
}

function issuesOfApp({ maintainer }: World): Promise<{ number: number; body: string }[]> {
  return maintainer.send("GET", "/issues?creator=countersign[bot]");
}

story("an admin merges past a red check", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await world.agent.push("work", OTHER_EDIT);
  const red = await expectCheck(pull, "failure", "digest-mismatch");

  await world.maintainer.merge(pull);
  await world.reviewer.comment(pull, "/countersign");

  const commit = world.clone.tip("main");
  await expectBypass(world, pull, "digest-mismatch");
  expect(await eventsOf(world, "bypassed")).toMatchObject([
    { by: { login: "maintainer" }, commit, digest: red.digest },
  ]);
  expect((await alarms(pull))[0]).toMatch(
    new RegExp(`\`maintainer\` merged it into \`main\` as ${commit}.*bypass`, "s"),
  );
});

story.for(METHODS)(
  "an agent's %s of an approved pull request is recorded with what landed",
  async (method, { world }) => {
    const { agent, reviewer, maintainer, clone } = world;
    const pull = await agent.propose("work", EDIT);
    await agent.push("work", { "src/more.ts": "more\n" });
    await agent.push("work", { "src/most.ts": "most\n" }, "Add the most");
    await reviewer.approve(pull);
    const { digest, head } = await pull.check();
    const onto = await maintainer.push("main", { "docs/new.md": "New\n" });

    await agent.merge(pull, method);

    await expectAuthorized(world, pull);
    expect(await eventsOf(world, "merged")).toMatchObject([
      {
        method,
        head,
        onto,
        tip: onto,
        commit: clone.tip("main"),
        binding: { digest, revision: 1 },
        by: { login: "agent[bot]" },
      },
    ]);
    expect((await verified(world)).counts.exact).toBe(1);
  },
);

story.for(METHODS)(
  "after a %s onto a base that moved in the same file, verify repeats git's merge",
  async (method, { world }) => {
    await world.maintainer.push("main", { [FILE]: table({}) });
    const { pull } = await approvedProposal(world, { [FILE]: table({ 3: "approved" }) });
    await world.maintainer.push("main", { [FILE]: table({ 25: "from the base" }) });

    await world.agent.merge(pull, method);

    await expectAuthorized(world, pull);
    expect((await verified(world)).notes).toEqual([
      expect.stringMatching(/table\.ts", and git's own merge .* gives what landed/),
    ]);
  },
);

story.for(METHODS)(
  "a queue that lands two pull requests by %s in one push has authority for both",
  async (method, { world }) => {
    const { agent, reviewer, sandbox } = world;
    sandbox.enableMergeQueue(world.name, "main", { method });
    const pulls = [await agent.propose("a", { "src/a.ts": "a" }), await agent.propose("b", { "src/b.ts": "b" })];
    for (const pull of pulls) {
      await agent.push(pull.branch, { [`src/${pull.branch}2.ts`]: "more" });
      await reviewer.approve(pull);
      await agent.send("PUT", `/pulls/${pull.number}/merge-async`, {});
    }
    const tip = world.clone.tip("main");

    expect((await sandbox.advanceMergeQueue(world.name, "main")).merged).toHaveLength(2);
    await world.settle();

    await expectAuthorized(world, ...pulls);
    expect(await eventsOf(world, "merged")).toMatchObject([
      { method, tip },
      { method, tip },
    ]);
  },
);

story("a commit that a rebase drops does not claim its namesake from the pull request ahead", async ({ world }) => {
  const { agent, reviewer, sandbox, clone } = world;
  sandbox.enableMergeQueue(world.name, "main", { method: "rebase" });
  const ahead = await agent.propose("a", { ...EDIT, "src/a.ts": "a" }, { title: "Fix it" });
  const behind = await agent.propose("b", EDIT, { title: "Fix it" });
  await agent.push("b", { "src/b.ts": "b" }, "Add more");
  for (const pull of [ahead, behind]) {
    await reviewer.approve(pull);
    await agent.send("PUT", `/pulls/${pull.number}/merge-async`, {});
  }
  const tip = clone.tip("main");

  expect((await sandbox.advanceMergeQueue(world.name, "main")).merged).toHaveLength(2);
  await world.settle();

  await expectAuthorized(world, ahead, behind);
  expect((await eventsOf(world, "merged")).filter(({ onto }) => onto === tip)).toHaveLength(1);
});

story.for(METHODS)("a stack that lands by %s has authority for each layer", async (method, { world }) => {
  const { agent, reviewer } = world;
  const lower = await agent.propose("lower", EDIT);
  const upper = await agent.propose("upper", { ...OTHER_EDIT, "src/upper.ts": "upper" }, { base: "lower" });
  await world.sandbox.stack(world.name, [lower.number, upper.number]);
  await world.settle();
  for (const pull of [lower, upper]) await reviewer.approve(pull);

  await agent.send("PUT", `/pulls/${upper.number}/merge-async`, { merge_method: method });

  await expectAuthorized(world, lower, upper);
});

story("an approved head that an admin pushes to the base is a merge with authority", async ({ world }) => {
  const { pull } = await approvedProposal(world);

  await world.maintainer.setBranch("main", world.clone.tip("work"));

  await expectAuthorized(world, pull);
  expect(await eventsOf(world, "merged")).toMatchObject([{ method: "fast-forward" }]);
});

story("a merge that changes the policy and closes its objective is judged by neither", async ({ world }) => {
  const { body } = await acceptedObjective(world, `- [ ] Tighten \`${POLICY}\``);
  const pull = await world.agent.propose("work", { [POLICY]: "approvals: { moderate: 2, critical: 2 }\n" }, { body });
  await world.reviewer.approve(pull);

  await world.unannounced(
    () => world.agent.merge(pull),
    (held) => held.toReversed(),
  );

  await expectAuthorized(world, pull);
});

story("a merge that repairs the policy has authority", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "mode: [\n" });
  const { pull } = await approvedProposal(world, { [POLICY]: "approvals: { high: 2 }\n" });

  await world.agent.merge(pull);

  await expectAuthorized(world, pull);
});

story("what happens after a merge, and before the App hears of it, takes no authority away", async ({ world }) => {
  const { agent, reviewer } = world;
  const { pull } = await approvedProposal(world);

  await world.unannounced(async () => {
    await agent.merge(pull, "squash");
    await reviewer.comment(pull, "/revoke");
    await agent.push("work", OTHER_EDIT);
    await world.maintainer.push("main", { [POLICY]: "approvals: { moderate: 2 }\n" });
    await world.wait(2 * SECONDS);
  });

  await expectAuthorized(world, pull);
});

story("an approval that expired only after the merge still counts", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  const repair = world.fail(({ path }) => path.endsWith("/activity"), { status: 502 });
  await world.agent.merge(pull);

  repair();
  await world.wait(15 * DAY);

  await expectAuthorized(world, pull);
  await expectCheck(pull, "success", "authorized");
});

story.for([0, SECONDS])("an approval %i ms after the merge is too late", async (delay, { world }) => {
  const pull = await world.agent.propose("work", EDIT);
  const line = approveLine(await pull.check());

  await world.unannounced(
    async () => {
      await world.maintainer.merge(pull);
      await world.wait(delay);
      await world.reviewer.comment(pull, line);
    },
    (held) => held.toReversed(),
  );

  await expectBypass(world, pull, "approval-needed");
  expect(await eventsOf(world, "approved")).toEqual([]);
});

story("an approval before the merge counts, though the App hears of both at once", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);

  await world.unannounced(
    async () => {
      await world.reviewer.approve(pull);
      await world.wait(SECONDS);
      await world.maintainer.merge(pull);
    },
    (held) => held.toReversed(),
  );

  await expectAuthorized(world, pull);
});

story("a merge on a green that a revocation had not yet turned is a bypass", async ({ world }) => {
  const { pull } = await approvedProposal(world);

  await world.unannounced(async () => {
    await world.reviewer.comment(pull, "/revoke");
    await world.wait(SECONDS);
    await world.agent.merge(pull);
  });

  await expectBypass(world, pull, "approval-needed");
});

story("a proof that came after the merge is too late", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "obligations: [{ id: tests, check: test, app: 15368 }]\n" });
  const pull = await world.agent.propose("work", EDIT);
  await world.reviewer.approve(pull);

  await world.unannounced(async () => {
    await world.maintainer.merge(pull);
    await world.wait(SECONDS);
    await world.user("ci[bot]").reportCheck(world.clone.tip("work"), "test");
  });

  await expectBypass(world, pull, "obligation-open");
});

story("a push that the App never heard of, and then a merge, is judged by the merged head", async ({ world }) => {
  const { pull } = await approvedProposal(world);

  await world.unannounced(
    async () => {
      await world.agent.push("work", OTHER_EDIT);
      await world.maintainer.merge(pull, "squash");
    },
    (held) => held.slice(-1),
  );

  await expectBypass(world, pull, "digest-mismatch");
});

story.for(METHODS)(
  "a %s that the App never saw open cannot excuse itself with mode: observe",
  async (method, { world }) => {
    const pull = await world.unannounced(
      async () => {
        const pull = await world.agent.propose("work", { [POLICY]: "mode: observe\n" });
        await world.agent.push("work", EDIT);
        await world.maintainer.merge(pull, method);
        return pull;
      },
      (held) => held.slice(-2),
    );

    await expectBypass(world, pull, "no-criterion");
  },
);

story("a comment on a pull request that merged before the App came raises no alarm", async ({ world }) => {
  const pull = await world.unannounced(
    async () => {
      const pull = await world.agent.propose("work", EDIT);
      await world.maintainer.merge(pull);
      return pull;
    },
    () => [],
  );

  await world.reviewer.comment(pull, "/countersign");

  expect(await eventsOf(world, "merged")).toEqual([]);
  expect(await alarms(pull)).toEqual([]);
});

story("an agent that merges a person's pull request has bypassed nothing", async ({ world }) => {
  const pull = await world.reviewer.propose("own", EDIT);

  await world.agent.merge(pull, "rebase");

  await expectAuthorized(world);
});

story("a merge into a branch that needs no check is recorded, and is no bypass", async ({ world }) => {
  await world.agent.setBranch("scratch", world.clone.tip("main"));
  const pull = await world.agent.propose("work", EDIT, { base: "scratch" });

  await world.agent.merge(pull);

  expect(await eventsOf(world, "merged")).toMatchObject([{ authorized: false, required: false }]);
  expect(await eventsOf(world, "bypassed")).toEqual([]);
  expect(await alarms(pull)).toEqual([]);
});

story("observe mode records an unapproved merge and a direct push, and tells nobody", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: `${LISTED}mode: observe\n` });
  await dropRules(world);
  const pull = await world.agent.propose("work", EDIT);

  await world.agent.merge(pull);
  await world.agent.push("main", OTHER_EDIT);

  expect(await eventsOf(world, "bypassed")).toMatchObject([
    { how: "merge", observed: true },
    { how: "push", observed: true },
  ]);
  expect(await alarms(pull)).toEqual([]);
  expect(await issuesOfApp(world)).toEqual([]);
});

story("an agent's pushes to the default branch are each reported once, in one issue", async ({ world }) => {
  const { agent, maintainer, clone } = world;
  await world.maintainer.push("main", { [POLICY]: LISTED });
  await dropRules(world);
  const before = clone.tip("main");

  const first = await world.unannounced(
    () => agent.push("main", EDIT),
    (held) => [...held, ...held],
  );
  const second = await agent.push("main", { [POLICY]: "mode: observe\n" });

  expect(await eventsOf(world, "bypassed")).toMatchObject([
    { how: "push", by: { login: "agent[bot]" }, branch: "main", before, after: first, observed: false },
    { how: "push", after: second, observed: false },
  ]);
  const issues = await issuesOfApp(world);
  expect(issues).toMatchObject([
    { body: expect.stringContaining(`\`agent[bot]\` pushed ${first} straight to \`main\``) },
  ]);
  expect(await maintainer.send("GET", `/issues/${issues[0]?.number}/comments`)).toMatchObject([
    { body: expect.stringContaining(second) },
  ]);
});

story("an agent cannot silence a report by hiding its text in the issue beforehand", async ({ world }) => {
  const { agent, clone } = world;
  await world.maintainer.push("main", { [POLICY]: LISTED });
  await dropRules(world);
  const before = clone.tip("main");
  const first = await agent.push("main", EDIT);
  const second = await agent.commit([first], OTHER_EDIT);
  const [{ number, body } = { number: 0, body: "" }] = await issuesOfApp(world);
  const foretold = body.replace(first, second).replace(before, first);
  await agent.send("PATCH", `/issues/${number}`, { body: `${body}\n\n<details>\n\n${foretold}` });

  await agent.setBranch("main", second);

  expect(await issuesOfApp(world)).toMatchObject([{ comments: 1 }]);
});

story("a report whose issue went unanswered is not made twice", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: LISTED });
  await dropRules(world);
  world.fail(({ method, path }) => method === "POST" && path.endsWith("/issues"), {
    status: 502,
    after: true,
    times: 1,
  });

  await world.agent.push("main", EDIT);
  await world.wait(60_000);

  expect(await issuesOfApp(world)).toMatchObject([{ comments: 0 }]);
  expect(await eventsOf(world, "bypassed")).toHaveLength(1);
});

story("a listed agent cannot push itself off the list", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "agents: { helper: { users: [reviewer2] } }\n" });
  await dropRules(world);

  await world.reviewer2.push("main", { [POLICY]: null });

  expect(await eventsOf(world, "bypassed")).toMatchObject([{ how: "push", by: { login: "reviewer2" } }]);
});

story("a listed agent's pushes are reported though another pass read the shorter list first", async ({ world }) => {
  const { maintainer, reviewer2 } = world;
  await maintainer.push("main", { [POLICY]: "agents: { helper: { users: [reviewer2] } }\n" });
  await dropRules(world);
  const pull = await world.agent.propose("work", EDIT);
  let late: Parameters<NonNullable<Parameters<World["unannounced"]>[1]>>[0] = [];

  const pushed = await world.unannounced(
    async () => [await reviewer2.push("main", { "src/a.ts": "a" }), await reviewer2.push("main", { [POLICY]: null })],
    (held) => {
      late = held;
      return [];
    },
  );
  await reviewer2.comment(pull, "/countersign");
  await world.unannounced(
    async () => {},
    () => late,
  );
  await reviewer2.push("main", { "src/b.ts": "As a person, by now" });

  const bypasses = await eventsOf(world, "bypassed");
  expect(bypasses.map((one) => "after" in one && one.after).sort()).toEqual(pushed.sort());
});

story("an agent that repeats a push which was undone is reported again", async ({ world }) => {
  const { agent, maintainer, clone } = world;
  await world.maintainer.push("main", { [POLICY]: LISTED });
  await dropRules(world);
  const before = clone.tip("main");
  const after = await agent.push("main", EDIT);
  await maintainer.setBranch("main", before);

  await world.unannounced(
    () => agent.setBranch("main", after),
    (held) => [...held, ...held],
  );

  expect(await eventsOf(world, "bypassed")).toMatchObject([{ after }, { after }]);
  expect(await issuesOfApp(world)).toMatchObject([{ comments: 1 }]);
});

story("a person's push to the default branch is no bypass, and costs at most 2 requests", async ({ world }) => {
  await approvedProposal(world);
  const before = world.sandbox.requests.length;

  await world.maintainer.push("main", { "docs/new.md": "New\n" });

  expect(world.sandbox.requests.length - before).toBeLessThanOrEqual(2);
  expect(await eventsOf(world, "bypassed")).toEqual([]);
});

story(
  "a check shows the chain's head as of its decision, and stays put when only the head moves",
  async ({ world }) => {
    const { pull, approved } = await approvedProposal(world);
    const { hash, seq, event } = entriesIn(await exportOf(world)).at(-1) ?? {};
    expect(event).toMatchObject({ type: "decided", verdict: { outcome: "success" } });
    expect(approved.summary).toContain(`Ledger head \`${hash}\`, entry ${seq}.`);
    expect(readReport(approved.summary)).toMatchObject({ thread: pull.number });

    await world.agent.propose("other", OTHER_EDIT);
    await world.outsider.comment(pull, "/approve");

    expect((await eventsOf(world, "refused")).length).toBe(1);
    expect((await pull.check()).id).toBe(approved.id);
  },
);
