import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Cast } from "../sandbox/script/create-cast.ts";
import { runGit } from "../sandbox/script/run-git.ts";
import type { Narrator } from "./narrator.ts";

const MAIN = fileURLToPath(new URL("../cli/main.js", import.meta.url));
const POLICY = 'calls: [{ id: apply, commands: ["terraform apply"] }]';
const BLOCKED = 2;

/** A folder of the demo's own, and the variables with which the CLI reaches the sandbox. */
export type Machine = { dir: string; env: Record<string, string> };

/** The real hook is sent what Claude Code would send it. No agent is started, and no command is run. */
export async function hookedCommand(cast: Cast, tell: Narrator, { dir, env }: Machine): Promise<void> {
  const { actions, agent, clone, maintainer, reviewer } = cast;
  tell.title("A hook stops an agent's command until a person approves it");
  const cwd = join(dir, "work");
  const { APP_ID, GH_REPO, GHE_HOST, GHE_PROTOCOL } = env;
  const own = { APP_ID, GH_REPO, GHE_HOST, GHE_PROTOCOL, GH_TOKEN: agent.token, PATH: process.env.PATH };
  const options = { cwd, env: { ...own, HOME: dir, XDG_STATE_HOME: dir } };

  const attempt = async (command: string, expected: number): Promise<string> => {
    const event = {
      hook_event_name: "PreToolUse",
      session_id: "demo",
      cwd,
      tool_name: "Bash",
      tool_input: { command },
    };
    const args = [MAIN, "hook", "claude", "--timeout", "0", "--publish"];
    const [status, told] = await new Promise<[number | null, string]>((done) => {
      const hook = execFile(process.execPath, args, options, (_, __, stderr) => done([hook.exitCode, stderr.trim()]));
      hook.stdin?.on("error", () => {}).end(JSON.stringify(event));
    });
    if (status !== expected) throw new Error(`The hook should exit ${expected}, not ${status}: ${told}`);
    tell.detail(`$ ${command}\n${status === BLOCKED ? told : "The hook lets it through."}`);
    return told;
  };

  tell.step("A maintainer names a command in the policy.");
  await maintainer.push("main", { ".github/countersign.yml": `${POLICY}\n` });
  await runGit(dir, ["clone", "--quiet", "--template=", "--branch=main", clone.dir, cwd]);
  tell.detail(POLICY);

  tell.step("The agent asks its hook before each call. That one is stopped, and the model is told why.");
  await attempt("terraform plan", 0);
  const told = await attempt("terraform apply", BLOCKED);

  tell.step("A reviewer approves it, and the agent makes the same call again.");
  const issue = actions.issue(Number(/\/issues\/(\d+)/.exec(told)?.[1]));
  await tell.answer(issue, await reviewer.comment(issue, /^\/approve .*$/m.exec(told)?.[0] ?? ""));
  await attempt("terraform apply", 0);
  await actions.settle();
}
