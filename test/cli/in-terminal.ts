import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { MAIN } from "./run-cli.ts";

/** The `script` of util-linux gives a program a real terminal. */
export const hasTerminal = spawnSync("script", ["--version"]).status === 0;

export interface InTerminal {
  /** All that was written since the last call, up to and with the next match. */
  until(pattern: RegExp): Promise<string>;
  type(keys: string): void;
  /** `screen` is all that was ever written. */
  finished: Promise<{ status: number; screen: string }>;
}

/** Runs the built CLI on a terminal of 40 rows and 100 columns. */
export function inTerminal(cwd: string, args: string[], env: Record<string, string>): InTerminal {
  return programInTerminal(cwd, [process.execPath, MAIN, ...args], env);
}

export const quote = (word: string): string => `'${word.replaceAll("'", () => "'\\''")}'`;

export function programInTerminal(cwd: string, words: string[], env: Record<string, string>): InTerminal {
  const line = `stty rows 40 cols 100; exec ${words.map(quote).join(" ")}`;
  const child = spawn("script", ["-qefc", line, "/dev/null"], {
    cwd,
    env: { PATH: process.env.PATH, TERM: "xterm", NO_COLOR: "1", ...env },
  });
  let [screen, seen] = ["", 0];
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    screen = (screen + text).replaceAll("\r\n", "\n");
  });
  let ended = false;
  const finished = once(child, "close").then(([status]) => {
    ended = true;
    return { status, screen };
  });
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await finished;
  });
  return {
    async until(pattern) {
      for (;;) {
        const match = pattern.exec(screen.slice(seen));
        if (match) {
          const from = seen;
          seen += match.index + match[0].length;
          return screen.slice(from, seen);
        }
        if (ended) throw new Error(`Ended before printing ${pattern}:\n${screen}`);
        await Promise.race([once(child.stdout, "data"), finished]);
      }
    },
    type: (keys) => void child.stdin.write(keys),
    finished,
  };
}
