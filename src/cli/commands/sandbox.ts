import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { UserError } from "../../core/errors.ts";
import { runGit } from "../../git/run-git.ts";
import { lockFile } from "../../store/sqlite/open-sqlite.ts";
import { stopSignal } from "../long-running.ts";
import { sandboxEnv, writeEnvFiles } from "../sandbox-env.ts";
import { openToGh } from "../sandbox-gh.ts";
import type { SandboxWithApp } from "../start-sandbox-with-app.ts";

interface Options {
  port: number;
  data?: string;
  from?: string;
  json?: boolean;
  appUrl?: URL;
}

type Running = Pick<SandboxWithApp, "sandbox" | "env" | "close">;

export async function runSandbox(options: Options): Promise<void> {
  if (options.from !== undefined) await requireClonable(options.from);
  const stopped = stopSignal();
  const dataDir = options.data ? resolve(options.data) : mkdtempSync(join(tmpdir(), "countersign-sandbox-"));
  const lock = options.data ? lockDataFolder(dataDir) : null;
  try {
    const running = await start(options, dataDir).catch((cause: NodeJS.ErrnoException) => {
      if (cause.syscall !== "listen") throw cause;
      throw new UserError(`The sandbox cannot start: ${cause.message}. Choose another --port, or 0.`, { cause });
    });
    try {
      await announceUntil(stopped, running, options, dataDir);
    } finally {
      await running.close();
    }
  } finally {
    lock?.close();
    if (!options.data) rmSync(dataDir, { recursive: true, force: true });
  }
}

async function announceUntil(
  stopped: Promise<unknown>,
  running: Running,
  options: Options,
  dataDir: string,
): Promise<void> {
  const gh = process.platform === "win32" ? undefined : await openToGh(running.sandbox, dataDir);
  try {
    const env = { ...running.env, ...gh?.env };
    const shells = writeEnvFiles(env, dataDir);
    const { api, web, repo, remote } = running.sandbox;
    if (options.json) console.log(JSON.stringify({ api, web, repo, remote, env }));
    else console.log(welcome(running, options, dataDir, shells));
    await stopped;
  } finally {
    gh?.close();
  }
}

async function start({ port, from, appUrl }: Options, dataDir: string): Promise<Running> {
  const pacing: Record<string, string> = process.env.PACING ? { PACING: process.env.PACING } : {};
  if (!appUrl) {
    const { startSandboxWithApp } = await import("../start-sandbox-with-app.ts");
    return startSandboxWithApp({ dataDir, port, from, env: pacing });
  }
  const { startSandbox } = await import("../../sandbox/start-sandbox.ts");
  const sandbox = await startSandbox({ dataDir, port, from, appUrl: appUrl.href });
  const env = {
    ...sandboxEnv(sandbox, dataDir),
    ...pacing,
    HOST: appUrl.hostname.replace(/^\[|\]$/g, ""),
    PORT: appUrl.port || (appUrl.protocol === "https:" ? "443" : "80"),
  };
  return { sandbox, env, close: () => sandbox.close() };
}

async function requireClonable(from: string): Promise<void> {
  for (const gitDir of [join(from, ".git"), from]) {
    const { status } = await runGit(process.cwd(), [`--git-dir=${gitDir}`, "rev-parse", "--verify", "HEAD"], [128]);
    if (status === 0) return;
  }
  throw new UserError(`${from} is not a git repository with a commit at HEAD. Give --from the top folder of a clone.`);
}

function welcome(
  { sandbox }: Running,
  options: Options,
  dataDir: string,
  shells: ReturnType<typeof writeEnvFiles>,
): string {
  const agentRemote = new URL(sandbox.remote);
  agentRemote.username = "x-access-token";
  agentRemote.password = "agent[bot]";
  const app = options.appUrl
    ? "No App is running. Start `countersign serve` in the maintainer's shell."
    : `The App is running, and logs to ${join(dataDir, "app.log")}.`;
  return `The sandbox is ready, with the repository ${sandbox.repo}.

  Page  ${sandbox.web}
  API   ${sandbox.api}
  Git   ${sandbox.remote}
  Data  ${dataDir}${options.data ? "" : " (removed on exit)"}

${app}

Point countersign and gh at the sandbox, in a new shell:

  As maintainer  ${shells.maintainer}
  As agent[bot]  ${shells.agent}

The users are maintainer, reviewer, reviewer2, outsider and agent[bot]. A user's token is its login.
Propose a change in the agent's shell, then open the page and approve it as reviewer:

  git clone ${agentRemote.href} app && cd app
  git switch -c hello && echo hello > hello.txt && git add . && git commit -m Hello && git push -u origin hello
  gh pr create --fill

Without gh, the last step is:

  curl -H 'Authorization: token agent[bot]' ${sandbox.api}/repos/${sandbox.repo}/pulls \\
    -d '{"title": "Hello", "head": "hello", "base": "main"}'

Press Ctrl-C to stop.`;
}

/** Two sandboxes would give out the same ids in one journal. */
function lockDataFolder(dataDir: string): { close(): void } {
  mkdirSync(dataDir, { recursive: true });
  try {
    return lockFile(join(dataDir, "sandbox.lock"));
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const problem =
      code === "SQLITE_BUSY" ? `Another sandbox is using ${dataDir}` : `Cannot use ${dataDir}: ${message}`;
    throw new UserError(`${problem}. Give --data another folder.`, { cause });
  }
}
