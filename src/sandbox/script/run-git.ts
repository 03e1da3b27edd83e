import { execFile } from "node:child_process";
import { devNull } from "node:os";

/** Runs git in `cwd` as if the user had no git configuration, and returns its standard output. */
export function runGit(cwd: string, args: readonly string[], input?: Buffer): Promise<Buffer> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_|_proxy$/i.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_TERMINAL_PROMPT: "0",
    LC_ALL: "C",
  };
  return new Promise((resolve, reject) => {
    const git = execFile("git", args, { cwd, env, encoding: "buffer", maxBuffer: 2 ** 30 }, (error, stdout, stderr) => {
      if (error) reject(new Error(stderr.toString().trim() || error.message, { cause: error }));
      else resolve(stdout);
    });
    // A git that exits before reading its input has already reported why.
    git.stdin?.on("error", () => {}).end(input);
  });
}
