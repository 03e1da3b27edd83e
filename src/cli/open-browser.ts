import { spawn } from "node:child_process";
import { dirname } from "node:path";
import { findOwnProgram } from "../git/find-program.ts";

const OPENERS: Record<string, string> = { darwin: "open", win32: "explorer" };

/** Does nothing on a machine that has no way to open one. */
export function openBrowser(url: string): void {
  const program = findOwnProgram(OPENERS[process.platform] ?? "xdg-open", process.env, process.cwd());
  if (!program) return;
  const env = { ...process.env, GH_TOKEN: undefined, GITHUB_TOKEN: undefined, GH_ENTERPRISE_TOKEN: undefined };
  const child = spawn(program, [url], { cwd: dirname(program), env, stdio: "ignore", detached: true });
  child.on("error", () => {}).unref();
}
