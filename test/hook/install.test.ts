import { spawn } from "node:child_process";
import { chmodSync, cpSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { readOptions } from "../../src/cli/hook.ts";
import { AGENTS, type AgentName } from "../../src/core/hook/agents.ts";
import { readOutcome } from "../../src/core/hook/read-outcome.ts";
import { afterCommand, hookCommand, withHook } from "../../src/core/hook/settings.ts";
import { install } from "../../src/hook/install.ts";
import { FRESH_FOR, writeCopy } from "../../src/hook/policy-copy.ts";
import { MAIN } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { eventOf, RULES, SHELL } from "./events.ts";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});

const entry = (word: string) => ({ command: hookCommand([word], "sleep", 1) });
const THEIRS = { matcher: "Bash", hooks: [{ type: "command", command: "./lint.sh" }] };

function setUp(agent: AgentName) {
  const home = tempFolder();
  vi.stubEnv("GH_TOKEN", "made-up");
  vi.stubGlobal("fetch", async () => new Response("{}", { status: 503 }));
  const flags = ["--repo", "acme/app", "--app-id", "1", "--api", "https://github.invalid", "--timeout", "1m"];
  const args = [agent, ...flags, "--state", join(home, "it's state"), "--settings", join(home, "settings.json")];
  return { home, args, options: readOptions(args, 0) };
}

async function runInShell(command: string, input: string) {
  const child = spawn("/bin/sh", ["-c", command], { env: {} });
  child.stdin.on("error", () => {}).end(input);
  const closed = new Promise((done) => child.on("close", done));
  const [stdout, stderr, status] = await Promise.all([text(child.stdout), text(child.stderr), closed]);
  return { status, stdout, stderr };
}

test.for<[AgentName, object]>([
  ["claude", { hooks: { PreToolUse: [{ hooks: [{ type: "command", timeout: 85 }] }] } }],
  ["codex", { hooks: { PreToolUse: [{ hooks: [{ type: "command", timeout: 85 }] }] } }],
  ["gemini", { hooks: { BeforeTool: [{ hooks: [{ type: "command", timeout: 85_000 }] }] } }],
  ["copilot", { version: 1, hooks: { preToolUse: [{ type: "command", bash: expect.any(String), timeoutSec: 85 }] } }],
  ["cursor", { version: 1, hooks: { preToolUse: [{ timeout: 85 }], beforeMCPExecution: [{ timeout: 85 }] } }],
])("%s gets its own format, once", async ([agent, format]) => {
  const { options } = setUp(agent);
  expect(await install(options)).toContain(AGENTS[agent].next);
  expect((await install(options))[0]).toContain("already");
  expect(JSON.parse(readFileSync(options.settings, "utf8"))).toMatchObject(format);
});

test("the user's own hooks, comments and layout stay, and an earlier hook is replaced where it is", () => {
  const before = `\uFEFF{\r\n\t// mine\r\n\t"big": 12345678901234567890,\r\n\t"hooks": {\r\n\t\t"BeforeTool": [${JSON.stringify(THEIRS)}]\r\n\t}\r\n}\r\n`;
  const after = withHook("gemini", withHook("gemini", before, entry("old")), entry("new"));
  expect(after).toContain('{\r\n\t// mine\r\n\t"big": 12345678901234567890,\r\n');
  expect(JSON.parse(after.replace("// mine", "")).hooks.BeforeTool).toEqual([THEIRS, { hooks: [entry("new")] }]);

  const mixed = (word: string) => ({ hooks: { PreToolUse: [{ hooks: [...THEIRS.hooks, entry(word)] }] } });
  expect(JSON.parse(withHook("claude", JSON.stringify(mixed("old")), entry("new")))).toEqual(mixed("new"));
});

test.for([
  ['{\n"a": 1,\n}', "not valid JSON at line 3"],
  ["// note\n{}", "not valid JSON at line 1"],
  ["[]", "not a JSON object"],
  ['{"hooks": null}', "is not an object"],
  ['{"hooks": {"PreToolUse": {}}}', "is not a list"],
  ['{"hooks": {}, "hooks": {}}', "twice"],
  [Buffer.from("\uFEFF{}", "utf16le"), "not in UTF-8"],
])("%j is left alone", async ([content, problem]) => {
  const { options } = setUp("claude");
  writeFileSync(options.settings, content);
  await expect(install(options)).rejects.toThrow(problem);
  expect(readFileSync(options.settings)).toEqual(Buffer.from(content));
});

test("a linked file stays a link and keeps its mode, and what turns hooks off is pointed out", async () => {
  const { home, options } = setUp("claude");
  writeFileSync(join(home, "real.json"), '{"disableAllHooks": true}');
  chmodSync(join(home, "real.json"), 0o640);
  symlinkSync("real.json", options.settings);
  expect((await install(options)).join()).toContain("remove disableAllHooks");
  expect(lstatSync(options.settings).isSymbolicLink()).toBe(true);
  expect(statSync(options.settings).mode & 0o777).toBe(0o640);
  expect(readFileSync(join(home, "real.json"), "utf8")).toContain("acme/app");
});

test("a public repository, and a project's setting that turns hooks off, are pointed out", async () => {
  const { options } = setUp("claude");
  const project = tempFolder();
  for (const name of [".git", ".claude"]) mkdirSync(join(project, name));
  writeFileSync(join(project, ".claude/settings.local.json"), '{"disableAllHooks": true}');
  const cwd = vi.spyOn(process, "cwd").mockReturnValue(project);
  onTestFinished(() => cwd.mockRestore());
  vi.stubGlobal("fetch", async () => Response.json({ private: false }));
  expect((await install(options)).join()).toMatch(/again with --publish.*disableAllHooks from .*settings.local.json/);
  expect((await install({ ...options, publish: true })).join()).not.toContain("is public");
});

test("the installed line answers as the agent needs, with none of the heavy libraries", async () => {
  const { home, args, options } = setUp("copilot");
  writeCopy(options, RULES, FRESH_FOR);
  const checkout = join(MAIN, "../../..");
  mkdirSync(join(home, "node_modules"));
  for (const path of ["package.json", ...["cli", "hook", "core", "git"].map((name) => `dist/${name}`)])
    cpSync(join(checkout, path), join(home, path), { recursive: true });
  for (const name of ["unbash", "braces", "picomatch", "lru-cache"])
    symlinkSync(join(checkout, "node_modules", name), join(home, "node_modules", name));
  const line = hookCommand([process.execPath, join(home, "dist/cli/main.js"), "hook", ...args], "/bin/sleep", 600);
  const run = (command: string) => runInShell(line, eventOf("copilot", home, SHELL.copilot, { command }));

  expect(await run("ls")).toEqual({ status: 0, stdout: "", stderr: "" });
  const { status, stdout, stderr } = await run("git push -f");
  expect([status, stderr]).toEqual([2, expect.stringContaining("entry force")]);
  expect(JSON.parse(stdout)).toEqual({ permissionDecision: "deny", permissionDecisionReason: stderr.trim() });
});

test.for([
  ["is missing", ["/no/such/node"], 600],
  ["fails", ["/bin/sh", "-c", "exit 1"], 600],
  ["is killed", ["/bin/sh", "-c", "kill -9 $$"], 600],
  ["fails after a signal to its watchdog", ["/bin/sh", "-c", "kill -USR1 $PPID; exit 1"], 600],
  ["hangs", ["/bin/sleep", "600"], 0],
] as const)("the installed line blocks if the program %s", async ([, argv, seconds]) => {
  expect(await runInShell(hookCommand([...argv], "/bin/sleep", seconds), "{}")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Countersign blocked this call"),
  });
});

test("the line after a call starts the program only while an approved call runs, and never fails", async () => {
  const folder = tempFolder();
  const line = afterCommand(["/bin/sh", "-c", "cat; exit 2"], folder);
  expect(await runInShell(line, "event")).toMatchObject({ status: 0, stdout: "" });
  writeFileSync(join(folder, "call"), "");
  expect(await runInShell(line, "event")).toMatchObject({ status: 0, stdout: "event" });
});

test.for([
  ["PostToolUse", { interrupted: false }, { ok: true }],
  ["PostToolUse", { backgroundTaskId: "b1" }, null],
  ["AfterTool", { llmContent: "Output: done\nProcess Group PGID: 7" }, { ok: true }],
  ["AfterTool", { llmContent: "Output: (empty)\nExit Code: 3\nProcess Group PGID: 7" }, { exit: 3 }],
  ["AfterTool", { llmContent: "Command was cancelled by user" }, { ok: false }],
])("%s with %j is the outcome %j", ([hook_event_name, tool_response, outcome]) => {
  expect(readOutcome({ hook_event_name, tool_name: "run_shell_command", tool_response })).toEqual(outcome);
});
