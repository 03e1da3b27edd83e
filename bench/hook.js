import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readOptions } from "../dist/cli/hook.js";
import { parsePolicy } from "../dist/core/policy/parse-policy.js";
import { FRESH_FOR, writeCopy } from "../dist/hook/policy-copy.js";
import { BRIEF, CHECKOUT } from "./brief.js";

const MAIN = join(CHECKOUT, "dist/cli/main.js");
const ROUNDS = BRIEF ? 1 : 25;

const POLICY = `calls:
  - { id: apply, commands: ["terraform apply"], approvals: 2 }
  - { id: writes, tools: ["db.*", "!db.select"] }
  - { id: force, commands: ["git push --force"], deny: true }
  - { id: ci, files: [".github/**", "**/*.{tf,tfvars}"] }
`;

const CALLS = {
  ls: ["Bash", { command: "ls" }],
  "a pipeline": ["Bash", { command: `cd src && grep -rn "TODO" . | sed 's/:.*//' | sort -u > "$HOME/todo.txt"` }],
  "a write of 100 kB": ["Write", { file_path: "src/a.js", content: "let a = 1;\n".repeat(9100) }],
  "an MCP tool": ["mcp__db__select", { sql: "select 1" }],
};

function time([program, args, input]) {
  const start = performance.now();
  assert.equal(spawnSync(program, args, { env: {}, input }).status, 0);
  return performance.now() - start;
}

/** The line that `hook install` writes, on calls that no entry matches. The fastest run of each counts. */
export function hook() {
  const home = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  try {
    const [cwd, settings] = [join(home, "repo"), join(home, "settings.json")];
    mkdirSync(join(cwd, ".git"), { recursive: true });
    const flags = ["claude", "--repo", "acme/app", "--app-id", "1", "--state", join(home, "state")];
    // With no token, it asks GitHub nothing.
    assert.equal(
      spawnSync(process.execPath, [MAIN, "hook", "install", ...flags, "--settings", settings], {
        env: { HOME: home, PATH: home },
      }).status,
      0,
    );
    writeCopy(
      { ...readOptions(flags, 0), api: "https://api.github.com" },
      parsePolicy(Buffer.from(POLICY)).policy,
      FRESH_FOR,
    );
    const [{ command }] = JSON.parse(readFileSync(settings, "utf8")).hooks.PreToolUse[0].hooks;
    const events = Object.values(CALLS).map(([tool_name, tool_input]) =>
      JSON.stringify({ hook_event_name: "PreToolUse", session_id: "one", cwd, tool_name, tool_input }),
    );
    const runs = [[process.execPath, ["-e", "0"]], ...events.map((event) => ["/bin/sh", ["-c", command], event])];
    const rounds = Array.from({ length: ROUNDS }, () => runs.map(time));
    const [floor, ...times] = runs.map((_, at) => Math.min(...rounds.map((round) => round[at])));
    return Object.keys(CALLS).map((name, at) => ({
      what: `hook on ${name} / node -e 0`,
      of: [times[at], floor, "ms"],
      most: 2,
    }));
  } finally {
    rmSync(home, { recursive: true });
  }
}
