import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { UserError } from "../core/errors.ts";

const SIGNALS: NodeJS.Signals[] = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"];

export interface Launch {
  /** The file that was hashed, so that `PATH` is not searched again. Null if there is no such program. */
  file: string | null;
  argv: [string, ...string[]];
  env: NodeJS.ProcessEnv;
}

/**
 * Runs a program with no shell, and returns its exit code, once `ended` has had it. A signal to stop that ends the
 * program ends this process.
 */
export async function runProgram(launch: Launch, ended: (exit: number) => Promise<void>): Promise<number> {
  const [code, signal] = await run(launch).catch(async (error: unknown) => {
    if (error instanceof UserError) await ended(error.exitCode);
    throw error;
  });
  const exit = signal ? 128 + constants.signals[signal] : code;
  await ended(exit);
  if (signal && SIGNALS.includes(signal)) process.kill(process.pid, signal);
  return exit;
}

async function run({ file, argv: [program, ...args], env }: Launch): Promise<[number, NodeJS.Signals | null]> {
  if (file === null) throw notStarted(program, "ENOENT");
  const forward = (signal: NodeJS.Signals): void => {
    // A terminal has sent these to the program already, and many programs skip their clean-up on a second one.
    const fromTerminal = (signal === "SIGINT" || signal === "SIGQUIT") && [0, 1, 2].some(isatty);
    if (!fromTerminal) child.kill(signal);
  };
  for (const signal of SIGNALS) process.on(signal, forward);
  const child = spawn(file, args, { argv0: program, env, stdio: "inherit" });
  return (await once(child, "exit")
    .catch((cause: NodeJS.ErrnoException) => {
      throw notStarted(program, cause.code);
    })
    .finally(() => {
      for (const signal of SIGNALS) process.off(signal, forward);
    })) as [number, NodeJS.Signals | null];
}

function notStarted(program: string, code: string | undefined): UserError {
  const error = new UserError(`${program} could not be started (${code}). The approval is spent.`);
  return Object.assign(error, { exitCode: code === "ENOENT" ? 127 : 126 });
}
