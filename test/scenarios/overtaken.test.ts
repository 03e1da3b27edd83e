import { EventEmitter, once } from "node:events";
import { expect, onTestFinished, vi } from "vitest";
import { Connection } from "../../src/github/connection.ts";
import { type Cast, createCast } from "../../src/sandbox/script/create-cast.ts";
import { openStoreForReading } from "../../src/store/database/open-for-commands.ts";
import { eventsOf } from "../support/ledger.ts";
import { acceptedObjective, approvedProposal, EDIT, expectCheck, POLICY, story, type World } from "../support/world.ts";

const PULL_REQUEST = /pullRequest\(number/;
const PROOFS = /GET .*check-runs/;
const TESTS = "obligations:\n  - { id: tests, check: test, app: 15368 }\n";

/**
 * `begin` starts a pass, whose answer to the first request that matches is held back. Meanwhile `move` makes that answer
 * stale, and the App deals with the move in every other job. Only then does the pass go on.
 */
async function overtake<T>(
  world: World,
  request: RegExp,
  begin: (cast: Cast) => Promise<T>,
  move: (cast: Cast) => Promise<unknown>,
): Promise<T> {
  const { sandbox, repo, clone } = world;
  const remote = sandbox.remote.replace(sandbox.repo, repo);
  const cloneDir = `${clone.dir}-hasty`;
  const hasty = await createCast({ api: sandbox.api, repo, remote, cloneDir, appUrl: () => "", settle: sandbox.idle });
  const pass = new EventEmitter();
  const [held, released] = [once(pass, "held"), once(pass, "released")];
  const { send } = Connection.prototype;
  const spy = vi.spyOn(Connection.prototype, "send").mockImplementation(async function (...args) {
    if (!request.test(JSON.stringify(args.slice(0, 2)))) return send.apply(this, args);
    spy.mockRestore();
    const reply = await send.apply(this, args);
    pass.emit("held");
    await released;
    return reply;
  });
  const { db, close } = await openStoreForReading(world.env.DATABASE_URL);
  onTestFinished(close);
  try {
    const begun = await begin(hasty);
    await held;
    await move(hasty);
    const due = db.selectFrom("jobs").select("key").where("kind", "in", ["repository", "pull-request", "issue"]);
    await expect.poll(() => due.execute(), { timeout: 20_000 }).toHaveLength(1);
    return begun;
  } finally {
    spy.mockRestore();
    pass.emit("released");
    await world.settle();
  }
}

async function startBranch(world: World, who: "agent" | "reviewer", files: object = EDIT) {
  return world[who].setBranch("work", await world[who].commit([world.clone.tip("main")], files));
}

story("a policy that changes during a pull request's first pass is the one that judges it", async ({ world }) => {
  await startBranch(world, "reviewer");

  const pull = await overtake(
    world,
    PULL_REQUEST,
    ({ reviewer }) => reviewer.open("work"),
    ({ maintainer }) => maintainer.push("main", { [POLICY]: "govern: everyone\n" }),
  );

  await expectCheck(pull, "action_required", "approval-needed");
});

story("a base that takes in a commit during the first pass changes what is shown", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "branches: [release]\n" });
  await world.maintainer.setBranch("release", world.clone.tip("main"));
  const first = await startBranch(world, "agent", { "first.txt": "1\n" });
  await world.agent.push("work", EDIT);

  const pull = await overtake(
    world,
    PULL_REQUEST,
    ({ agent }) => agent.open("work", { base: "release" }),
    ({ maintainer }) => maintainer.setBranch("release", first),
  );

  const { text } = await expectCheck(pull, "action_required", "approval-needed");
  expect(text).toContain("src/limits.ts");
  expect(text).not.toContain("first.txt");
});

story("an approver who loses the right while the approval is being heard gives no green", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);

  await overtake(
    world,
    /permission.*reviewer/,
    ({ reviewer }) => reviewer.approve(pull),
    ({ maintainer }) => maintainer.send("DELETE", "/collaborators/reviewer"),
  );

  await expectCheck(pull, "action_required", "approval-needed");
});

story("an objective that ends during the first pass under it authorizes nothing", async ({ world }) => {
  const { issue, body } = await acceptedObjective(
    world,
    "- [ ] Raise the retries in `src/limits.ts`\n- [ ] Tests pass",
  );
  await startBranch(world, "agent");

  const pull = await overtake(
    world,
    PROOFS,
    ({ agent }) => agent.open("work", { body }),
    ({ maintainer }) => maintainer.editIssue(issue, { state: "closed" }),
  );

  await expectCheck(pull, "failure", "objective-inactive");
});

story("a check that fails during the first pass at its commit is no proof", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: TESTS });
  const head = await startBranch(world, "agent");
  await world.user("ci[bot]").reportCheck(head, "test");

  const pull = await overtake(
    world,
    PROOFS,
    ({ agent }) => agent.open("work"),
    ({ user }) => user("ci[bot]").reportCheck(head, "test", "failure"),
  );

  await expectCheck(pull, "action_required", "obligation-open");
});

story("a merge that closes its objective during a pass is no bypass", async ({ world }) => {
  const { body } = await acceptedObjective(world, "- [ ] Update `src/limits.ts`");
  const pull = await world.agent.propose("work", EDIT, { body });
  await world.reviewer.approve(pull);

  await overtake(
    world,
    PULL_REQUEST,
    ({ reviewer }) => reviewer.comment(pull, "/countersign"),
    ({ agent }) => agent.send("PUT", `/pulls/${pull.number}/merge`, {}),
  );

  expect(await eventsOf(world, "merged")).toMatchObject([{ authorized: true }]);
});

story("an update onto a tip that a pass has not seen voids no approval", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await world.maintainer.push("main", { "src/one.ts": "1\n" });
  await world.unannounced(
    () => world.agent.updateBranch(pull),
    () => [],
  );

  await overtake(
    world,
    PULL_REQUEST,
    ({ reviewer }) => reviewer.comment(pull, "/countersign"),
    async ({ maintainer, agent }) => {
      await maintainer.push("main", { "src/two.ts": "2\n" });
      await agent.updateBranch(pull);
    },
  );

  await expectCheck(pull, "success", "authorized");
});
