import { execFileSync } from "node:child_process";
import { expect, vi } from "vitest";
import { digest } from "../../src/core/digest.ts";
import type { LedgerEvent } from "../../src/core/ledger/events.ts";
import { readReport } from "../../src/core/verdict/report.ts";
import type { Cast } from "../../src/sandbox/script/create-cast.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import type { Check } from "../../src/sandbox/script/read-check.ts";
import type { AppRequest } from "../../src/sandbox/start-sandbox.ts";
import { openStoreForReading } from "../../src/store/database/open-for-commands.ts";
import { runAction } from "../action/run-action.ts";
import { type RunningCli, runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import type { World } from "./world.ts";

export const DEPLOY = ".github/workflows/deploy.yml";

export const UNGATED = `run-name: \${{ inputs.target }}|\${{ inputs.dry_run }}|\${{ inputs.note }}
on:
  workflow_dispatch:
    inputs:
      target: { type: choice, options: [staging, prod], required: true }
      dry_run: { type: boolean, default: false }
      note: { type: string }
permissions: { id-token: write }
jobs:
  deploy:
    runs-on: ubuntu-latest
    environment: \${{ inputs.target }}
    steps:
`;
export const GATED = `${UNGATED}      - { uses: acme/countersign@main, with: { countersign-url: x } }\n`;

/** The sandbox's agent is no built-in one, so a story in which that matters lists it. */
export const LISTED = 'agents: { coder: { users: ["agent[bot]"] } }\n';

export const isDispatch = ({ method, path }: AppRequest): boolean => method === "POST" && path.endsWith("/dispatches");

export const isRefLookup = ({ body }: { body: unknown }): boolean => JSON.stringify(body ?? "").includes("r0: ref(");

/** Puts the workflow on main, and opens an issue to talk on. */
export async function setStage(cast: Cast, files: Record<string, string> = { [DEPLOY]: GATED }): Promise<PullRequest> {
  await cast.maintainer.push("main", files);
  return cast.actions.issue((await cast.maintainer.openIssue("Ship it.")).number);
}

/** The newest check of this kind on main's tip. */
export async function newestCheck({ actions, clone }: Cast, kind = "dispatch"): Promise<Check & { lines: string }> {
  const check = (await actions.issue(0).checksOn(clone.tip("main"), `countersign/${kind}`)).at(-1) as Check;
  expect(check, `a countersign/${kind} check`).toBeDefined();
  return { ...check, lines: readReport(check.summary)?.lines.join("\n") ?? "" };
}

export async function gateStep(world: World, run: number, minutes = 30, job?: string): Promise<RunningCli> {
  const inputs = { "countersign-url": world.actions.appUrl(), "wait-minutes": String(minutes) };
  return runAction(await world.sandbox.runs.jobEnv(run, job), inputs);
}

/** The lines that a waiting process tells people to approve with. */
export function offeredLines(process: RunningCli, stream?: "stderr"): Promise<string> {
  return process.printed(/^(\/allow .*\n)?\/approve \S+(?=\n)/m, stream);
}

export function cliEnv({ sandbox, actions }: World, token = "agent[bot]"): Record<string, string> {
  const { APP_ID = "", GHE_HOST = "", GHE_PROTOCOL = "" } = sandbox.env;
  return { APP_ID, GHE_HOST, GHE_PROTOCOL, GH_REPO: actions.repo, GH_TOKEN: token };
}

export function runAsAgent(world: World, args: string[], cwd = tempFolder(), env = {}): RunningCli {
  return runCli(cwd, args, { ...cliEnv(world), ...env });
}

export function checkOut({ clone }: Cast): string {
  const folder = tempFolder();
  execFileSync("git", ["clone", "--quiet", clone.dir, folder], { stdio: "ignore" });
  execFileSync("git", ["checkout", "--quiet", "--detach", clone.tip("main")], { cwd: folder });
  return folder;
}

export async function readLedger({ env, name }: { env: Record<string, string>; name: string }): Promise<LedgerEvent[]> {
  const { db, close } = await openStoreForReading(env.DATABASE_URL);
  const rows = await db
    .selectFrom("ledger")
    .innerJoin("repositories", "repositories.id", "repository_id")
    .select("body")
    .where("name", "=", name)
    .orderBy("seq")
    .execute()
    .finally(close);
  return rows.map(({ body }) => JSON.parse(body).event);
}

/** For what another process brings about. */
export function eventually<T>(look: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(look, { timeout: 60_000, interval: 50 });
}

/** Lets anyone with write access push to main. */
export async function dropRules({ maintainer }: Cast): Promise<void> {
  for (const { id } of await maintainer.send<{ id: number }[]>("GET", "/rulesets"))
    await maintainer.send("DELETE", `/rulesets/${id}`);
}

/** The digest of dispatching the workflow on main as it stands. */
export function deployDigest({ clone }: Cast, inputs: Record<string, string>): string {
  return digest({
    v: 1,
    kind: "workflow_dispatch",
    workflow: DEPLOY,
    ref: "refs/heads/main",
    commit: clone.tip("main"),
    inputs,
  });
}
