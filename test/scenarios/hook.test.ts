import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, vi } from "vitest";
import { readOptions } from "../../src/cli/hook.ts";
import { decide, recordOutcome } from "../../src/hook/decide.ts";
import { readCopy, writeCopy } from "../../src/hook/policy-copy.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { eventOf, HOST } from "../hook/events.ts";
import { checkOut, cliEnv, setStage } from "../support/executions.ts";
import { POLICY, story } from "../support/world.ts";

const CALLS = `calls:
  - { id: apply, commands: ["terraform apply"] }
  - { id: force, commands: ["git push --force"], deny: true }
  - { id: ci, files: [".github/**"] }
`;

afterEach(() => vi.unstubAllEnvs());

async function setUp(world, policy = CALLS) {
  const issue = await setStage(world, { [POLICY]: policy });
  const [cwd, home] = [checkOut(world), tempFolder()];
  for (const [name, value] of Object.entries({
    ...cliEnv(world),
    HOME: home,
    XDG_STATE_HOME: home,
    NODE_OPTIONS: "",
    NODE_PATH: "",
  }))
    vi.stubEnv(name, value);
  const options = readOptions(["claude", "--issue", String(issue.number), "--publish"], 0);
  /** What the model is told, or null if the call goes ahead. */
  const call = (tool, input, more = {}) =>
    decide(options, eventOf("claude", cwd, tool, input, more), HOST).catch((error) => error.message);
  const approve = (told) => world.reviewer.comment(issue, /^\/approve \S+$/m.exec(told)?.[0]);
  const thread = async () => JSON.stringify(await world.maintainer.send("GET", `/issues/${issue.number}/comments`));
  return { cwd, issue, options, call, approve, thread };
}

story("a hook stops a command until it is approved, and then lets it run once in that session", async ({ world }) => {
  const { cwd, issue, options, call, approve, thread } = await setUp(world);
  const told = await call("Bash", { command: "terraform apply", description: "Tidy the plum orchard" });
  expect(told).toMatch(/entry apply.*\/issues\/\d+.*\/approve .*the very same call again/s);
  expect(await thread()).not.toContain("plum orchard");
  await approve(told);

  expect(await call("Bash", { command: "terraform apply" }, { session_id: "two" })).toContain("/approve");
  const input = { command: "terraform apply", description: "In other words" };
  expect(await call("Bash", input, { tool_use_id: "approved" })).toBeNull();
  for (const [tool_use_id, error] of [
    ["other", "Exit code 9"],
    ["approved", "Exit code 3\nNo plan"],
    ["approved", "Exit code 9"],
  ]) {
    const ended = { hook_event_name: "PostToolUseFailure", tool_use_id, error };
    await recordOutcome(options, eventOf("claude", cwd, "Bash", input, ended), HOST);
  }
  expect((await thread()).match(/exit=\d/g)).toEqual(["exit=3"]);
  expect(await call("Bash", { command: "terraform apply" })).toContain("/approve");
  await world.reviewer.comment(issue, "/deny not today");
  expect(await call("Bash", { command: "terraform apply" })).toMatch(/not today.*do not try it another way/s);
});

story("a hook binds a dirty file, and another edit needs another approval", async ({ world }) => {
  const { cwd, call, approve, thread } = await setUp(world);
  const applyWith = (text) => {
    writeFileSync(join(cwd, "main.tf"), text);
    return call("Bash", { command: "terraform apply" });
  };
  await approve(await applyWith("plum orchard"));
  expect(await thread()).toContain("New: `main.tf`");
  expect(await thread()).not.toContain("plum orchard");
  expect(await applyWith("pear orchard")).toContain("/approve");
  expect(await applyWith("plum orchard")).toBeNull();
});

story("a large write is bound whole, and shows what fits and no secret", async ({ world }) => {
  const { cwd, call, approve, thread } = await setUp(world);
  const write = (content) => call("Write", { file_path: join(cwd, ".github/big.yml"), content });
  const content = `name: first line\n${"# filler\n".repeat(4000)}`;
  await approve(await write(`${content}a`));
  expect(await thread()).toMatch(/name: first line.*more characters/);
  expect(await write(`${content}a`)).toBeNull();

  const token = `ghp_${"wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"}`;
  expect(await write(`token: ${token}`)).toContain("would publish a secret");
  expect(await write(`token: ${token}\n${content}`)).toContain("/approve");
  expect(await thread()).not.toContain(token);
});

story("the policy is GitHub's, and a stale copy is replaced", async ({ world }) => {
  const { cwd, options, call, thread } = await setUp(world);
  writeFileSync(join(cwd, POLICY), "calls: []\n");
  writeCopy(options, { mode: "enforce", calls: [] }, -1);
  expect(await call("Bash", { command: "git push -f" })).toContain("entry force denies");
  expect(await thread()).toBe("[]");

  await world.maintainer.push("main", { [POLICY]: `mode: observe\n${CALLS}` });
  expect(await call("Bash", { command: "terraform apply" })).toContain("only observes");
  expect(readCopy(options)).toMatchObject({ isFresh: true, rules: { mode: "observe" } });
  expect(await thread()).toBe("[]");

  await world.maintainer.push("main", { [POLICY]: "calls: 3\n" });
  writeCopy(options, { mode: "enforce", calls: [] }, -1);
  expect(await call("Bash", { command: "ls" })).toContain("policy-invalid");
});
