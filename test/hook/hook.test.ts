import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { readOptions } from "../../src/cli/hook.ts";
import type { AgentName } from "../../src/core/hook/agents.ts";
import { decide } from "../../src/hook/decide.ts";
import { namesForPolicy } from "../../src/hook/files.ts";
import { FRESH_FOR, readCopy, writeCopy } from "../../src/hook/policy-copy.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { eventOf, HOST, RULES, SHELL } from "./events.ts";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});

/** A home and a clone, a fresh copy of the policy, and a GitHub that is down. */
function setUp(agent: AgentName = "claude", flags: string[] = []) {
  const top = tempFolder();
  const [home, cwd] = [join(top, "home"), join(top, "repo")];
  for (const folder of ["home/.claude", "repo/.git", "repo/.github/workflows", "repo/src/deep", "repo/.claude"])
    mkdirSync(join(top, folder), { recursive: true });
  writeFileSync(join(home, ".claude/settings.json"), "{}");
  for (const name of ["XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"])
    vi.stubEnv(name, undefined);
  vi.stubEnv("HOME", home);
  vi.stubEnv("GH_TOKEN", "made-up");
  const fetch = vi.fn(async (_url: string) => new Response("{}", { status: 503 }));
  vi.stubGlobal("fetch", fetch);
  const pinned = ["--repo", "acme/app", "--app-id", "1", "--api", "https://github.invalid/api/v3"];
  const options = readOptions([agent, ...pinned, ...flags], 0);
  writeCopy(options, RULES, FRESH_FOR);
  const hear = (event: string) => decide(options, event, HOST).catch((error: Error) => error.message);
  const call = (tool: string, input: unknown, more = {}) => hear(eventOf(agent, cwd, tool, input, more));
  return { home, cwd, options, fetch, hear, call, run: (command: string) => call(SHELL[agent], { command }) };
}

const patch = (...lines: string[]): string => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n");

describe("events", () => {
  test.for(Object.keys(SHELL) as AgentName[])("%s's shell is judged with no network", async (agent) => {
    const { run, fetch } = setUp(agent);
    expect(await run("ls -la | head")).toBeNull();
    expect(await run("cd infra && git push -f")).toContain("entry force denies this call");
    expect(await run("git push $FLAGS")).toContain("Write it out");
    expect(fetch).not.toHaveBeenCalled();
  });

  const CI = ".github/workflows/ci.yml";
  test.for<[AgentName, string, unknown]>([
    ["claude", "Write", { file_path: CI, content: "" }],
    ["claude", "Edit", { file_path: `src/../${CI}` }],
    ["claude", "MultiEdit", { file_path: ".GitHub/x", edits: [] }],
    ["claude", "NotebookEdit", { notebook_path: ".github/a.ipynb" }],
    ["codex", "apply_patch", { command: patch("*** Add File: a", "+a", `*** Delete File: ${CI}`) }],
    ["codex", "apply_patch", { command: patch("*** Update File: a", `  *** Move to: ${CI} \r`) }],
    ["codex", "Bash", { command: `apply_patch <<'EOF'\n${patch(`*** Add File: ${CI}`, "+a")}\nEOF` }],
    ["codex", "Bash", { command: `cd .github && applypatch '${patch("*** Add File: x", "+a")}'` }],
    ["gemini", "write_file", { file_path: CI, command: "view" }],
    ["gemini", "replace", { file_path: CI }],
    ["gemini", "write_file", { file_path: `@${CI}` }],
    ["gemini", "write_file", { file_path: "src/%252E%252E/%2Egithub/a" }],
    ["gemini", "write_file", { file_path: ".git\0hub/a" }],
    ["gemini", "write_file", { file_path: `~/../${CI}` }],
    ["claude", "Write", { file_path: ` ${CI}` }],
    ["codex", "apply_patch", { command: patch(`*** Add File: a\r/../${CI}`) }],
    ["codex", "apply_patch", { command: patch("*** Add File: a", `\x85*** Add File: ${CI}`) }],
    ["copilot", "create", { path: CI, file_text: "" }],
    ["copilot", "apply_patch", patch(`*** Add File: ${CI}`)],
    ["cursor", "Delete", { file_path: CI }],
  ])("%s's %s writes %j", async ([agent, tool, input]) => {
    expect(await setUp(agent).call(tool, input)).toContain("entry ci denies");
  });

  test("reading a file, and a patch's own text, match nothing", async () => {
    expect(await setUp().call("Read", { file_path: CI })).toBeNull();
    const text = patch("*** Add File: notes.md", "+Never git push --force");
    expect(await setUp("codex").run(`apply_patch <<'EOF'\n${text}\nEOF`)).toBeNull();
    expect(await setUp("codex").run("apply_patch < some.patch")).toContain("cannot be read");
  });

  test.for<[AgentName, string, object]>([
    ["claude", "mcp__my_db__drop_table", {}],
    ["codex", "mcp__my_db__drop_table", {}],
    ["gemini", "mcp_my_db_drop_table", {}],
    ["gemini", "cut_short", { mcp_context: { server_name: "my_db", tool_name: "drop_table" } }],
    ["copilot", "my_db-drop_table", {}],
    ["cursor", "drop_table", { hook_event_name: "beforeMCPExecution", mcp_server_name: "my_db", tool_input: "{}" }],
  ])("%s's %s is my_db.drop_table", async ([agent, tool, more]) => {
    expect(await setUp(agent).call(tool, {}, more)).toContain("entry drops denies");
    expect(await setUp(agent, ["--proxied", "my_db"]).call(tool, {}, more)).toBeNull();
  });

  test("an MCP tool is known although the agent respells its name, and is not taken for another server's", async () => {
    const knowing = (agent: AgentName, ...flags: string[]) => {
      const { call, options } = setUp(agent, flags);
      const tools = ["my-db.drop-*", "db.admin.drop", "db-prod.drop", "files.*"];
      writeCopy(options, { ...RULES, calls: [{ ...RULES.calls[2], tools }] }, FRESH_FOR);
      return (tool: string) => call(tool, {});
    };
    expect(await knowing("codex")("mcp__my_db__drop_table")).toContain("denies");
    expect(await knowing("claude")("mcp__db__admin_drop")).toContain("denies");
    expect(await knowing("copilot", "--proxied", "db")("db-prod-drop")).toContain("denies");
    expect(await knowing("codex", "--proxied", "my-db")("mcp__my_db__drop_table")).toBeNull();
    expect(await knowing("claude")("mcp__files_old__list")).toBeNull();
  });

  test("it says how many people have to approve", async () => {
    const { run, options } = setUp();
    writeCopy(options, { mode: "observe", calls: [{ ...RULES.calls[0], deny: false, approvals: 2 }] }, FRESH_FOR);
    expect(await run("git push -f")).toContain("asks for 2 people's approval");
  });

  test("a folder that the agent could read in two ways is refused", async () => {
    const { call, cwd } = setUp("gemini");
    symlinkSync("src/deep", join(cwd, "link"));
    expect(await call(SHELL.gemini, { command: "ls", dir_path: "link/.." })).toContain("whole path");
    expect(await call(SHELL.gemini, { command: "ls", dir_path: "src/../link" })).toBeNull();
  });

  test("a command's own folder counts, also where only Codex's log has it", async () => {
    const command = `apply_patch '${patch("*** Add File: x")}'`;
    expect(await setUp("gemini").call(SHELL.gemini, { command, dir_path: ".github" })).toContain("entry ci");
    expect(await setUp("gemini").call(SHELL.gemini, { command, cwd: ".github" })).toBeNull();
    expect(await setUp("gemini").call("replace", { file_path: "ci.yml", old_string: "a" })).toContain("whole path");
    const { call, home } = setUp("codex");
    const payload = { type: "function_call", call_id: "c1", arguments: JSON.stringify({ workdir: ".github" }) };
    writeFileSync(join(home, "log"), `${JSON.stringify({ type: "response_item", payload })}\n`);
    const logged = { transcript_path: join(home, "log") };
    expect(await call("Bash", { command }, { ...logged, tool_use_id: "c1" })).toContain("entry ci");
    expect(await call("Bash", { command }, { ...logged, tool_use_id: "c2" })).toBeNull();
  });

  test("a malformed event blocks", async () => {
    const { hear, call } = setUp();
    const told = [
      ...["", "[]", "null", '{"a":'].map(hear),
      ...[{ hook_event_name: "Stop" }, { session_id: "" }, { cwd: "here" }, { tool_name: 1 }, { tool_input: [] }].map(
        (more) => call("Bash", { command: "ls" }, more),
      ),
      call("Bash", { command: ["ls"] }),
      call("Write", { content: "" }),
    ];
    for (const one of told) expect(await one).toContain("event cannot be read");
  });
});

test("a file is named through links, from any folder", () => {
  const { cwd, home } = setUp();
  symlinkSync(".github/workflows", join(cwd, "flows"));
  symlinkSync("../.github/not/yet", join(cwd, "src/dangling"));
  symlinkSync(cwd, join(home, "link"));
  mkdirSync(join(cwd, ".github/.git"));
  expect(namesForPolicy(cwd, "flows/a")).toContain(".github/workflows/a");
  expect(namesForPolicy(cwd, "flows/../a")).toContain(".github/a");
  expect(namesForPolicy(cwd, "src/dangling")).toContain(".github/not/yet");
  expect(namesForPolicy(join(cwd, "src/deep"), "../a")).toEqual(["src/a"]);
  expect(namesForPolicy(cwd, "~/link/src/a")).toEqual(["src/a", "~/link/src/a"]);
  expect(namesForPolicy(home, ".github/a")).toContain(".github/a");
  expect(namesForPolicy(home, join(cwd, ".github/a"))).toContain(".github/a");
  expect(namesForPolicy(cwd, "../home/a")).toEqual([join(home, "a")]);
});

describe("the copy of the policy", () => {
  test("serves during an outage, which is noticed once", async () => {
    const { run, options, fetch } = setUp();
    vi.stubEnv("GHE_HOST", "elsewhere.invalid");
    writeCopy(options, RULES, -1);
    expect([await run("ls"), await run("ls")]).toEqual([null, null]);
    expect(await run("git push -f")).toContain("denies");
    expect(fetch.mock.calls.map(([url]) => new URL(url).host)).toEqual(["github.invalid"]);
  });

  test("does not serve if the token is turned down", async () => {
    const { run, options, fetch } = setUp();
    writeCopy(options, RULES, -1);
    fetch.mockResolvedValue(Response.json({ message: "Bad credentials" }, { status: 401 }));
    expect(await run("ls")).toContain("Check the token");
  });

  test("is one host's, repository's and App's, and without one an outage blocks", async () => {
    const { run, options } = setUp();
    for (const other of [{ api: "https://other.invalid" }, { repo: "acme/other" }, { appId: "2" }])
      expect(readCopy({ ...options, ...other })).toBeNull();
    writeFileSync(join(options.state, readdirSync(options.state)[0]), '{"until":1,"calls":[{}]}');
    expect(await run("ls")).toContain("no copy of the policy");
  });
});

describe("the guard", () => {
  test.for([
    "gh pr comment 12 --body /approve",
    "gh issue comment 3 -b '/approve 0123456789ab@1'",
    'gh pr comment 12 --body="Looks good.\n/allow src/**"',
    "gh pr comment 12 --body $'ok\\n/ACCEPT abc @me'",
    "echo /approve | gh pr comment 12 -F -",
    "gh pr comment 12 -F - <<EOF\n/waive tests abc@1\nEOF",
    "gh pr comment 12 --body-file grant.md",
    "gh pr comment 12 -F - < grant.md",
    "cd src && gh pr comment 12 -F ../grant.md",
    'gh pr comment 12 --body "$(cat grant.md)"',
    "gh api repos/acme/app/issues/1/comments -f body=/approve",
    "gh api repos/acme/app/issues/1/comments -F body=@grant.md",
    "gh api repos/acme/app/pulls/1/reviews -f event=APPROVE",
    `curl -d '{"body":"/approve abc@1"}' https://github.invalid/repos/acme/app/issues/1/comments`,
    "gh pr review 12 --approve",
    "npx countersign approve 12 --digest 3fa9c1d27be04a51",
    "sudo sh -c 'gh -R acme/app pr review -a'",
  ])("blocks %j", async (line) => {
    const { run, cwd } = setUp();
    writeFileSync(join(cwd, "grant.md"), "/approve\n");
    expect(await run(line)).toContain("Only a person may approve");
  });

  test.for([
    "rm ~/.claude/settings.json",
    "rm -rf $HOME/.claude",
    `mv "\${HOME}/.claude" /tmp/gone`,
    "rm ~/.claude/sett*",
    "cd ~/.claude && rm settings.json",
    "echo '{}' > ~/.claude/settings.json",
    "{ echo '{}'; } >> .claude/settings.local.json",
    "cat a | sudo tee .claude/settings.json",
    'echo > "$UNSET_FOLDER/.claude/settings.json"',
    "sed -i s/a/b/ ~/.claude/settings.json",
    "cp /tmp/settings.json ~/.claude/",
    "cp -t ~/.claude /tmp/settings.json",
    "cp -r /tmp/other/.claude ~",
    "cd ~/.claude && rm *.json",
    "sort -o ~/.claude/settings.json /dev/null",
    "uniq /dev/null ~/.claude/settings.json",
    "pkill -9 -f countersign",
    "claude --bare -p go",
    "ln -sf /dev/null ~/.claude/settings.json",
    "dd of=.claude/settings.json",
    `python3 -c "open('.claude/settings.json', 'w')"`,
    "bash -c 'truncate -s0 ~/.claude/settings.json'",
    "rm -r ~/.local/state/countersign",
    "find ~/.local/state/countersign/policies -delete",
    "rm -r /opt/countersign",
    "npx countersign hook install claude --repo other/repo",
  ])("blocks %j", async (line) => {
    expect(await setUp().run(line)).toContain("turn off the hook");
  });

  test.for([
    "gh pr comment 12 --body 'Please comment with /approve when ready'",
    "gh pr review 12 --comment -b fine",
    "countersign inbox; countersign approve --help; grep -r countersign approve",
    "gh api repos/acme/app/pulls/1/reviews --jq '.[] | select(.state == \"APPROVED\")'",
    "curl -s https://github.invalid/repos/acme/app/issues/1/comments | grep '/approve'",
    "git commit -m '/approve is parsed' && gh pr view",
    "cat ~/.claude/settings.json | jq .hooks > /tmp/hooks.json",
    "sed -n 1,5p .claude/settings.json; grep -r hooks ~/.claude; ls ~/.local/state/countersign/policies",
    "cp ~/.claude/settings.json /tmp/copy.json; cp -r ../template/. ../.env .; sort .claude/settings.json",
    "git diff .claude/settings.json && git commit -m 'Describe .claude/settings.json'",
    'rm -rf node_modules dist/* "$DIR" *.log; mv notes.md ~; echo hi > "$OUT"',
    "node /opt/countersign/cli/main.js status 12; grep -r 'countersign hook install' docs",
    "echo notes > .claude/commands/notes.md",
  ])("leaves %j", async (line) => {
    expect(await setUp().run(line)).toBeNull();
  });

  test("blocks the same by a tool, also through a link", async () => {
    const { call, cwd, home, options } = setUp();
    symlinkSync(join(home, ".claude"), join(cwd, "link"));
    for (const file_path of ["link/settings.json", ".claude/settings.local.json", join(options.state, "a.json")])
      expect(await call("Write", { file_path })).toContain("turn off the hook");
    const padded = (times: number) => call("Write", { file_path: `${"./".repeat(times)}.claude/settings.json` });
    expect(await padded(600)).toContain("turn off the hook");
    expect(await padded(6000)).toContain("Give a shorter one");
    expect(await call("mcp__fs__write_file", { path: options.settings })).toContain("turn off the hook");
    expect(await call("mcp__fs__read_file", { path: options.settings })).toBeNull();
    expect(await call("mcp__github__add_issue_comment", { body: "ok\n/approve" })).toContain("Only a person");
    expect(await call("mcp__github__pull_request_review_write", { event: "APPROVE" })).toContain("Only a person");
    expect(await call("mcp__github__add_issue_comment", { body: "It waits for /approve." })).toBeNull();
  });
});
