import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { startSandbox } from "../../src/sandbox/start-sandbox.ts";
import { readSettings } from "../../src/server/settings.ts";
import { type RunningServer, startServer } from "../../src/server/start-server.ts";
import { runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { directCast } from "../support/direct-clone.ts";
import { fetchDirectly } from "../support/direct-fetch.ts";
import { forkOf } from "../support/forks.ts";
import { checkSchemas } from "../support/github-schemas.ts";
import { groups, mutate, queued } from "../support/merge-queue.ts";
import { testDatabase } from "../support/test-database.ts";
import { EDIT, expectCheck, OTHER_EDIT, POLICY, PROJECT, type World } from "../support/world.ts";

interface Outage {
  world: World;
  backUp(): Promise<void>;
  /** Loses the App and its database, plays `steps`, and starts an App on what was last backed up. */
  restoreAfter(steps: () => Promise<unknown>): Promise<void>;
}

/** Recovery is off, so that only the restore itself can find anything. */
async function outage(): Promise<Outage> {
  const dir = tempFolder();
  const sandbox = await startSandbox({ dataDir: join(dir, "sandbox") });
  onTestFinished(fetchDirectly(sandbox));
  const schemaErrors = checkSchemas(sandbox);
  const databases = [await testDatabase(dir), await testDatabase(dir)] as const;
  const env = {
    ...sandbox.env,
    HOST: "127.0.0.1",
    PORT: "0",
    SWEEP_MINUTES: "0",
    LOG_LEVEL: "silent",
    LEDGER_KEY_PATH: join(dir, "key"),
  };
  let app: RunningServer | undefined;
  const start = async (DATABASE_URL: string): Promise<void> => {
    app = await startServer(readSettings({ ...env, DATABASE_URL }));
    sandbox.deliverTo(app.url);
  };
  const settle = async (): Promise<void> => {
    for (let delivered = -1; delivered !== sandbox.webhooks.log.length; await sandbox.idle()) {
      await sandbox.idle();
      delivered = sandbox.webhooks.log.length;
      await app?.idle();
    }
  };
  const run = async (command: string, DATABASE_URL: string): Promise<void> =>
    expect(await runCli(dir, [command, "backup"], { DATABASE_URL }).finished).toMatchObject({ status: 0 });
  onTestFinished(async () => {
    await app?.stop();
    await sandbox.close();
    for (const { drop } of databases) await drop();
    expect(schemaErrors()).toEqual([]);
  });
  await start(databases[0].url);
  sandbox.webhooks.hold();
  await sandbox.addRepository("young", PROJECT);
  sandbox.webhooks.release(() => [], { traceless: true });
  const repo = "acme/young";
  const castIn = (repo: string) => directCast({ sandbox, repo, dir: tempFolder(), settle });
  return {
    world: { ...(await castIn(repo)), sandbox, settle, repo, name: "young", castIn } as World,
    backUp: () => run("backup", databases[0].url),
    async restoreAfter(steps) {
      await app?.stop();
      app = undefined;
      sandbox.webhooks.hold();
      await steps();
      sandbox.webhooks.release(() => []);
      await run("restore", databases[1].url);
      await start(databases[1].url);
      await settle();
    },
  };
}

async function approve({ reviewer }: World, pull: PullRequest): Promise<Oid> {
  await reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
  return (await pull.state()).head.sha;
}

async function shownAt(pull: PullRequest, commit: Oid): Promise<string | undefined> {
  return (await pull.checksOn(commit)).at(-1)?.title;
}

it("withdraws, after a restore, the green of a pull request that closed while the App was down", async () => {
  const { world, backUp, restoreAfter } = await outage();
  const { agent } = world;
  const [green, moved] = [await agent.propose("green", EDIT), await agent.propose("moved", OTHER_EDIT)];
  await approve(world, green);
  await backUp();
  await agent.push("moved", { "src/more.ts": "more\n" });
  await approve(world, moved);
  const later = await agent.propose("later", { "src/later.ts": "later\n" });
  await approve(world, later);

  await restoreAfter(async () => {
    for (const pull of [green, moved, later]) await agent.close(pull);
  });

  for (const pull of [green, moved, later]) await expectCheck(pull, "failure", "session-mismatch");
});

it("withdraws the greens that pull requests left behind, in a repository that the backup never heard of", async () => {
  const { world, backUp, restoreAfter } = await outage();
  const { agent, maintainer } = world;
  await backUp();
  const [forced, merged, revoked] = [
    await agent.propose("forced", EDIT),
    await agent.propose("merged", { "src/merged.ts": "merged\n" }),
    await agent.propose("revoked", { "src/revoked.ts": "revoked\n" }),
  ];
  const left = await approve(world, forced);
  for (const pull of [merged, revoked]) await approve(world, pull);
  const persons = await maintainer.propose("persons", { "src/mine.ts": "mine\n" });

  await restoreAfter(async () => {
    await agent.rebase("forced", "main", "Reworded");
    await agent.merge(merged, "squash");
    await world.reviewer.comment(revoked, "/deny");
  });

  expect(await shownAt(forced, left)).toBe("No longer proposed");
  await expectCheck(merged, "success", "authorized");
  await expectCheck(revoked, "failure", "denied");
  await expectCheck(persons, "success", "not-governed");
});

it("withdraws a forgotten green on a merged head that another gated branch could take", async () => {
  const { world, backUp, restoreAfter } = await outage();
  await world.maintainer.push("main", { [POLICY]: 'branches: [main, "release/*"]\n' });
  await backUp();
  const pull = await world.agent.propose("work", EDIT);
  const head = await approve(world, pull);

  await restoreAfter(() => world.agent.merge(pull));

  expect(await shownAt(pull, head)).toBe("Merged, and good for no other merge");
});

it("withdraws a forgotten green from a head that was merged into a branch that is not gated", async () => {
  const { world, backUp, restoreAfter } = await outage();
  const { agent, clone } = world;
  await backUp();
  const pull = await agent.propose("work", EDIT);
  await approve(world, pull);

  await restoreAfter(async () => {
    await agent.setBranch("scratch", clone.tip("main"));
    await agent.edit(pull, { base: "scratch" });
    await agent.merge(pull);
  });

  await expectCheck(pull, "action_required", "approval-needed");
});

it("withdraws a forgotten green from a commit that a fork built on and then threw away", async () => {
  const { world, backUp, restoreAfter } = await outage();
  await backUp();
  const { outsider, clone } = await forkOf(world, world.outsider);
  await outsider.setBranch("patch", await outsider.commit([clone.tip("main")], EDIT));
  const pull = await world.outsider.open("outsider:patch");
  const left = await approve(world, pull);

  await restoreAfter(async () => {
    await outsider.push("patch", OTHER_EDIT);
    await outsider.setBranch("patch", await outsider.commit([clone.tip("main")], { "src/else.ts": "else\n" }));
  });

  expect(await shownAt(pull, left)).toBe("No longer proposed");
});

it("withdraws the forgotten green of a merge group that is gone, and judges one that is still queued", async () => {
  const { world, backUp, restoreAfter } = await outage();
  await backUp();
  const [first, second] = (await queued(world, ["a", "b"])) as [PullRequest, PullRequest];
  const commits = await groups(world);
  const conclusions = () =>
    Promise.all(commits.map(async (commit) => (await first.checksOn(commit)).at(-1)?.conclusion));
  expect(await conclusions()).toEqual(["success", "success"]);

  await restoreAfter(async () => {
    await mutate(world, second, (id) => `dequeuePullRequest(input: { id: "${id}" })`);
    await world.reviewer.comment(first, "/deny");
  });

  expect(await conclusions()).not.toContain("success");
});

it("brings back no green that was refused since the backup in a comment that was then deleted", async () => {
  const { world, backUp, restoreAfter } = await outage();
  const { agent, reviewer } = world;
  const pulls = [];
  for (const name of ["denied", "revoked", "kept"]) pulls.push(await agent.propose(name, { [`src/${name}.ts`]: name }));
  for (const pull of pulls) await approve(world, pull);
  const [denied, revoked, kept] = pulls as [PullRequest, PullRequest, PullRequest];
  await backUp();
  await agent.deleteComment(await reviewer.comment(denied, "/deny"));
  await agent.editComment(await reviewer.comment(revoked, "/revoke"), "Looks good");
  const [refusedIn, head] = [(await denied.check()).id, (await denied.state()).head.sha];

  await restoreAfter(async () => {});

  await expectCheck(denied, "failure", "denied");
  await expectCheck(revoked, "action_required", "approval-needed");
  await expectCheck(kept, "success", "authorized");
  const since = (await denied.checksOn(head)).filter(({ id }) => id > refusedIn);
  expect(since.map(({ conclusion }) => conclusion)).not.toContain("success");
});
