import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { UserError } from "../core/user-error.ts";

const SIGNALS: NodeJS.Signals[] = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"];

/** Runs a program with no shell, and returns its exit code. A signal to stop that ends the program ends this process. */
export async function runProgram([program, ...args]: [string, ...string[]]): Promise<number> {
  const forward = (signal: NodeJS.Signals): void => {
    // A terminal has sent these to the program already, and many programs skip their clean-up on a second one.
    const fromTerminal = (signal === "SIGINT" || signal === "SIGQUIT") && [0, 1, 2].some(isatty);
    if (!fromTerminal) child.kill(signal);
  };
  for (const signal of SIGNALS) process.on(signal, forward);
  const child = spawn(program, args, { stdio: "inherit" });
  const [code, signal] = (await once(child, "exit")
    .catch((cause: NodeJS.ErrnoException) => {
      const error = new UserError(`${program} could not be started (${cause.code}). The approval is spent.`, { cause });
      throw Object.assign(error, { exitCode: cause.code === "ENOENT" ? 127 : 126 });
    })
    .finally(() => {
      for (const signal of SIGNALS) process.off(signal, forward);
    })) as [number, NodeJS.Signals | null];
  if (!signal) return code;
  if (SIGNALS.includes(signal)) process.kill(process.pid, signal);
  return 128 + constants.signals[signal];
}
