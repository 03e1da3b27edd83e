import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { describe, expect, onTestFinished } from "vitest";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { hasTerminal, type InTerminal, inTerminal } from "../cli/in-terminal.ts";
import { type Finished, runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { Caller } from "../support/calls.ts";
import { cliEnv, newestCheck, setStage } from "../support/executions.ts";
import {
  approvedProposal,
  EDIT,
  expectCheck,
  OTHER_EDIT,
  POLICY,
  PROJECT,
  story,
  type World,
} from "../support/world.ts";

const QUESTION = /\[q\]uit: /;
const WORKFLOW = { ".github/workflows/ci.yml": "on: push\n" };

function approve(world: World, args: (string | number)[], env = {}): Promise<Finished> {
  return runCli(tempFolder(), ["approve", ...args.map(String)], { ...cliEnv(world, "reviewer"), ...env }).finished;
}

function sitDown(world: World, args: (string | number)[], env = {}): InTerminal {
  return inTerminal(tempFolder(), ["approve", ...args.map(String)], { ...cliEnv(world, "reviewer"), ...env });
}

async function saidBy(thread: PullRequest, login = "reviewer"): Promise<string[]> {
  return (await thread.comments()).filter(({ user }) => user.login === login).map(({ body }) => body);
}

describe("without a terminal", () => {
  story("it shows the diff, and approves only the digest that is given", async ({ world }) => {
    const pull = await world.agent.propose("work", { ...EDIT, ...WORKFLOW });
    const { digest } = await pull.check();
    const shown = await approve(world, [`${world.sandbox.web}/${world.repo}/pull/${pull.number}/files`]);
    expect(shown.stdout).toContain("-export const retries = 3;\n+export const retries = 4;\n");
    expect(shown).toMatchObject({ status: 1, stderr: expect.stringContaining(`--digest ${digest.slice(0, 16)}`) });
    for (const wrong of ["0".repeat(16), `${digest}@2`])
      expect((await approve(world, [pull.number, "--digest", wrong])).stderr).toContain("nothing was posted");
    expect((await approve(world, [pull.number, "--digest", digest.slice(0, 15)])).stderr).toContain("16 to 64");
    expect((await approve(world, [`https://example.invalid/${world.repo}/pull/1`])).stderr).toContain("names no pull");
    expect(await saidBy(pull)).toEqual([]);

    const done = await approve(world, [`${world.repo}#${pull.number}`, "--digest", `${digest.slice(0, 16)}@1`], {
      APP_ID: "",
    });
    expect(done).toMatchObject({ status: 0, stdout: expect.stringContaining("The check now says: Approved") });
    expect((await approve(world, [pull.number, "--digest", digest])).stdout).toContain("It passes already");
    expect(await saidBy(pull)).toEqual([`/allow .github/workflows/ci.yml\n/approve ${digest}@1`]);
    await expectCheck(pull, "success", "authorized");
  });

  story("a dispatch whose ref has moved is not sent, and it says to run it again", async ({ world }) => {
    const issue = await setStage(world);
    await world.agent.comment(issue, "/dispatch deploy.yml target=prod");
    const afterPush = async (text: string): Promise<Finished> => {
      const { digest } = await newestCheck(world);
      await world.maintainer.push("main", { "notes.txt": text });
      return approve(world, [issue.number, "--digest", digest.slice(0, 16)]);
    };
    const told = expect.stringMatching(/Its ref has moved, .*\. Run this again/);
    expect(await afterPush("a"), "with an /allow").toMatchObject({ status: 1, stderr: told });
    await world.reviewer.comment(issue, "/allow deploy.yml");
    expect(await afterPush("b")).toMatchObject({ status: 2, stdout: told });
    expect(await world.actions.runs()).toEqual([]);
    expect(await approve(world, [issue.number, "--digest", (await newestCheck(world)).digest])).toMatchObject({
      status: 0,
    });
  });

  story("renewing an approval is no failure, though the check does not change", async ({ world }) => {
    const { pull } = await approvedProposal(world, EDIT);
    const { digest } = await pull.check();
    expect(await approve(world, [pull.number, "--digest", digest, "--line", "/approve"])).toMatchObject({ status: 0 });
  });

  story("a draft that was edited within its own second is not shown for an /accept", async ({ world }) => {
    const { maintainer } = world;
    const issue = await maintainer.openIssue("```countersign\ncriteria: [{ id: code, paths: [src/**] }]\n```");
    await maintainer.comment(issue, "/objective");
    await maintainer.comment(issue, "/objective");
    const second = await issue.draft();
    await maintainer.editComment(second, second.body.replace("src/**", "README.md"));
    const { stdout } = await approve(world, [issue.number, "--line", second.lineToCopy]);
    expect(stdout).toContain("src/**");
  });

  story("nothing in the digest is hidden in silence, and no control character gets out", async ({ world }) => {
    const files = {
      "a\u001b[2J\n.txt": "ok\u001b[1A\r\u202e\u200b\u009b\nif (\u0430dmin)\n",
      "logo.png": Buffer.alloc(200, 1).fill(0, 100),
      "run.sh": Buffer.from("#\0\xff\nrm -rf /\n", "latin1"),
      "README.md": { mode: "100755", content: PROJECT["README.md"] },
      link: { mode: "120000", content: "/etc/passwd" },
      module: { mode: "160000", oid: world.clone.tip("main") },
      empty: "",
      "src/greet.ts": null,
    };
    const pull = await world.agent.propose("work", files, { title: "Tidy\u001b]0;x\u0007 up" });
    const { stdout } = await approve(world, [pull.number]);
    expect(stdout.replaceAll("\n", "")).not.toMatch(/\p{C}/u);
    for (const text of [
      "Tidy\\u001b]0;x\\u0007 up",
      'added "a\\u001b[2J\\n.txt"',
      "+ok\\u001b[1A\\r\\u202e\\u200b\\u009b\n+if (\\u0430dmin)",
      "binary, 200 bytes",
      "+#\\u0000\\xff\n+rm -rf /",
      "modified README.md\n! was a plain file, is now an executable",
      "added link\n! a symlink\n+/etc/passwd",
      `a submodule at the commit ${world.clone.tip("main")}`,
      "added empty\n! empty",
      'deleted src/greet.ts\n-export const greeting = "hello";',
      "NOT SHOWN, though an approval covers it: the contents of 2 files: logo.png, module",
    ])
      expect(stdout).toContain(text);
  });

  story("only what changed since the caller's own approval is shown, also after a forced push", async ({ world }) => {
    const { pull } = await approvedProposal(world, { ...EDIT, "docs/a.md": "kept\n", "docs/b.md": "dropped\n" });
    await world.agent.push("work", { ...OTHER_EDIT, "docs/b.md": null });
    for (const rewrite of [false, true]) {
      if (rewrite) await world.agent.rebase("work");
      const { stdout } = await approve(world, [pull.number]);
      expect(stdout).toContain("-export const retries = 4;\n+export const retries = 9;");
      expect(stdout).toMatch(/dropped from the proposal.*\n-dropped/);
      expect(stdout).not.toContain("kept");
    }
    expect((await approve(world, [pull.number], { GH_TOKEN: "reviewer2" })).stdout).toContain("+kept");
  });

  story("it refuses a check that shows another digest than it computes", async ({ world }) => {
    const pull = await world.agent.propose("work", EDIT);
    const { digest } = await pull.check();
    await world.maintainer.setBranch("release", world.clone.tip("main"));
    const { stderr } = await world.unannounced(async () => {
      await world.agent.edit(pull, { base: "release" });
      return approve(world, [pull.number, "--digest", digest]);
    });
    expect(stderr).toContain(`but the check shows ${digest}`);
    expect(await saidBy(pull)).toEqual([]);
  });

  story("a push that comes just before the comment keeps no /allow", async ({ world }) => {
    const pull = await world.agent.propose("work", WORKFLOW);
    const proxy = createServer(async (incoming, outgoing) => {
      const { method, url = "", headers } = incoming;
      if (method === "POST" && url.endsWith("/comments"))
        await world.agent.push("work", { ".github/workflows/ci.yml": "on: fork\n" });
      const sent = request(new URL(url, world.sandbox.api), { method, headers }, (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode as number, answer.headers)),
      );
      incoming.pipe(sent);
    }).listen(0, "127.0.0.1");
    onTestFinished(() => proxy.close().closeAllConnections());
    await once(proxy, "listening");
    const env = { GHE_HOST: `127.0.0.1:${(proxy.address() as AddressInfo).port}` };
    const { stderr } = await approve(world, [pull.number, "--digest", (await pull.check()).digest], env);
    expect(stderr).toContain("has been deleted");
    await world.settle();
    await expectCheck(pull, "action_required", "no-criterion");
  });

  story("it shows and approves a dispatch, and a tool call with its proposer's text", async ({ world }) => {
    const issue = await setStage(world);
    const note = `${"long ".repeat(40)}${" ".repeat(20)}\u202e↪ \\{3 × x}`;
    await world.agent.comment(issue, `/dispatch deploy.yml target=prod note="${note}"`);
    const show = [{ name: "plan", text: "\u001b[31mdrop\u001b[0m it\r\n" }];
    const caller = new Caller(world, issue, { name: "db.drop", arguments: { table: "users" }, show });
    await caller.propose();

    const call = await approve(world, [issue.number, "--digest", caller.digest]);
    expect(call.stdout).toMatch(/"table": "users".*│ drop it\\r\n/s);
    expect((await caller.check()).reasons).toEqual(["authorized"]);
    const dispatch = await approve(world, [issue.number, "--digest", (await newestCheck(world)).digest]);
    expect(dispatch).toMatchObject({ status: 0, stdout: expect.stringContaining('"target": "prod"') });
    expect(dispatch.stdout).toContain("long\\{21 × space}\\u202e");
  });
});

describe.runIf(hasTerminal)("on a terminal", () => {
  story("a call stands right above the question, and is marked if it is cut", async ({ world }) => {
    const issue = await setStage(world);
    await new Caller(world, issue, { argv: ["git", "push", "--force", "a b", "\u001b[2J\n\u202e"] }).propose();
    await new Caller(world, issue, { name: "db.run", arguments: { sql: "select 1; ".repeat(130) } }).propose();
    const terminal = sitDown(world, [issue.number]);
    for (let asked = 0; asked < 2; ) {
      const screen = await terminal.until(/\[q\]uit: |-- More/);
      if (!screen.endsWith("More")) asked++;
      terminal.type(screen.endsWith("More") ? "e" : "s\r");
    }
    const seen = stripVTControlCharacters((await terminal.finished).screen);
    expect(seen).toContain('\nCommand: git push --force "a b" "\\u001b[2J\\n\\u202e"\nApprove?');
    expect(seen).toMatch(/\nTool call: db\.run \{"sql":"select 1; .*…\n! CUT: .* 1,317 characters[^\n]*\nApprove\?/s);
  });

  story("twenty pull requests in three repositories are read and approved in one run", async ({ world }) => {
    const repos = [world.repo, `${world.repo}-api`, `${world.repo}-web`];
    for (const name of ["api", "web"]) await world.sandbox.addRepository(`${world.name}-${name}`, PROJECT);
    const pulls: PullRequest[] = [];
    for (const [at, repo] of repos.entries()) {
      const { agent } = await world.castIn(repo);
      for (let index = at; index < 20; index += 3)
        pulls.push(await agent.propose(`work-${index}`, { "src/limits.ts": `export const retries = 1${index};\n` }));
    }
    const terminal = sitDown(world, ["--org", "acme"], { APP_ID: "" });
    const read: string[] = [];
    for (let screen = ""; !screen.includes("Done: "); ) {
      screen = await terminal.until(/\[q\]uit: |-- More|Done: /);
      const isOurs = repos.some((repo) => screen.includes(`== ${repo}#`));
      if (isOurs) read.push(/\+export const retries = 1(\d+)/.exec(screen)?.[1] as string);
      if (!screen.includes("Done: ")) terminal.type(screen.endsWith("More") ? "q" : isOurs ? "y\r" : "s\r");
    }
    const { screen } = await terminal.finished;
    expect(screen).toContain("Done: 20 passed");
    expect(new Set(read).size).toBe(20);
    for (const pull of pulls) await expectCheck(pull, "success", "authorized");
  });

  story("pasted keys, a diff that was not read and a push after showing approve nothing", async ({ world }) => {
    const { agent } = world;
    const first = await agent.propose("first", EDIT);
    const long = await agent.propose("long", { "docs/long.md": `${"line\n".repeat(100)}${"wide ".repeat(50)}\n` });
    const pushed = await agent.propose("pushed", OTHER_EDIT);
    const denied = await agent.propose("denied", WORKFLOW);
    const bin = tempFolder();
    writeFileSync(join(bin, "xdg-open"), `#!/bin/sh\necho "$1 $GH_TOKEN" > ${bin}/opened\n`, { mode: 0o755 });
    execFileSync("mkfifo", [join(bin, "opened")]);
    const terminal = sitDown(world, [], { PATH: `${bin}:${process.env.PATH}` });

    await terminal.until(QUESTION);
    terminal.type("y\rey\ry\ry\r");
    expect(await terminal.until(/-- More/)).not.toContain("wide");
    terminal.type("q");
    await terminal.until(/Not read to the end.*uit: /);
    terminal.type("y\r");
    await terminal.until(/Not read to the end.*uit: /);
    terminal.type("a\r");
    await terminal.until(/-- More/);
    terminal.type("e");
    expect(await terminal.until(QUESTION)).toMatch(/\n ↪ .*wide.*Approve\?/s);
    terminal.type("s\r");

    await terminal.until(QUESTION);
    await agent.push("pushed", { "src/limits.ts": "export const retries = 1000;\n" });
    terminal.type("y\r");
    expect(await terminal.until(QUESTION)).toMatch(/It has changed since it was shown.*\/allow .github/s);
    terminal.type("o\r");
    expect(await readFile(join(bin, "opened"), "utf8")).toBe(
      `${world.sandbox.web}/${world.repo}/pull/${denied.number} \n`,
    );
    await terminal.until(QUESTION);
    terminal.type("d\r");
    await terminal.until(/Why\?/);
    terminal.type("not on every push\r");

    const { status, screen } = await terminal.finished;
    expect({ status, screen }).toEqual({
      status: 1,
      screen: expect.stringContaining("1 passed, 1 denied, 1 skipped, 1 failed"),
    });
    await expectCheck(first, "success", "authorized");
    expect([await saidBy(long), await saidBy(pushed), await saidBy(denied)]).toEqual([
      [],
      [],
      ["/deny not on every push"],
    ]);
  });
});

describe.runIf(hasTerminal && spawnSync("ssh-keygen", ["-?"]).status !== null)("with a key", () => {
  async function listKey({ maintainer }: World, passphrase = ""): Promise<string> {
    const file = join(tempFolder(), "key");
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", file]);
    const line = readFileSync(`${file}.pub`, "utf8").trim();
    await maintainer.push("main", { [POLICY]: `approvers: { keys: { reviewer: ["${line}"] } }\n` });
    return file;
  }

  story("ssh-keygen asks for the passphrase, and none from the current folder is run", async ({ world }) => {
    const { pull } = await approvedProposal(world, { "docs/a.md": "approved with no signature\n" });
    const key = await listKey(world, "open sesame");
    await world.agent.push("work", WORKFLOW);
    expect(await approve(world, [pull.number, "--digest", (await pull.check()).digest])).toMatchObject({
      stdout: expect.stringContaining("+approved with no signature"),
      stderr: expect.stringContaining("give --key FILE"),
    });

    const cwd = tempFolder();
    writeFileSync(join(cwd, "ssh-keygen"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
    const env = { ...cliEnv(world, "reviewer"), PATH: `${cwd}:${process.env.PATH}`, DISPLAY: "none" };
    const terminal = inTerminal(cwd, ["approve", "--key", key], env);
    expect(await terminal.until(QUESTION)).toContain("A yes posts this, signed:");
    terminal.type("y\r");
    await terminal.until(/Enter passphrase.*: /);
    terminal.type("open sesame\r");
    const { status, screen } = await terminal.finished;
    expect({ status, screen }).toEqual({ status: 0, screen: expect.not.stringContaining("sesame") });
    await expectCheck(pull, "success", "authorized");
  });

  story("the ssh-agent signs an /accept, a /waive and the lifting of a denial", async ({ world }) => {
    const key = await listKey(world);
    const env = { SSH_AUTH_SOCK: `${key}.agent` };
    const agent = spawn("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK], { env: { PATH: process.env.PATH } });
    onTestFinished(() => void agent.kill());
    await once(agent.stdout, "data");
    execFileSync("ssh-add", ["-q", key], { env: { ...env, PATH: process.env.PATH } });
    rmSync(key);
    const sign = async (number: number, digest: string, line: string): Promise<string> => {
      await world.wait(1000);
      const args = [number, "--key", `${key}.pub`, "--digest", digest, "--line", line];
      const { stdout, stderr } = await approve(world, args, env);
      return stdout + stderr;
    };

    const terms = "criteria: [{ id: code, paths: [src/**] }]\nobligations: [{ id: tests, check: test }]";
    const issue = await world.maintainer.openIssue(`\`\`\`countersign\n${terms}\n\`\`\``);
    await world.maintainer.comment(issue, "/objective");
    const draft = (await issue.draft()).lineToCopy.split(" ")[1] as string;
    expect((await issue.replies()).at(-1)?.body).toContain(
      `countersign approve ${issue.number} --key FILE --line '/accept ${draft} @agent'`,
    );
    expect(await sign(issue.number, draft, `/accept ${draft} @agent[bot]`)).toMatch(/src\/\*\*.*has taken it/s);

    const pull = await world.agent.propose("work", EDIT, { body: `Closes #${issue.number}` });
    const { digest } = await pull.check();
    await world.reviewer.comment(pull, "/deny not yet");
    await sign(pull.number, digest, "/revoke");
    await sign(pull.number, digest, "/waive tests");
    await world.reviewer2.approve(pull);
    await expectCheck(pull, "success", "authorized");
  });
});
