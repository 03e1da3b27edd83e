import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { devNull } from "node:os";

export interface GitOptions {
  input?: Buffer | string;
  env?: Record<string, string>;
  /** Exit codes besides 0 that are answers rather than failures. */
  accept?: number[];
}

export function spawnGit(args: string[], env: Record<string, string> = {}): ChildProcessWithoutNullStreams {
  const child = spawn("git", args, {
    env: {
      PATH: process.env.PATH,
      SystemRoot: process.env.SystemRoot,
      LC_ALL: "C",
      GIT_CONFIG_GLOBAL: devNull,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_ATTR_NOSYSTEM: "1",
      GIT_NO_REPLACE_OBJECTS: "1",
      GIT_DEFAULT_HASH: "sha1",
      GIT_DEFAULT_REF_FORMAT: "files",
      ...env,
    },
  });
  // When git exits before reading its input, the exit code tells the story better than EPIPE.
  child.stdin.on("error", () => {});
  return child;
}

export function runGit(args: string[], options: GitOptions = {}): Promise<{ code: number; stdout: Buffer }> {
  return new Promise((resolve, reject) => {
    const child = spawnGit(args, options.env);
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout.on("data", (chunk: Buffer) => stdout.push(chunk));
    child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
    child.on("error", (error) => reject(new Error(`The sandbox could not run git: ${error.message}`)));
    child.on("close", (code) => {
      if (code === 0 || (code && options.accept?.includes(code))) resolve({ code, stdout: Buffer.concat(stdout) });
      else reject(new Error(`git ${args[0]} failed: ${Buffer.concat(stderr).toString().trim()}`));
    });
    child.stdin.end(options.input);
  });
}
