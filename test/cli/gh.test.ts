import { execFile, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { runAction } from "../action/run-action.ts";
import { type Finished, MAIN, runCli } from "./run-cli.ts";
import { tempFolder } from "./temp-folder.ts";

const missing = spawnSync("sh", ["-c", "command -v gh"]).status !== 0;
if (missing) process.stderr.write("Skipping the tests of the real gh on the sandbox: put gh on PATH.\n");

const GATED = fileURLToPath(new URL("../../examples/gate-step.yml", import.meta.url));
/** Enough that a diff does not fit in a socket's buffer. */
const LINES = 60_000;
const PATIENTLY = { timeout: 120_000, interval: 200 };

/** Runs a line in a clone of the sandbox's repository. */
interface Shell {
  /** Its output. It must succeed. */
  (line: string): Promise<string>;
  attempt(line: string): Promise<Finished>;
}

/** A sandbox, and shells that have done only what it printed. Each starts with tokens that must go nowhere. */
async function openShells(): Promise<{ agent: Shell; maintainer: Shell; home: string }> {
  const [home, temp, clone] = [tempFolder(), tempFolder(), tempFolder()];
  const data = join(temp, "it's a long name ".repeat(7));
  mkdirSync(data);
  const welcome = await runCli(temp, ["sandbox", "--data", data]).printed(/^.*Ctrl-C/s);
  const printed = (pattern: RegExp): string => pattern.exec(welcome)?.[1] ?? expect.fail(welcome);
  const own = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN"].map((name) => [name, "my-own-token"]);
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: temp,
    GIT_CONFIG_NOSYSTEM: "1",
    ...Object.fromEntries(own),
  };
  const shell = (start: string): Shell => {
    const attempt = (line: string): Promise<Finished> =>
      new Promise((resolve) => {
        const child = execFile("sh", ["-ec", `${start}\n${line}`], { cwd: clone, env }, (_, stdout, stderr) =>
          resolve({ status: child.exitCode, stdout: stdout.trim(), stderr }),
        );
        child.stdin?.end();
      });
    const succeed = async (line: string): Promise<string> => {
      const { status, stdout, stderr } = await attempt(line);
      expect(status, `${line}\n${stdout}${stderr}`).toBe(0);
      return stdout;
    };
    return Object.assign(succeed, { attempt });
  };
  const agent = shell(printed(/As agent\[bot\] +(.*)/));
  await agent(`git clone ${printed(/git clone (\S+)/)} .
    git config user.name Agent && git config user.email 'agent[bot]@users.noreply.github.com'`);
  return { agent, maintainer: shell(printed(/As maintainer +(.*)/)), home };
}

function propose(agent: Shell, name: string): Promise<string> {
  return agent(`git switch -qc ${name} origin/main && seq ${LINES} > ${name}.txt && git add .
    git commit -qm 'Add ${name}' -m 'It was missing.' && git push -qu origin ${name} && gh pr create --fill`);
}

/** Comments the lines that the App offers. */
async function approve(maintainer: Shell, kind: "pr" | "issue", number: number): Promise<void> {
  const offered = async (): Promise<string | undefined> =>
    /(?:^\/allow .*\n)?^\/approve \w+@1$/m.exec(await maintainer(`gh ${kind} view ${number} --comments`))?.[0];
  await expect.poll(offered, PATIENTLY).toBeDefined();
  await maintainer(`gh ${kind} comment ${number} --body '${await offered()}'`);
}

async function expectCheck(shell: Shell, number: number, state: "pass" | "fail"): Promise<void> {
  await expect
    .poll(() => shell.attempt(`gh pr checks ${number} --required`), PATIENTLY)
    .toMatchObject({ status: state === "pass" ? 0 : 1, stdout: expect.stringMatching(`^countersign\t${state}\t.*$`) });
}

it.skipIf(missing)("an agent's pull request is refused until a maintainer approves it, and then merges", async () => {
  const { agent, maintainer } = await openShells();
  const url = await propose(agent, "hello");
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/acme\/app\/pull\/1$/);
  await expectCheck(agent, 1, "fail");
  expect(await agent("gh pr list --author @me")).toMatch(/^1\tAdd hello\thello\tOPEN/);
  expect(await agent("gh pr view")).toMatch(/^title:\tAdd hello\nstate:\tOPEN\nauthor:\tagent\n.*It was missing\.$/s);
  expect(await maintainer(`gh pr diff ${url}`)).toBe(await agent("git diff origin/main"));

  expect((await agent.attempt("gh pr merge --squash")).stderr).toContain("policy prohibits the merge");
  expect((await agent.attempt("gh pr merge --squash --admin")).stderr).toContain('"countersign" is failing');
  expect((await maintainer.attempt("gh pr merge --squash")).stderr).toContain("policy prohibits the merge");
  expect((await agent.attempt("gh pr review --approve")).stderr).toContain("can only comment");

  await maintainer("gh pr review --request-changes --body Why");
  await agent("gh pr review --comment --body Because");
  await maintainer("gh pr review --approve");
  await approve(maintainer, "pr", 1);
  await expectCheck(agent, 1, "pass");
  const fields = "additions,files,commits,mergeable,mergeStateStatus,reviews,latestReviews,statusCheckRollup";
  expect(JSON.parse(await agent(`gh pr view --json ${fields}`))).toMatchObject({
    additions: LINES,
    files: [{ path: "hello.txt", additions: LINES, deletions: 0 }],
    commits: [{ messageHeadline: "Add hello", messageBody: "It was missing.", authors: [{ login: "agent[bot]" }] }],
    mergeable: "MERGEABLE",
    mergeStateStatus: "CLEAN",
    reviews: [{ state: "CHANGES_REQUESTED", body: "Why" }, { state: "COMMENTED" }, { state: "APPROVED" }],
    latestReviews: [{ author: { login: "agent" } }, { author: { login: "maintainer" }, state: "APPROVED" }],
    statusCheckRollup: [{ name: "countersign", conclusion: "SUCCESS" }],
  });

  for (const [index, name] of ["two", "three"].entries()) {
    await propose(agent, name);
    await approve(maintainer, "pr", index + 2);
  }
  for (const [index, method] of ["squash", "merge", "rebase"].entries()) {
    await expectCheck(agent, index + 1, "pass");
    await agent(`gh pr merge ${index + 1} --${method} --delete-branch`);
  }
  expect(await agent("git fetch -q && git log -3 --first-parent --format=%s origin/main")).toBe(
    "Add three\nMerge pull request #2 from acme/two\nAdd hello (#1)",
  );
  expect(await agent("git ls-remote --heads origin | cut -f2")).toBe("refs/heads/main");
  expect(await agent("gh pr list --state merged --json number --jq 'map(.number)'")).toBe("[3,2,1]");
});

it.skipIf(missing)("an agent's run waits at its gate step until a maintainer approves it", async () => {
  const { agent, maintainer } = await openShells();
  await maintainer(`cp '${GATED}' .github/workflows/deploy.yml && git commit -qam 'Gate the deployment'
    git push -q http://maintainer:x@$GHE_HOST/acme/app.git main`);
  await agent("gh workflow run deploy.yml -f target=staging");
  const run = await agent("gh run list --json databaseId --jq '.[].databaseId'");
  const jobEnv = JSON.parse(await maintainer(`gh api _sandbox/runs/${run}/env`));
  const step = runAction(jobEnv, { "countersign-url": await agent('echo "$COUNTERSIGN_URL"') });
  await step.printed(/\/approve/);
  await expect.poll(() => maintainer("gh issue list"), PATIENTLY).toMatch(/^1\tOPEN\t.*deploy\.yml/);
  await approve(maintainer, "issue", 1);
  expect((await step.finished).status).toBe(0);
  await maintainer(`gh api _sandbox/runs/${run}/finish -f conclusion=success`);
  expect(await agent(`gh run view ${run} --exit-status`)).toContain("✓ deploy");

  expect(await agent("gh issue create --title Release --body 'To prod'")).toMatch(/\/issues\/2$/);
  await agent("gh issue comment 2 --body '/dispatch deploy.yml target=prod'");
  await approve(maintainer, "issue", 2);
  await expect
    .poll(() => agent("gh run list --json status --jq '.[].status'"), PATIENTLY)
    .toBe("in_progress\ncompleted");
  await maintainer("gh issue close 2");
  expect(await agent("gh issue list --state closed")).toMatch(/^2\tCLOSED\tRelease\t/);
});

it.skipIf(missing)("the printed lines keep the user's own tokens and settings apart from the sandbox's", async () => {
  const { agent, maintainer, home } = await openShells();
  expect(await maintainer("gh api user --jq .login")).toBe("maintainer");
  expect(await agent("gh auth status --hostname 127.0.0.1 2>&1")).toMatch(/Logged in to 127\.0\.0\.1 \w+ agent\[bot\]/);
  // This asks no server. It is neither the user's token, from a variable or a keyring, nor one of the sandbox's.
  expect(await agent("gh auth token --hostname github.com")).toBe("none");
  expect(await agent("env")).not.toMatch(/my-own-token|PRIVATE_KEY|WEBHOOK_SECRET/);
  expect(await agent("gh repo view")).toContain("A small service");
  expect(readdirSync(home)).not.toContain(".config");

  await propose(agent, "hello");
  await expectCheck(agent, 1, "fail");
  expect(await maintainer(`'${process.execPath}' '${MAIN}' inbox`)).toContain("Add hello");
});
