import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { type Cast, createCast } from "../../src/sandbox/script/create-cast.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { type Sandbox, startSandbox } from "../../src/sandbox/start-sandbox.ts";
import { type Finished, type RunningCli, runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { testDatabase } from "../support/test-database.ts";
import { expectCheck } from "../support/world.ts";

type Env = Record<string, string>;

export interface Deployment extends Cast {
  dir: string;
  sandbox: Sandbox;
  databaseUrl: string;
  /** Another empty database. */
  newDatabase(): Promise<string>;
  /** Starts a server in its own process, and sends the webhooks there. */
  serve(env?: Env): Promise<RunningCli & { url: string }>;
  run(args: string[], env?: Env): Promise<Finished>;
}

/** A sandbox whose users do not wait for the App, which runs as it would in production. */
export async function deploy(): Promise<Deployment> {
  const dir = tempFolder();
  const newDatabase = async (): Promise<string> => {
    const { url, drop } = await testDatabase(dir);
    onTestFinished(drop);
    return url;
  };
  const databaseUrl = await newDatabase();
  const sandbox = await startSandbox({ dataDir: join(dir, "sandbox") });
  onTestFinished(sandbox.close);
  const cast = await createCast({ ...sandbox, cloneDir: join(dir, "clone"), settle: sandbox.idle });
  const own = { DATABASE_URL: databaseUrl, HOST: "127.0.0.1", PORT: "0", LOG_FORMAT: "json", LEASE_SECONDS: "3" };
  const start = (args: string[], env?: Env): RunningCli => runCli(dir, args, { ...sandbox.env, ...own, ...env });
  return {
    ...cast,
    dir,
    sandbox,
    databaseUrl,
    newDatabase,
    run: (args, env) => start(args, env).finished,
    async serve(env) {
      const cli = start(["serve"], env);
      const url = await cli.printed(/(?<=Listening on )http:[^"]+/);
      sandbox.deliverTo(url);
      return Object.assign(cli, { url });
    },
  };
}

export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: 90_000, interval: 100 });
}

export async function checkBecomes(pull: PullRequest, conclusion: string, reason: string): Promise<void> {
  await eventually(() => expectCheck(pull, conclusion, reason));
}

export async function approvedPull({ agent, reviewer }: Deployment, branch = "work"): Promise<PullRequest> {
  const pull = await agent.propose(branch, { [`src/${branch}.ts`]: "export {};\n" });
  await checkBecomes(pull, "action_required", "approval-needed");
  await reviewer.approve(pull);
  await checkBecomes(pull, "success", "authorized");
  return pull;
}

export async function expectStatus(url: string, status: number): Promise<void> {
  await eventually(async () => expect((await fetch(url)).status).toBe(status));
}
