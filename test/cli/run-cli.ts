import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

export interface Finished {
  status: number | null;
  stdout: string;
  stderr: string;
}

export interface RunningCli {
  child: ChildProcess;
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
  const child = spawn(process.execPath, args, { cwd, env: { PATH: process.env.PATH, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const finished = once(child, "close").then(([status]) => ({ status, ...output }));
  const stop = (signal: NodeJS.Signals = "SIGTERM") => {
    child.kill(signal);
    return finished;
  };
  onTestFinished(async () => {
    await stop();
  });
  const printed = (pattern: RegExp, stream: "stdout" | "stderr" = "stdout") =>
    new Promise<string>((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(output[stream]);
        if (match) resolve(match[0]);
      };
      look();
      child[stream].on("data", look);
      finished.then(() => reject(new Error(`Ended before printing ${pattern}:\n${output.stdout}${output.stderr}`)));
    });
  return { child, finished, printed, stop };
}
