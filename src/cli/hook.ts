/** `countersign hook`. It starts before every call of an agent, so it reads its own arguments and loads no commander. */

import { readSync, writeSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { UserError } from "../core/errors.ts";
import { githubSite } from "../core/github-site.ts";
import { AGENTS, type Agent, isAgentName, WATCHED } from "../core/hook/agents.ts";
import { decide, type Host, recordOutcome } from "../hook/decide.ts";
import { settingsFolder } from "../hook/guard.ts";
import { BARE_TIMEOUT, deadlineOf, type HookOptions } from "../hook/options.ts";
import { parseTime, TIME_HELP } from "./time.ts";

const MAX_TIMEOUT = 86_400_000;
const BLOCKED = 2;

/** Exits 0 to leave the call to the agent's own permissions, which it never widens, and 2 for anything else. */
export async function runHook(args: string[], host: Omit<Host, "say">): Promise<never> {
  const agent: Agent | null = isAgentName(args[0]) ? AGENTS[args[0]] : null;
  if (args.at(-1) === "--after") return runAfter(args.slice(0, -1), host);
  let awaited = "";
  const block = (cause: unknown): never => {
    try {
      const why = `Countersign blocked this call. ${cause instanceof Error ? cause.message : cause}`.trim();
      writeSync(2, `${why}\n`);
      if (agent?.refusal) writeSync(1, `${JSON.stringify(agent.refusal(why))}\n`);
    } finally {
      process.exit(BLOCKED);
    }
  };
  process.on("uncaughtException", block);
  for (const signal of ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"])
    process.on(signal, () => block(`It got ${signal}. ${awaited}`));
  try {
    const options = readOptions(args, BARE_TIMEOUT);
    setTimeout(() => block(`The hook's time is up. ${awaited}`), deadlineOf(options));
    const say = (text: string): void => {
      awaited = text;
    };
    const note = await decide(options, await readInput(), { ...host, say });
    if (note) writeSync(agent?.flat ? 2 : 1, `${agent?.flat ? note : JSON.stringify({ systemMessage: note })}\n`);
  } catch (error) {
    block(error);
  }
  process.exit(0);
}

/** The call is over, so a failure has nothing to block. */
async function runAfter(args: string[], host: Pick<Host, "online">): Promise<never> {
  try {
    await recordOutcome(readOptions(args, BARE_TIMEOUT), await readInput(), host);
  } catch (error) {
    writeSync(2, `Countersign could not record the call's outcome. ${(error as Error).message}\n`);
  }
  process.exit(0);
}

/** A stream costs time to set up, and only it lets the deadline and signals through. A watchdog needs neither. */
async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  try {
    while (process.env[WATCHED]) {
      const chunk = Buffer.allocUnsafe(65_536);
      const length = readSync(0, chunk);
      if (length === 0) return Buffer.concat(chunks).toString();
      chunks.push(chunk.subarray(0, length));
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
  }
  await new Promise((done) => process.stdin.on("data", (chunk: Buffer) => chunks.push(chunk)).on("end", done));
  return Buffer.concat(chunks).toString();
}

export function readOptions(args: string[], defaultTimeout: number): HookOptions {
  const { values, positionals } = parseFlags(args);
  const [agent] = positionals;
  if (!isAgentName(agent) || positionals.length > 1)
    throw new UserError(`Name one agent: ${Object.keys(AGENTS).join(", ")}.`);
  const { env } = process;
  const repo = values.repo ?? (env.GH_REPO || env.GITHUB_REPOSITORY);
  if (!repo) throw new UserError("Give --repo OWNER/NAME. A hook never goes by the clone's remotes.");
  const appId = values["app-id"] ?? (env.COUNTERSIGN_APP_ID || env.APP_ID);
  if (!appId) throw new UserError("Give the App's numeric id, as --app-id or COUNTERSIGN_APP_ID.");
  const timeout = values.timeout === undefined ? defaultTimeout : parseTime(values.timeout);
  if (timeout === null || timeout > MAX_TIMEOUT) throw new UserError(`--timeout is at most a day. ${TIME_HELP}`);
  if (values.issue !== undefined && !/^#?[1-9]\d{0,9}$/.test(values.issue))
    throw new UserError("--issue takes a number, such as 12.");
  const site = githubSite(env.GHE_HOST || undefined, env.GHE_PROTOCOL || undefined);
  const states = isAbsolute(env.XDG_STATE_HOME ?? "") ? env.XDG_STATE_HOME : null;
  return {
    agent,
    repo,
    appId,
    api: (values.api ?? ((!env.GHE_HOST && env.GITHUB_API_URL) || site.api)).replace(/\/+$/, ""),
    state: resolve(values.state ?? join(states ?? join(homedir(), ".local", "state"), "countersign", "policies")),
    timeout,
    ...(values.issue && { issue: Number(values.issue.replace("#", "")) }),
    publish: values.publish ?? false,
    proxied: values.proxied ?? [],
    unbound: values.unbound ?? [],
    settings: resolve(values.settings ?? join(settingsFolder(agent), AGENTS[agent].file)),
  };
}

function parseFlags(args: string[]) {
  const text = { type: "string" } as const;
  const options = {
    ...{ repo: text, "app-id": text, api: text, state: text, timeout: text, issue: text, settings: text },
    publish: { type: "boolean" },
    proxied: { ...text, multiple: true },
    unbound: { ...text, multiple: true },
  } as const;
  try {
    // An `import` of this module would load all that it offers.
    return process.getBuiltinModule("node:util").parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw new UserError(`${(error as Error).message.split(". ")[0]}. See countersign hook --help.`);
  }
}
