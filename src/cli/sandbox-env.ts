import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { shellWord } from "../core/shell-word.ts";
import { AGENT, MAINTAINER } from "../sandbox/accounts.ts";
import type { Sandbox } from "../sandbox/start-sandbox.ts";

/** The variables with which the other subcommands reach a sandbox and its App's data. */
export function sandboxEnv(sandbox: Sandbox, dataDir: string): Record<string, string> {
  return {
    ...sandbox.env,
    GH_REPO: sandbox.repo,
    DATABASE_URL: `sqlite:${resolve(dataDir, "countersign.db")}`,
    LEDGER_KEY_PATH: resolve(dataDir, "ledger.key"),
  };
}

/** A real token must not reach the sandbox. With neither set, the subcommands read the variable that gh does. */
const REAL_TOKENS = ["GH_TOKEN", "GITHUB_TOKEN"];
const APP_ONLY = ["PRIVATE_KEY", "WEBHOOK_SECRET", "DATABASE_URL", "LEDGER_KEY_PATH"];

/** Writes a script for the maintainer's shell, and one without the App's secrets for the agent's. Gives the lines to type. */
export function writeEnvFiles(env: Record<string, string>, dataDir: string): { maintainer: string; agent: string } {
  const write = (name: string, login: string, unset: string[]): string => {
    const exports = Object.entries({ ...env, GH_ENTERPRISE_TOKEN: login })
      .filter(([variable]) => !unset.includes(variable))
      .map(([variable, value]) => `export ${variable}=${shellWord(value)}\n`);
    writeFileSync(join(dataDir, name), `unset ${unset.join(" ")}\n${exports.join("")}`, { mode: 0o600 });
    return `. ${shellWord(join(dataDir, name))}`;
  };
  return {
    maintainer: write("env.sh", MAINTAINER.login, REAL_TOKENS),
    agent: write("agent-env.sh", AGENT.login, [...REAL_TOKENS, ...APP_ONLY]),
  };
}
