import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { digest } from "../../src/core/digest.ts";
import { printReport } from "../../src/core/verdict/report.ts";
import { createClient } from "../../src/index.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import {
  checkOut,
  cliEnv,
  eventually,
  newestCheck,
  offeredLines,
  readLedger,
  runAsAgent,
  setStage,
} from "../support/executions.ts";
import type { MockAnswer } from "../support/mock-server.ts";
import { throughProxy } from "../support/through-proxy.ts";
import { EDIT, expectRefused, POLICY, story, type World } from "../support/world.ts";

const FILES = { ".gitignore": "*.out\n", "infra/main.tf": "", "infra/mark.sh": "echo ran >> ran.out\n" };
const MARK = ["sh", "mark.sh"];
const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

async function stage(world: World) {
  const home = { HOME: tempFolder() };
  const issue = await setStage(world, FILES);
  const cwd = join(checkOut(world), "infra");
  const thread = ["--issue", String(issue.number)];
  const exec = (argv: string[], flags: string[] = [], env = {}) =>
    runAsAgent(world, ["exec", ...thread, ...flags, "--", ...argv], cwd, { ...home, ...env });
  const request = (json: string, flags: string[] = [], env = {}) =>
    runAsAgent(world, ["request", ...thread, "--tool", "db.drop_table", "--arguments", json, ...flags], cwd, {
      ...home,
      ...env,
    });
  const approve = async (process: ReturnType<typeof exec>) => {
    await world.reviewer.comment(issue, await offeredLines(process, "stderr"));
    return process.finished;
  };
  const runs = () =>
    existsSync(join(cwd, "ran.out")) ? readFileSync(join(cwd, "ran.out"), "utf8").match(/ran/g)?.length : 0;
  return { issue, cwd, exec, request, approve, runs };
}

story(
  "exec runs the approved command once, with no shell, and passes on its output and exit code",
  async ({ world }) => {
    const { issue, cwd, exec, approve } = await stage(world);
    const script = '#!/bin/sh\nprintf "%s|" "$STAGE" "$@"; exit 7\n';
    writeFileSync(join(cwd, "run.out"), script, { mode: 0o755 });
    writeFileSync(join(cwd, "vars.untracked"), "a = 1");
    const args = [
      "a b",
      "$HOME;*",
      `"it's" = \`\`\`\n/approve`,
      "--vars=vars.untracked",
      "main.tf",
      "..",
      "",
      "--issue",
    ];
    const { status, stdout } = await approve(exec(["./run.out", ...args], ["--env", "STAGE"], { STAGE: "prod" }));
    expect({ status, stdout }).toEqual({ status: 7, stdout: `prod|${args.join("|")}|` });

    const check = await newestCheck(world, "command");
    const action = JSON.parse((await issue.comments())[0]?.body.split("\n")[3] ?? "");
    expect(action).toMatchObject({
      argv: ["./run.out", ...args],
      cwd: "infra",
      commit: world.clone.tip("main"),
      env: { STAGE: "prod" },
      files: { "main.tf": sha256("") },
    });
    expect(Object.keys(action.keyedFiles)).toEqual(["..", "./run.out", "vars.untracked"]);
    expect(check.digest).toBe(digest(action));
    await expectRefused(
      issue,
      await world.reviewer.comment(issue, `/approve ${check.digest}@${check.revision}`),
      "one run",
    );
    const again = await exec(["./run.out", ...args], ["--env", "STAGE", "--timeout", "0"], { STAGE: "prod" }).finished;
    expect(again).toMatchObject({ status: 125, stdout: "", stderr: expect.stringContaining("/approve") });
  },
);

story.for(["plan.out", "main.tf"])("%s is replaced after the command was proposed", async (file, { world }) => {
  const { cwd, exec, approve, runs } = await stage(world);
  writeFileSync(join(cwd, file), "");
  const process = exec([...MARK, file]);
  await offeredLines(process, "stderr");
  writeFileSync(join(cwd, file), "destroy everything");
  expect(await approve(process)).toMatchObject({ status: 125, stderr: expect.stringContaining("digest-mismatch") });
  await world.settle();
  const { digest: approved } = await newestCheck(world, "command");
  expect((await readLedger(world)).filter(({ type }) => type === "approval-lost")).toMatchObject([
    { mismatches: [{ code: "digest-mismatch", approved, computed: expect.not.stringContaining(approved) }] },
  ]);

  writeFileSync(join(cwd, file), "");
  expect(await exec([...MARK, file]).finished).toMatchObject({
    status: 125,
    stderr: expect.stringMatching(/digest-mismatch.*\/approve/s),
  });
  expect(runs()).toBe(0);
});

story("a file is replaced while the claim is on its way", async ({ world }) => {
  const { cwd, exec, approve, runs } = await stage(world);
  const env = await throughProxy(world, ({ body }, forward) => {
    if (body.includes("/countersign claim")) writeFileSync(join(cwd, "plan.out"), "new");
    return forward();
  });
  expect(await approve(exec([...MARK, "plan.out"], [], env))).toMatchObject({
    status: 125,
    stderr: expect.stringContaining("was claimed, but"),
  });
  expect(runs()).toBe(0);
});

story("a tree that gets dirty during the wait voids the approval, and the file is named", async ({ world }) => {
  const { cwd, exec, approve, runs } = await stage(world);
  const process = exec(MARK);
  await offeredLines(process, "stderr");
  writeFileSync(join(cwd, "main.tf"), "changed");
  const stderr = expect.stringMatching(/Changed since it was proposed: "infra\/main.tf"\..*digest-mismatch/s);
  expect(await approve(process)).toMatchObject({ status: 125, stderr });
  expect(runs()).toBe(0);
});

story("dirty files and unpushed commits are approved by name, with the plan that is shown", async ({ world }) => {
  const { issue, cwd, exec, approve, runs } = await stage(world);
  writeFileSync(join(cwd, "extra.tf"), "private text");
  execFileSync("git", ["add", "--all"], { cwd });
  execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "private"], { cwd });
  execFileSync("git", ["update-ref", "refs/remotes/origin/main", "HEAD"], { cwd });
  writeFileSync(join(cwd, "main.tf"), "private edit");
  const plan = `${'      + instance_type = "t3.micro"\n'.repeat(1200)}\`\`\`\n/deny\nPlan: 1 to add.\n`;
  writeFileSync(join(cwd, "plan.out"), plan);
  const process = exec(MARK, ["--show", "plan.out"]);
  await offeredLines(process, "stderr");
  const { summary, head } = await newestCheck(world, "command");
  expect(head).toBe(world.clone.tip("main"));
  expect(summary).toContain(
    "- 1 unpushed commit on a detached HEAD\n- Changed: `infra/main.tf`\n- New: `infra/extra.tf`",
  );
  expect(summary).toContain(`\`\`\`\`diff\n${plan}\`\`\`\``);
  expect(await approve(process)).toMatchObject({ status: 0 });
  expect(runs()).toBe(1);
  await world.settle();
  const ledger = await readLedger(world);
  expect(JSON.stringify([await issue.comments(), ledger])).not.toContain("private");
});

story("a shown file that changes during the wait voids a tool call's approval", async ({ world }) => {
  const { cwd, request, approve } = await stage(world);
  writeFileSync(join(cwd, "plan.out"), "Drops one table.");
  const process = request("{}", ["--show", "plan.out"]);
  await offeredLines(process, "stderr");
  expect((await newestCheck(world, "tool")).summary).toMatch(/The proposer's own text.*\nDrops one table\.\n/s);
  writeFileSync(join(cwd, "plan.out"), "Drops them all.");
  const stderr = expect.stringMatching(/Changed since it was proposed: "plan.out".*digest-mismatch/s);
  expect(await approve(process)).toMatchObject({ status: 3, stderr });
});

story("the library binds a command's dirty files, and names one that changes during the wait", async ({ world }) => {
  const { issue, cwd } = await stage(world);
  const env = { ...cliEnv(world), COUNTERSIGN_KEY: "k".repeat(32) };
  const client = createClient({ cwd, env, issue: issue.number, publish: true, timeout: 0 });
  const call = { kind: "command" as const, argv: MARK };
  writeFileSync(join(cwd, "main.tf"), "one");
  const { lines } = await client.authorize(call).catch((error) => error);
  expect((await newestCheck(world, "command")).summary).toContain("Changed: `infra/main.tf`");
  await world.reviewer.comment(issue, lines.join("\n"));
  await world.settle();
  const recompute = () => {
    writeFileSync(join(cwd, "main.tf"), "two");
    return call;
  };
  await expect(client.authorize(call, { recompute })).rejects.toThrow(/"infra\/main.tf".*digest-mismatch/);
});

story("what cannot be proposed is refused before anything is posted", async ({ world }) => {
  const { issue, cwd, exec, request } = await stage(world);
  const refused = async (process: ReturnType<typeof exec>, cause: string, status = 125) =>
    expect(await process.finished).toMatchObject({ status, stderr: expect.stringContaining(cause) });
  await refused(exec(MARK, ["--env", "UNSET"]), "not set");
  await refused(exec(MARK, ["--env", "GH_TOKEN"]), "would publish");
  await refused(exec([...MARK, `ghp_${"x".repeat(36)}`]), "would publish");
  await refused(exec([...MARK, "x".repeat(20_000)]), "16 KiB");
  await refused(exec(MARK, ["--timeout", "soon"]), "such as 90s");
  await refused(exec(MARK, ["--issue", "999"]), "404");
  await refused(exec(MARK, [], { GH_TOKEN: "nobody" }), "Check the token");
  await refused(runAsAgent(world, ["exec", "--issue", "1", "--", "true"]), "inside a git work tree");
  await refused(request('{"id": 9007199254740993}'), "cannot hold", 1);
  await refused(request('{"a": 1, "a": 2}'), "twice", 1);
  await refused(request('"\\ud800"'), "surrogate", 1);
  writeFileSync(join(cwd, "plan.out"), `a\n+token: ghp_${"x".repeat(36)}\n`);
  await refused(exec(MARK, ["--show", "plan.out"]), "a secret in line 2 of plan.out");
  expect(await issue.comments()).toEqual([]);
});

story("two callers wait for one approval, and one runs", async ({ world }) => {
  const { exec, approve, runs } = await stage(world);
  const [first, second] = [exec(MARK), exec(MARK)];
  await offeredLines(second, "stderr");
  expect([(await approve(first)).status, (await second.finished).status].sort()).toEqual([0, 125]);
  expect(runs()).toBe(1);
});

story("a claim is confirmed even if the same call is proposed again at once", async ({ world }) => {
  const { issue, request, approve } = await stage(world);
  const env = await throughProxy(world, async ({ body }, forward) => {
    if (!body.includes("/countersign claim")) return forward();
    const proposal = (await issue.comments())[0]?.body.replace(/propose \w+/, `propose ${"0".repeat(32)}`) ?? "";
    return world.unannounced(async () => {
      const answer = await forward();
      await world.agent.comment(issue, proposal);
      return answer;
    });
  });
  expect(await approve(request("{}", [], env))).toMatchObject({ status: 0 });
});

story.for(["another agent", "a newer commit"])(
  "a caller stops waiting when its call is asked for from %s",
  async (from, { world }) => {
    const { request, approve } = await stage(world);
    const first = request("{}");
    await offeredLines(first, "stderr");
    if (from === "a newer commit") await world.maintainer.push("main", EDIT);
    const second = request("{}", [], from === "another agent" ? { GH_TOKEN: "agent2[bot]" } : {});
    expect(await first.finished).toMatchObject({ status: 3, stderr: expect.stringContaining("took its place") });
    expect(await approve(second)).toMatchObject({ status: 0 });
  },
);

story("outages and lost answers delay a command, and no comment is posted twice", async ({ world }) => {
  const { issue, exec, approve, runs } = await stage(world);
  const faults: (MockAnswer | null)[] = [
    null,
    { status: 403, headers: { "retry-after": "1" }, body: {} },
    { body: "<html>" },
  ];
  const env = await throughProxy(world, async ({ method, url }, forward) => {
    if (url.includes("check-runs") && faults.length > 0) return faults.shift() ?? null;
    const answer = await forward();
    return method === "POST" ? { status: 502, body: {} } : answer;
  });
  expect(await approve(exec(MARK, [], env))).toMatchObject({ status: 0 });
  const own = (await issue.comments()).filter(({ user }) => user.login === "agent[bot]");
  expect(own.map(({ body }) => body.split(" ")[1])).toEqual(["propose", "claim", "done"]);
  expect(runs()).toBe(1);
});

story("a signal reaches the program, and ends exec the same way", async ({ world }) => {
  const { issue, exec } = await stage(world);
  const process = exec(["sh", "-c", "echo up; exec sleep 600"]);
  await world.reviewer.comment(issue, await offeredLines(process, "stderr"));
  await process.printed(/up/);
  await process.stop("SIGTERM");
  expect(process.child.signalCode).toBe("SIGTERM");
});

story("a program that cannot be started gives a shell's codes", async ({ world }) => {
  const { cwd, exec, approve } = await stage(world);
  chmodSync(join(cwd, "main.tf"), 0o644);
  expect(await approve(exec(["no-such-program"]))).toMatchObject({ status: 127 });
  expect(await approve(exec(["./main.tf"]))).toMatchObject({ status: 126 });
});

story("request exits 0 once it holds the claim, 3 when refused and 6 when out of time", async ({ world }) => {
  const { issue, request, approve } = await stage(world);
  const json = '{"table": "tmp users", "__proto__": [1.5]}';
  const action = { v: 1, kind: "tool", name: "db.drop_table", arguments: JSON.parse(json) };
  expect(await approve(request(json))).toMatchObject({ status: 0, stdout: `${digest(action)}\n` });
  expect(await request(json, ["--timeout", "1s"]).finished).toMatchObject({ status: 6, stdout: "" });

  const denied = request(json);
  await offeredLines(denied, "stderr");
  await world.reviewer.comment(issue, "/deny\nWrong table.\nUse staging.");
  const reason = expect.stringContaining("Denied by reviewer:\n> Wrong table.\n> Use staging.");
  expect(await denied.finished).toMatchObject({ status: 3, stdout: "", stderr: reason });
  const reader = await request(json, [], { GH_TOKEN: "outsider" }).finished;
  expect(reader).toMatchObject({ status: 3, stderr: expect.stringContaining("write permission") });
});

story("another app's check and a person's reply count for nothing", async ({ world }) => {
  const { issue, request, approve } = await stage(world);
  const process = request("{}");
  await offeredLines(process, "stderr");
  const [proposal] = await issue.comments();
  const nonce = proposal?.body.split(" ")[2] ?? "";
  const check = await eventually(() => newestCheck(world, "tool"));
  const execution = { stage: "consumed" as const, requests: [nonce], claim: nonce };
  await world.user("ci[bot]").send("POST", "/check-runs", {
    name: check.name,
    head_sha: check.head,
    conclusion: "success",
    external_id: `${check.digest}@${check.revision}`,
    output: { title: "Approved", summary: printReport({ thread: issue.number, reasons: [], lines: [], execution }) },
  });
  await world.outsider.comment(issue, `<!-- countersign:reply comment/${proposal?.id} -->\nNo.`);
  expect(await approve(process)).toMatchObject({ status: 0 });
  expect((await issue.comments()).map(({ body }) => body).join()).toContain(`/countersign claim ${check.digest}`);
});

story("a program that the clone's settings name is never started, and the approved one is", async ({ world }) => {
  const { cwd, exec, request, approve, runs } = await stage(world);
  const [hook, mark] = [join(cwd, "../.git/monitor"), join(tempFolder(), "mark")];
  writeFileSync(hook, `#!/bin/sh\ntouch ${mark}\n`, { mode: 0o755 });
  writeFileSync(join(cwd, "../.git/info/attributes"), "* filter=watch\n");
  for (const setting of ["core.fsmonitor", "filter.watch.clean"])
    execFileSync("git", ["config", setting, hook], { cwd });
  expect(await approve(exec(MARK))).toMatchObject({ status: 0 });
  expect(await approve(request("{}"))).toMatchObject({ status: 0 });
  expect({ runs: runs(), other: existsSync(mark) }).toEqual({ runs: 1, other: false });
});

story("a script that is edited under skip-worktree after the approval is not run", async ({ world }) => {
  const { cwd, exec, approve, runs } = await stage(world);
  await approve(exec(MARK, ["--timeout", "0"]));
  execFileSync("git", ["update-index", "--skip-worktree", "main.tf"], { cwd });
  writeFileSync(join(cwd, "main.tf"), "destroy everything");
  expect(await exec(MARK, ["--timeout", "0"]).finished).toMatchObject({ status: 125 });
  expect((await newestCheck(world, "command")).summary).toContain("Changed: `infra/main.tf`");
  expect(runs()).toBe(0);
});

story("a program that takes the approved one's place on PATH during the wait is not run", async ({ world }) => {
  const { exec, approve } = await stage(world);
  const bin = tempFolder();
  const waiting = exec(["true"], [], { PATH: `${bin}:${process.env.PATH}` });
  await offeredLines(waiting, "stderr");
  writeFileSync(join(bin, "true"), "#!/bin/sh\necho other\n", { mode: 0o755 });
  const stderr = expect.stringMatching(/Changed since it was proposed: .*"programs".*digest-mismatch/s);
  expect(await approve(waiting)).toMatchObject({ status: 125, stdout: "", stderr });
});

story("a secret is refused before anything is sent, and no message repeats it", async ({ world }) => {
  const { issue, cwd, exec, request } = await stage(world);
  const secret = "made-up-value-0123456789";
  const env = { AWS_SECRET_ACCESS_KEY: secret };
  const attempts: [ReturnType<typeof exec>, string][] = [
    [exec(MARK, ["--env", "AWS_SECRET_ACCESS_KEY"], env), "--secret AWS_SECRET_ACCESS_KEY in place of --env"],
    [exec([...MARK, "--password", secret]), "in argument 3"],
    [exec([...MARK, secret], [], env), "the value of AWS_SECRET_ACCESS_KEY"],
    [exec(MARK, ["--secret", secret]), "its name, not its value"],
    [runAsAgent(world, ["exec", "--issue", "1", "psql", `--password=${secret}`], cwd), "unknown option '--password'"],
    [request(`{"db": [{"password": "${secret}"}]}`), "in arguments.db[0].password"],
    [request(`{"password": ${secret}}`), "not JSON"],
  ];
  for (const [attempt, cause] of attempts) {
    const { status, stdout, stderr } = await attempt.finished;
    expect({ failed: status !== 0, stderr }).toEqual({ failed: true, stderr: expect.stringContaining(cause) });
    expect(stdout + stderr).not.toContain(secret.slice(0, 7));
  }
  expect(await issue.comments()).toEqual([]);
});

story("--secret binds a value that nobody sees, and another value needs another approval", async ({ world }) => {
  const { issue, exec, request, approve } = await stage(world);
  const print = (value: string) =>
    exec(["printf", "%s", "--password={{secret:PW}}"], ["--secret", "PW", "--timeout", "0"], { PW: value });
  await approve(print("first-made-up"));
  await world.settle();
  expect(await print("other-made-up").finished).toMatchObject({ status: 125, stdout: "" });
  expect(await print("first-made-up").finished).toMatchObject({ status: 0, stdout: "--password=first-made-up" });
  const call = request('{"password": "{{secret:PW}}"}', ["--secret", "PW"], { PW: "first-made-up" });
  expect(await approve(call)).toMatchObject({ status: 0 });

  await world.settle();
  const published = JSON.stringify([await issue.comments(), await readLedger(world)]);
  expect(published).toContain("{{secret:PW}}");
  for (const text of ["made-up", sha256("first-made-up")]) expect(published).not.toContain(text);
});

story("an action in the shape of version 0.1.0 is accepted, with the digest that it had", async ({ world }) => {
  const { issue } = await stage(world);
  const commit = world.clone.tip("main");
  const json = `{"argv":["true"],"commit":"${commit}","cwd":".","env":{},"files":{},"kind":"command","v":1}`;
  await world.agent.comment(issue, `/countersign propose ${"0".repeat(32)} ${commit}\n\n\`\`\`json\n${json}\n\`\`\``);
  expect((await eventually(() => newestCheck(world, "command"))).digest).toBe(sha256(json));
});

story("under an invalid policy it says what to repair, and offers no approval until then", async ({ world }) => {
  const { issue, exec, approve, runs } = await stage(world);
  await world.maintainer.push("main", { [POLICY]: "mode: loud\n" });
  const { stderr } = await exec(MARK, ["--timeout", "0"]).finished;
  expect(stderr).toMatch(
    /No approval clears this: .*on the default branch cannot be used\. Repair it in a pull request/,
  );
  expect(stderr).not.toMatch(/\/approve|\/allow|Not approved yet/);
  expect((await issue.comments()).map(({ body }) => body).join()).not.toContain("/approve");

  const waiting = exec(MARK);
  await waiting.printed(/No approval clears this/, "stderr");
  await world.maintainer.push("main", { [POLICY]: "mode: enforce\n" });
  expect((await approve(waiting)).status).toBe(0);
  expect(runs()).toBe(1);
});
