import { type ChildProcess, fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

const HOST = fileURLToPath(new URL("cli-host.js", import.meta.url));
const MARKER = "\0end of run\0";
const STREAMS = ["stdout", "stderr"] as const;

/** Hosts whose last program has ended. Tests often kill servers and waiting clients, so those have hosts of their own. */
const idle: Record<"server" | "client" | "other", ChildProcess[]> = { server: [], client: [], other: [] };

export interface Finished {
  status: number | null;
  stdout: string;
  stderr: string;
}

export interface RunningCli {
  /** A process that a test has laid hands on ends with its program. Any other goes on to run the next. */
  readonly child: ChildProcess;
  finished: Promise<Finished>;
  /** The first match in the stream. Fails if the process ends without one. */
  printed(pattern: RegExp, stream?: "stdout" | "stderr"): Promise<string>;
  stop(signal?: NodeJS.Signals): Promise<Finished>;
}

/** Starts the built CLI with none of this machine's settings, and ends it with the test. */
export function runCli(cwd: string, args: string[], env: Record<string, string> = {}): RunningCli {
  return runNode(cwd, [MAIN, ...args], env);
}

export function runNode(cwd: string, args: string[], env: Record<string, string>): RunningCli {
  const [, command = "action"] = args;
  const hosts =
    command === "serve" ? idle.server : /^(exec|request|wait|action)$/.test(command) ? idle.client : idle.other;
  const child = hosts.pop() ?? fork(HOST, { env: {}, execArgv: [], silent: true });
  child.ref();
  const output = { stdout: "", stderr: "" };
  const watchers: (() => void)[] = [];
  let status: number | undefined;
  let isHandled = false;
  let isReleased = false;

  const finished = new Promise<Finished>((resolve) => {
    const unmarked = new Set(STREAMS);
    child.on("close", (code) => resolve({ status: status ?? code, ...output }));
    child.on("message", (ended: { status: number }) => {
      status = ended.status;
      // With no marker, the host exits. It may have been killed since, and then it closes by itself.
      child.send({ marker: isHandled ? null : MARKER }, () => {});
    });
    for (const name of STREAMS) {
      child[name]?.setEncoding("utf8").on("data", (text) => {
        output[name] += text;
        if (output[name].endsWith(MARKER) && unmarked.delete(name))
          output[name] = output[name].slice(0, -MARKER.length);
        for (const look of watchers) look();
        if (unmarked.size > 0) return;
        isReleased = true;
        release(child, hosts);
        resolve({ status: status as number, ...output });
      });
    }
  });
  child.send({ program: { cwd, args, env: { PATH: process.env.PATH, ...env } } });

  const stop = (signal: NodeJS.Signals = "SIGTERM") => {
    if (!isReleased) child.kill(signal);
    return finished;
  };
  onTestFinished(async () => {
    await stop(isHandled ? "SIGKILL" : "SIGTERM");
  });
  const printed = (pattern: RegExp, stream: "stdout" | "stderr" = "stdout") =>
    new Promise<string>((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(output[stream]);
        if (match) resolve(match[0]);
      };
      look();
      watchers.push(look);
      finished.then(() => reject(new Error(`Ended before printing ${pattern}:\n${output.stdout}${output.stderr}`)));
    });
  return {
    get child() {
      if (isReleased) throw new Error(`The program has ended:\n${output.stdout}${output.stderr}`);
      isHandled = true;
      return child;
    },
    finished,
    printed,
    stop,
  };
}

/** An idle host ends by itself when this process does. It must not count as work under way, for which the simulation waits. */
function release(child: ChildProcess, hosts: ChildProcess[]): void {
  child.removeAllListeners("close").removeAllListeners("message");
  for (const name of STREAMS) child[name]?.removeAllListeners("data");
  child.unref();
  hosts.push(child);
}
