import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { type SandboxWithApp, startSandboxWithApp } from "../../src/cli/start-sandbox-with-app.ts";
import type { Cast } from "../../src/sandbox/script/create-cast.ts";
import type { Comment, PullRequest } from "../../src/sandbox/script/pull-request.ts";
import type { Check } from "../../src/sandbox/script/read-check.ts";
import type { Thread } from "../../src/sandbox/script/thread.ts";
import type { Sandbox } from "../../src/sandbox/start-sandbox.ts";
import { Clock } from "./clock.ts";
import { directCast } from "./direct-clone.ts";
import { fetchDirectly } from "./direct-fetch.ts";
import { checkSchemas } from "./github-schemas.ts";
import { verifyEveryLedger } from "./ledger.ts";
import { testDatabase } from "./test-database.ts";

export const POLICY = ".github/countersign.yml";

export const PROJECT = {
  "README.md": "# App\n",
  "src/app.py": "def main():\n    if ready():\n        start()\n    report()\n",
  "src/greet.ts": 'export const greeting = "hello";\n',
  "src/limits.ts": "export const retries = 3;\n",
};

/** An ordinary edit, for stories in which the content does not matter. */
export const EDIT = { "src/limits.ts": "export const retries = 4;\n" };
export const OTHER_EDIT = { "src/limits.ts": "export const retries = 9;\n" };

interface Server extends SandboxWithApp {
  dir: string;
  clock: Clock;
  repositories: number;
  schemaErrors(): string[];
}

export interface World extends Cast {
  /** The variables with which the CLI finds the App's data. */
  env: Record<string, string>;
  repo: string;
  sandbox: Sandbox;
  /** The repository's name, without its owner. */
  name: string;
  settle(): Promise<void>;
  restartApp(): Promise<void>;
  /** The same users, with a new clone of any repository. */
  castIn(repo: string): Promise<Cast>;
  now(): number;
  /** Has the App fetch failed deliveries and sweep, as it does at start and on a timer. */
  recover(): Promise<void>;
  /** Moves the clock on and lets the App do what has become due. */
  wait(milliseconds: number): Promise<void>;
  /** Makes GitHub fail the App's matching requests until the story ends or the returned function is called. */
  fail: Sandbox["fail"];
  /** Plays `steps` while GitHub holds its webhooks back, then delivers those that `arrange` returns. */
  unannounced<T>(steps: () => Promise<T>, arrange?: Parameters<Sandbox["webhooks"]["release"]>[0]): Promise<T>;
}

/** A test with a repository of its own. The stories of one file share a sandbox and an App. */
export const story = test.extend<{ settings: Record<string, string>; server: Server; world: World }>({
  settings: [{}, { scope: "file" }],
  server: [
    async ({ settings }, use) => {
      const dir = await mkdtemp(join(tmpdir(), "countersign-story-"));
      const clock = new Clock();
      const database = await testDatabase(dir);
      // A sweep on a timer would add to a story's requests, and could hide that an event was not acted on.
      const env = { DATABASE_URL: database.url, SWEEP_MINUTES: "0", ...settings };
      const running = await startSandboxWithApp({
        dataDir: join(dir, "data"),
        now: clock.now,
        env,
      });
      const fetchOverHttp = fetchDirectly(running.sandbox);
      await use({ ...running, dir, clock, repositories: 0, schemaErrors: checkSchemas(running.sandbox) });
      await running.close().finally(fetchOverHttp);
      await verifyEveryLedger(running.env);
      await database.drop();
      await rm(dir, { recursive: true, force: true });
    },
    { scope: "file" },
  ],

  world: async ({ server }, use) => {
    const { sandbox, settle, restartApp, clock, appUrl } = server;
    const name = `app-${++server.repositories}`;
    const repo = `acme/${name}`;
    clock.toNextSecond();
    await sandbox.addRepository(name, PROJECT);
    const act = (): Promise<void> => settle().then(clock.tick);
    const castIn = (repo: string): Promise<Cast> =>
      directCast({ sandbox, repo, dir: join(server.dir, randomUUID()), appUrl, settle: act, now: clock.now });
    const cast = await castIn(repo);
    const limits = { ...sandbox.limits };
    const repairs: (() => void)[] = [];
    const earlierErrors = server.schemaErrors().length;

    await use({
      ...cast,
      env: server.env,
      repo,
      sandbox,
      name,
      settle,
      restartApp,
      castIn,
      now: clock.now,
      recover: () => server.recover().then(settle),
      wait(milliseconds) {
        clock.advance(milliseconds);
        return settle();
      },
      fail(match, fault) {
        const repair = sandbox.fail(match, fault);
        repairs.push(repair);
        return repair;
      },
      async unannounced(steps, arrange) {
        sandbox.webhooks.hold();
        try {
          return await steps();
        } finally {
          sandbox.webhooks.release(arrange);
          await settle();
        }
      },
    });

    for (const repair of repairs) repair();
    Object.assign(sandbox.limits, limits);
    await settle();
    expect(server.schemaErrors().slice(earlierErrors)).toEqual([]);
  },
});

/** The agent proposes, the reviewer approves, and the check is green: where most stories begin. */
export async function approvedProposal(
  { agent, reviewer }: World,
  files: Parameters<Cast["agent"]["propose"]>[1] = EDIT,
): Promise<{ pull: PullRequest; approval: Comment; approved: Check }> {
  const pull = await agent.propose("work", files);
  const approval = await reviewer.approve(pull);
  return { pull, approval, approved: await expectCheck(pull, "success", "authorized") };
}

/** The maintainer writes an issue and accepts its draft. `body` is what a pull request says to work under it. */
export async function acceptedObjective(
  { maintainer }: World,
  text: string,
  agents?: string,
): Promise<{ issue: Thread; acceptance: Comment; body: string }> {
  const issue = await maintainer.openIssue(text);
  await maintainer.comment(issue, "/objective");
  const acceptance = await maintainer.accept(issue, agents);
  await expectAccepted(issue, acceptance);
  return { issue, acceptance, body: `Closes #${issue.number}` };
}

export async function expectCheck(pull: PullRequest, conclusion: string, reason: string): Promise<Check> {
  const check = await pull.check();
  expect(check, check.summary).toMatchObject({ conclusion, reasons: expect.arrayContaining([reason]) });
  return check;
}

/** For stories in which what matters is that the gate is shut, for any reason but a fault. */
export async function expectShut(pull: PullRequest): Promise<Check> {
  const check = await pull.check();
  expect(["action_required", "failure"], check.summary).toContain(check.conclusion);
  expect(check.reasons, check.summary).not.toContain("cannot-evaluate");
  return check;
}

export async function expectAccepted(pull: Thread, command: Comment): Promise<void> {
  expect(await pull.answerTo(command)).toEqual({ thumbsUp: true, replies: [] });
}

export async function expectRefused(pull: Thread, command: Comment, cause: RegExp | string): Promise<void> {
  expect(await pull.answerTo(command)).toEqual({
    thumbsUp: false,
    replies: [typeof cause === "string" ? expect.stringContaining(cause) : expect.stringMatching(cause)],
  });
}

export function approveLine({ digest, revision }: Check): string {
  return `/approve ${digest.slice(0, 16)}@${revision}`;
}
