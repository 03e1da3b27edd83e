import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { quote } from "../cli/in-terminal.ts";
import { readPage } from "./read-page.ts";
import { blockOf, lacksTools, openSandbox } from "./run-page.ts";

it.skipIf(lacksTools)(
  "the team's path works as it is written, and a floor then fails nothing that is open",
  async () => {
    const step = (text: string): string => blockOf("team.md", text);
    const { openShell } = await openSandbox();
    const [shell, agent] = [openShell(), openShell()];
    await shell.run(blockOf("sandbox.md", "maintainer:x@"));
    expect(await shell.run(step("countersign backtest"))).toContain("Policy: .github/countersign.yml");
    expect(await shell.run(step("countersign protect"), [/Create it\?/, "y\n"])).toContain("Problems: 0.");

    expect(await agent.run(blockOf("sandbox.md", "agent-env.sh"))).toContain("/pull/1");
    await shell.sees("countersign status 1", /approval-needed/);
    expect(await shell.run(step("countersign approve"), [/\+hello.*Approve\?/s, "y\n"])).toMatch(/#1 agent moderate/);
    await shell.sees("countersign status 1", /authorized/);
    expect(await shell.run(step("countersign report"))).toMatch(/acme\/app +1 /);

    await shell.run(`cd ..\n${blockOf("rollout.md", "name=.github")}`, [/Create (it|them)\?/, "y\n"]);
    await shell.sees("gh pr merge floor --squash -R acme/.github && echo landed", /landed/);
    const story = await shell.sees("countersign ledger show acme/app 1", /Revision 2 of the contract/);
    expect(story).not.toContain("policy-invalid");
  },
);

it.skipIf(lacksTools)("the path of an agent's owner works as it is written", async () => {
  const step = (text: string): string => blockOf("agent-owner.md", text);
  const { openShell, home, folder } = await openSandbox();
  const [shell, agent] = [openShell(), openShell()];
  await shell.run(blockOf("sandbox.md", "maintainer:x@"));
  await shell.run(`printf %s ${quote(readPage("agent-owner.md").fences("yaml").join(""))} > .github/countersign.yml`);
  expect(await shell.run(step("countersign explain"))).toMatch(/Calls: +tags/);

  await agent.run(step("agent-env.sh"));
  const asking = agent.start(step("countersign exec"));
  await asking.until(/\/approve \w+@1/);
  expect(existsSync(join(folder, "agent/.git/refs/tags/v1"))).toBe(false);
  // The arguments list the folders of PATH, so on a short terminal they would be paged.
  await shell.run(`stty rows 1000\n${step("countersign approve")}`, [/"tag".*Approve\?/s, "y\n"]);
  expect((await asking.finished).status).toBe(0);
  expect(await agent.run("git tag")).toContain("v1");

  expect(await agent.run(step("hook install"))).toContain("ci, force, tags");
  expect(existsSync(join(home, ".claude"))).toBe(false);
  const { hooks } = JSON.parse(readFileSync(join(folder, "agent/.claude/settings.local.json"), "utf8"));
  const call = (command: string) => {
    const event = { hook_event_name: "PreToolUse", session_id: "one", cwd: join(folder, "agent"), tool_name: "Bash" };
    const input = JSON.stringify({ ...event, tool_input: { command } });
    return agent.start(`printf %s ${quote(input)} | sh -c ${quote(hooks.PreToolUse[0].hooks[0].command)}`).finished;
  };
  expect((await call("git status")).status).toBe(0);
  expect(await call("git push --force")).toMatchObject({ status: 2, screen: expect.stringContaining("force") });
});
