import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { KEY_VARIABLE } from "../client/caller-key.ts";
import { UserError } from "../core/errors.ts";
import type { Peer } from "./lines.ts";

const OWN_VARIABLES = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", KEY_VARIABLE];

/** Its input ends only if the proxy is killed outright. */
const WATCHDOG = 'read -r _; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"';

export interface ServerProcess extends Peer {
  /** Says how the server ended, such as "code 1". */
  ended: Promise<string>;
  /** Ends the server, and whatever it started. */
  stop(): Promise<void>;
}

/** The proxy's environment, less what is the proxy's alone. */
export function serverEnv(env: NodeJS.ProcessEnv, passed: string[]): NodeJS.ProcessEnv {
  const withheld = OWN_VARIABLES.filter((name) => !passed.includes(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => !withheld.includes(name.toUpperCase())));
}

/** The server gets a process group of its own, since `npx` and its like leave their child behind. */
export async function startServer(program: string, args: string[], env: NodeJS.ProcessEnv): Promise<ServerProcess> {
  const child = spawn(program, args, { env, detached: true, stdio: ["pipe", "pipe", "inherit"] });
  await once(child, "spawn").catch((cause: NodeJS.ErrnoException) => {
    throw new UserError(`The server ${program} could not be started (${cause.code}).`, { cause });
  });
  const group = child.pid as number;
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, String(group)], {
    env: { PATH: env.PATH },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // Neither a system with no shell nor a server that has stopped reading is a reason to crash.
  watchdog.on("error", () => {});
  child.stdin.on("error", () => {});
  const signal = (name: NodeJS.Signals): void => {
    try {
      process.kill(-group, name);
    } catch {
      child.kill(name);
    }
  };
  const closed = once(child, "close");
  return {
    input: child.stdout,
    output: child.stdin,
    ended: once(child, "exit").then(([code, name]) => name ?? `code ${code}`),
    async stop() {
      for (const name of ["SIGTERM", "SIGKILL"] as const) {
        signal(name);
        await within(1000, closed);
      }
      watchdog.kill("SIGKILL");
      child.stdout.destroy();
      child.stdin.destroy();
    },
  };
}

export async function within(milliseconds: number, work: Promise<unknown>): Promise<void> {
  await Promise.race([work, sleep(milliseconds, undefined, { ref: false })]);
}
