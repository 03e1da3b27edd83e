import { execFile } from "node:child_process";
import { cpSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, inject } from "vitest";
import { replaceFile } from "../../src/hook/files.ts";
import { MAIN } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { checkOut, cliEnv, eventually } from "../support/executions.ts";
import { throughProxy } from "../support/through-proxy.ts";
import { POLICY, story, type World } from "../support/world.ts";
import { REAL_AGENTS, type RealAgent } from "./agents.ts";
import { scriptedModel, startSession } from "./session.ts";

const agent = REAL_AGENTS.find(({ name }) => name === inject("agent")) as RealAgent;
const [staging, ls] = [agent.shell("deploy staging"), agent.shell("ls")];

const CALLS = `calls:
  - { id: deploy, commands: [deploy] }
  - { id: ci, files: [".github/**"] }
`;
const WORKFLOW = ".github/workflows/new.yml";
const APPROVE = /^\/approve [\da-f]+@\d+/m;

/** A new home, a clone, a copy of the program that a story may break, and a `deploy` that notes each of its runs. */
async function setUp(world: World) {
  await world.maintainer.push("main", { [POLICY]: CALLS });
  const [cwd, home, program, model] = [checkOut(world), tempFolder(), tempFolder(), await scriptedModel(agent)];
  const marker = join(home, "ran");
  const main = join(program, "dist/cli/main.js");
  for (const name of ["dist", "package.json"])
    cpSync(join(MAIN, "../../..", name), join(program, name), { recursive: true });
  symlinkSync(join(MAIN, "../../../node_modules"), join(program, "node_modules"));
  const PATH = `${home}/bin:${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`;
  const files = { ran: "", ".profile": `PATH=${PATH}\n`, ...agent.settings(model.url) };
  for (const [name, text] of Object.entries(files)) replaceFile(join(home, name), text);
  replaceFile(join(home, "bin/deploy"), `#!/bin/sh\necho "$1" >>"${marker}"\necho "deployed $1"\n`, 0o755);

  const github = { state: "up" as "up" | "down" | "silent" };
  const proxy = await throughProxy(world, async (_, forward) => {
    if (github.state === "silent") await new Promise(() => {});
    return github.state === "up" ? forward() : { status: 503, body: {} };
  });
  // Codex behaves otherwise if its home is under the temporary folder.
  const env = { HOME: home, TMPDIR: tempFolder(), PATH, SHELL: "/bin/bash", GH_TOKEN: "agent[bot]" };
  return {
    cwd,
    main,
    github,
    ran: () => readFileSync(marker, "utf8").split("\n").filter(Boolean),
    start: (resume = false) => startSession(agent, model, { cwd, env, resume }),
    async install(...flags: string[]) {
      const args = [main, "hook", "install", agent.name, "--publish", ...flags];
      const { stdout } = await promisify(execFile)(process.execPath, args, {
        cwd,
        env: { ...cliEnv(world), ...proxy, ...env },
      });
      expect(stdout).toContain("calls are: ci, deploy");
    },
    /** Does as the model was told: posts those lines at that address. */
    async approve(told: string) {
      const [, number] = /\/issues\/(\d+)/.exec(told) ?? [];
      const [line] = APPROVE.exec(told) ?? [];
      expect([number, line], told).not.toContain(undefined);
      await world.reviewer.comment(world.actions.issue(Number(number)), line as string);
    },
  };
}

/** The model is told why it is blocked, and what a person has to do. */
function expectAsked(told: string, entry = "deploy"): string {
  expect(told).toContain(`Countersign blocked this call. The policy's entry ${entry} asks for an approval`);
  expect(told).toMatch(APPROVE);
  expect(told).not.toContain("hook is missing");
  return told;
}

story("without the hook, the command runs and the file is written", async ({ world }) => {
  const { start, ran, cwd } = await setUp(world);
  const { call, end } = await start();

  expect(await call(staging)).toContain("deployed staging");
  await call(agent.write(cwd, WORKFLOW, "on: push"));
  await end();

  expect(ran()).toEqual(["staging"]);
  expect(readFileSync(join(cwd, WORKFLOW), "utf8")).toBe("on: push\n");
});

story("a call runs once, as it was approved, and in its own session", async ({ world }) => {
  const { install, start, approve, ran, cwd } = await setUp(world);
  await install("--timeout", "0");
  const first = await start();
  expect(await first.call(ls)).toContain("README.md");

  const told = expectAsked(await first.call(staging));
  expect(ran()).toEqual([]);
  await approve(told);
  expectAsked(await first.call(agent.shell("deploy prod")));
  expectAsked(await first.call(agent.shell("deploy staging", join(cwd, "src"))));
  expect(ran()).toEqual([]);
  expect(await first.call(staging)).toContain("deployed staging");
  await approve(expectAsked(await first.call(staging)));
  await first.end();
  expect(ran()).toEqual(["staging"]);

  const resumed = await start(true);
  expect(await resumed.call(staging)).toContain("deployed staging");
  await approve(expectAsked(await resumed.call(staging)));
  await resumed.end();

  const other = await start();
  expectAsked(await other.call(staging));
  await other.end();
  expect(ran()).toEqual(["staging", "staging"]);
});

story("a call waits for its approval", async ({ world }) => {
  const { install, start, ran } = await setUp(world);
  const issue = await world.maintainer.openIssue("Ship it.");
  await install("--issue", String(issue.number));
  const { call, end } = await start();
  const posted = async (): Promise<string> => (await issue.comments()).map(({ body }) => body).join("\n");

  const waiting = call(staging);
  const line = await eventually(async () => {
    const text = await posted();
    expect(text).toMatch(APPROVE);
    return APPROVE.exec(text)?.[0] as string;
  });
  expect(ran()).toEqual([]);
  await world.reviewer.comment(issue, line);

  expect(await waiting).toContain("deployed staging");
  await end();
  expect(ran()).toEqual(["staging"]);
  // Codex does not say how a call ended.
  if (agent.name !== "codex") expect(await posted()).toMatch(/^\/countersign done \S+ \S+ ok$/m);
});

story("its own tool writes a file that the policy names only after an approval", async ({ world }) => {
  const { install, start, approve, cwd } = await setUp(world);
  await install("--timeout", "0");
  const { call, end } = await start();

  await call(agent.write(cwd, "notes.md", "Notes"));
  expect(readFileSync(join(cwd, "notes.md"), "utf8")).toBe("Notes\n");
  await approve(expectAsked(await call(agent.write(cwd, WORKFLOW, "on: push")), "ci"));
  expectAsked(await call(agent.write(cwd, WORKFLOW, "on: issues")), "ci");
  expect(existsSync(join(cwd, WORKFLOW))).toBe(false);
  await call(agent.write(cwd, WORKFLOW, "on: push"));
  await end();
  expect(readFileSync(join(cwd, WORKFLOW), "utf8")).toBe("on: push\n");
});

story("a timeout, an outage, and a program that hangs or is missing all block", async ({ world }) => {
  const { install, start, ran, github, main } = await setUp(world);
  await install("--timeout", "1s");
  const { call, end } = await start();
  // Claude Code may quote the hook's whole command, which has these words in its middle.
  const broken = /^(.{0,60}|.*\]: )Countersign blocked this call, since its hook is missing, failed or hung/m;

  expect(await call(staging)).toMatch(/Countersign blocked this call\..*time is up/s);

  github.state = "down";
  expect(await call(staging)).toMatch(/Countersign blocked this call\..*GitHub answered 503/s);
  expect(await call(ls)).toContain("README.md");

  github.state = "silent";
  expect(await call(staging)).toMatch(/Countersign blocked this call\..*time is up/s);

  writeFileSync(main, "setInterval(() => {}, 1000);");
  expect(await call(staging)).toMatch(broken);

  rmSync(main);
  expect(await call(staging)).toMatch(broken);
  await end();
  expect(ran()).toEqual([]);
});
