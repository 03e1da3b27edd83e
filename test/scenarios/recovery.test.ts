import { expect } from "vitest";
import type { Delivery } from "../../src/sandbox/start-sandbox.ts";
import { MAX_ATTEMPTS } from "../../src/store/queue/leases.ts";
import { runCli } from "../cli/run-cli.ts";
import {
  approvedProposal,
  EDIT,
  expectAccepted,
  expectCheck,
  expectShut,
  OTHER_EDIT,
  POLICY,
  PROJECT,
  story,
  type World,
} from "../support/world.ts";

const MINUTE = 60_000;

/** Plays `steps` so that neither a webhook nor GitHub's list of deliveries tells of them. */
async function traceless<T>({ sandbox }: World, steps: () => Promise<T>): Promise<T> {
  sandbox.webhooks.hold();
  return steps().finally(() => sandbox.webhooks.release(() => [], { traceless: true }));
}

const ARRANGEMENTS: [string, (held: Delivery[]) => Delivery[]][] = [
  ["delivered", (held) => held],
  ["lost", () => []],
  ["half lost", (held) => held.filter((_, index) => index % 2 === 0)],
  ["repeated", (held) => [...held, ...held]],
  ["reordered", (held) => held.toReversed()],
];

story.for(ARRANGEMENTS)("the final verdicts are the same when deliveries are %s", async ([, arrange], { world }) => {
  const { agent, reviewer } = world;
  const { pull: pushedTo } = await approvedProposal(world);
  const waiting = await agent.propose("waiting", { "src/a.ts": "a\n" });
  const denied = await agent.propose("denied", { "src/b.ts": "b\n" });

  const { approval, fresh } = await world.unannounced(async () => {
    await agent.push("work", OTHER_EDIT);
    await agent.push("work", EDIT);
    await agent.deleteComment(await reviewer.comment(denied, "/deny"));
    return { approval: await reviewer.approve(waiting), fresh: await agent.propose("new", { "src/c.ts": "c\n" }) };
  }, arrange);
  await world.recover();

  await expectCheck(pushedTo, "failure", "digest-mismatch");
  await expectCheck(denied, "failure", "denied");
  await expectCheck(waiting, "success", "authorized");
  await expectAccepted(waiting, approval);
  await expectCheck(fresh, "action_required", "approval-needed");
});

story("a sweep finds a pull request, a revocation and a close that left no trace", async ({ world }) => {
  const { agent, reviewer } = world;
  const { pull: revoked } = await approvedProposal(world);
  const closed = await agent.propose("closed", { "src/a.ts": "a\n" });
  await reviewer.approve(closed);
  const unseen = await traceless(world, async () => {
    await reviewer.comment(revoked, "/revoke");
    await agent.close(closed);
    return agent.propose("unseen", { "src/b.ts": "b\n" });
  });
  await expectCheck(revoked, "success", "authorized");

  await world.recover();

  await expectCheck(revoked, "action_required", "approval-needed");
  await expectCheck(unseen, "action_required", "approval-needed");
  expect((await closed.check()).conclusion).not.toBe("success");
});

story("a sweep finds a policy change that left no trace", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await traceless(world, () => world.maintainer.push("main", { [POLICY]: "approvals: { moderate: 2 }\n" }));
  await world.recover();
  await expectCheck(pull, "failure", "revision-mismatch");
});

story("a sweep governs a person's pull request after an agent's push whose webhook was lost", async ({ world }) => {
  const pull = await world.reviewer.propose("work", EDIT);
  const inPersonsName = await world.reviewer.commit([world.clone.tip("work")], OTHER_EDIT);
  await traceless(world, () => world.agent.setBranch("work", inPersonsName));
  await world.recover();
  await expectCheck(pull, "action_required", "approval-needed");
});

story("a recovered /approve that was written before the check appeared approves nothing", async ({ world }) => {
  const pull = await world.unannounced(
    async () => {
      const pull = await world.agent.propose("work", EDIT);
      await world.reviewer.comment(pull, "/approve");
      return pull;
    },
    (held) => held.filter(({ event }) => event !== "issue_comment"),
  );
  await world.recover();
  await expectShut(pull);
});

story("a round that finds nothing writes nothing, and fetches no delivery twice", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await world.unannounced(
    () => world.reviewer.comment(pull, "/countersign help"),
    () => [],
  );
  await world.recover();
  const before = world.sandbox.requests.length;

  await world.recover();

  const requests = world.sandbox.requests.slice(before);
  expect(requests).toContainEqual({ method: "GET", path: "/app/hook/deliveries" });
  expect(requests.filter(({ method, path }) => method !== "GET" && path !== "/graphql")).toEqual([]);
  expect(requests.filter(({ path }) => path.startsWith("/app/hook/deliveries/"))).toEqual([]);
});

story.for([
  ["retry-after", () => ({ status: 429, headers: { "retry-after": "600" } })],
  [
    "the reset time",
    (now: number) => ({
      status: 403,
      headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.floor(now / 1000) + 600) },
    }),
  ],
] as const)("one installation waits for %s, and the other does not", async ([, fault], { world }) => {
  const { sandbox } = world;
  const repo = world.repo.replace("acme", "other");
  const { installation } = await sandbox.addRepository(repo, PROJECT);
  const other = await world.castIn(repo);
  let refused = 0;
  const repair = world.fail((request) => request.installation === installation && ++refused > 0, fault(world.now()));
  const limited = await other.agent.propose("work", EDIT);
  const refusedAtFirst = refused;

  await approvedProposal(world);
  await other.agent.push("work", OTHER_EDIT);
  await world.wait(5 * MINUTE);
  await world.recover();
  expect(refusedAtFirst).toBeGreaterThan(0);
  expect(refused).toBe(refusedAtFirst);

  repair();
  await world.wait(6 * MINUTE);
  await expectCheck(limited, "action_required", "approval-needed");
});

story("a job that keeps failing is set aside with its check shut, until /countersign", async ({ world, server }) => {
  const { pull } = await approvedProposal(world);
  let tries = 0;
  const readsPull = (body: unknown) => JSON.stringify(body ?? "").includes(`"name":"${world.name}","number":`);
  const repair = world.fail(({ body }) => readsPull(body) && ++tries > 0, { status: 400 });
  await world.agent.rebase("work", "main", "Reworded");
  for (let attempt = 1; attempt < MAX_ATTEMPTS; attempt++) await world.wait(15 * MINUTE);
  const triesWhenSetAside = tries;
  await world.wait(30 * MINUTE);
  await world.recover();

  expect(tries).toBe(triesWhenSetAside);
  expect(tries).toBeGreaterThanOrEqual(MAX_ATTEMPTS);
  await expectCheck(pull, "failure", "cannot-evaluate");
  const { stdout } = await runCli(server.dir, ["jobs"], server.env).finished;
  expect(stdout).toContain(`set-aside: ${world.repo} pull-request ${pull.number}\n  Error: GitHub answered 400`);
  const metrics = await (await fetch(`${server.appUrl()}/metrics`)).text();
  expect(metrics).toContain('countersign_jobs{state="set-aside"} 1');

  repair();
  await world.reviewer.comment(pull, "/countersign");
  await expectCheck(pull, "success", "authorized");
});

story("a repository that was taken from the App is left alone until it is given back", async ({ world }) => {
  const { sandbox, repo } = world;
  const { pull } = await approvedProposal(world);
  await world.unannounced(async () => {
    await world.agent.close(pull);
    sandbox.uninstall(repo);
  });
  await world.recover();
  const before = sandbox.requests.length;

  await world.wait(120 * MINUTE);
  expect(sandbox.requests.slice(before).filter(({ path }) => path.includes(`${repo}/`))).toEqual([]);
  await expectCheck(pull, "success", "authorized");

  await traceless(world, async () => sandbox.install(repo));
  await world.recover();
  expect((await pull.check()).conclusion).not.toBe("success");
});

story("a line that was shown, though GitHub's answer was lost, approves; a bare /approve waits", async ({ world }) => {
  // Edits fail too, or a retry that finds the status comment would get an answer.
  const repair = world.fail(({ method, path }) => method !== "GET" && /\/(check-runs|comments(\/\d+)?)$/.test(path), {
    status: 502,
    after: true,
  });
  const named = await world.agent.propose("named", EDIT);
  const bare = await world.agent.propose("bare", OTHER_EDIT);
  await world.reviewer.approve(named);
  await world.reviewer.comment(bare, "/approve");

  repair();
  await world.wait(10 * MINUTE);

  await expectCheck(named, "success", "authorized");
  await expectShut(bare);
});
