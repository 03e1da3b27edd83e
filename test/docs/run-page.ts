import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { hasTerminal, type InTerminal, programInTerminal, quote } from "../cli/in-terminal.ts";
import { MAIN, runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { readPage } from "./read-page.ts";

/** For `it.skipIf`. */
export const lacksTools = !hasTerminal || spawnSync("sh", ["-c", "command -v gh"]).status !== 0;
if (lacksTools) process.stderr.write("Skipping the manual's paths: put gh and script on PATH.\n");

/** A reader's shell, on a terminal. Its folder and exported variables last from one block to the next. */
export interface Shell {
  /** Starts a block, which stops at its first line that fails. */
  start(block: string): InTerminal;
  /** The screen of a block that must succeed. Each answer is typed when its question appears. */
  run(block: string, ...answers: [question: RegExp, keys: string][]): Promise<string>;
  /** Repeats a block until its screen matches, as a reader waits for the App. */
  sees(block: string, pattern: RegExp): Promise<string>;
}

/** The one shell block of a page that holds this text. */
export function blockOf(page: string, text: string): string {
  const found = readPage(page)
    .fences("sh")
    .filter((block) => block.includes(text));
  expect(found, `blocks of ${page} with ${text}`).toHaveLength(1);
  return found[0] as string;
}

/** Starts a sandbox, whose folder stands for `/tmp/try`. Shells start in one empty folder, and share a new home. */
export async function openSandbox(): Promise<{ openShell(): Shell; home: string; folder: string }> {
  const [home, folder, data, bin] = [tempFolder(), tempFolder(), tempFolder(), tempFolder()];
  mkdirSync(join(home, ".ssh"));
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Reader\nemail = reader@example.com\n");
  writeFileSync(join(bin, "countersign"), `#!/bin/sh\nexec ${quote(process.execPath)} ${quote(MAIN)} "$@"\n`, {
    mode: 0o755,
  });
  await runCli(folder, ["sandbox", "--data", data]).printed(/Ctrl-C/);
  // A dumb terminal is asked nothing about its colours.
  const env = { PATH: `${bin}:${process.env.PATH}`, HOME: home, GIT_CONFIG_NOSYSTEM: "1", TERM: "dumb", PAGER: "cat" };

  function openShell(): Shell {
    const state = join(tempFolder(), "state");
    writeFileSync(state, "");
    const resume = `. "$0"; cd "\${LAST_FOLDER:-.}"; trap 'export LAST_FOLDER="$PWD"; export -p > "$0"' EXIT`;
    const start = (block: string): InTerminal => {
      // `sh -e` would go on after the failure of `a` in `a && b`.
      const lines = block.replaceAll("/tmp/try", data).replace(/^.* && .*[^\\\n]$/gm, "{ $&\n} || exit");
      return programInTerminal(folder, ["sh", "-ec", `${resume}\n${lines}`, state], env);
    };
    return {
      start,
      async run(block, ...answers) {
        const terminal = start(block);
        for (const [question, keys] of answers) {
          await terminal.until(question);
          terminal.type(keys);
        }
        const { status, screen } = await terminal.finished;
        expect(status, `${block}\n${screen}`).toBe(0);
        return screen;
      },
      async sees(block, pattern) {
        let screen = "";
        const look = async (): Promise<string> => {
          ({ screen } = await start(block).finished);
          return screen;
        };
        await expect.poll(look, { timeout: 120_000, interval: 200 }).toMatch(pattern);
        return screen;
      },
    };
  }
  return { openShell, home, folder };
}
