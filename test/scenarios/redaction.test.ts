import { spawnSync } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { digest as digestOf } from "../../src/core/digest.ts";
import type { EventOf } from "../../src/core/ledger/events.ts";
import { isStatusComment } from "../../src/markdown/markers.ts";
import type { Thread } from "../../src/sandbox/script/thread.ts";
import { type Finished, MAIN, runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import {
  checkOut,
  gateStep,
  isDispatch,
  isRefLookup,
  newestCheck,
  offeredLines,
  runAsAgent,
  setStage,
} from "../support/executions.ts";
import { eventsOf, exportOf, publicKeyOf, verifyText } from "../support/ledger.ts";
import { whereStored } from "../support/stored.ts";
import { testDatabase } from "../support/test-database.ts";
import { approvedProposal, expectCheck, expectRefused, story, type World } from "../support/world.ts";

/** One that no scanner would know, and that no other story has. */
const newSecret = (): string => `plum-orchard-${randomInt(1e5, 1e6)}`;

const cli = ({ env }: World, ...args: string[]): Promise<Finished> => runCli(tempFolder(), args, env).finished;

async function redact(world: World, digest: string): Promise<string> {
  const { status, stdout, stderr } = await cli(world, "ledger", "redact", digest);
  expect(status, stderr).toBe(0);
  await world.settle();
  return stdout;
}

/** Nowhere that the App stores or shows anything, and the ledger still verifies. */
async function expectGone(world: World, thread: Thread, secret: string, commits = [world.clone.tip("main")]) {
  expect(await whereStored(world.env.DATABASE_URL as string, secret)).toEqual([]);
  const own = (await thread.comments()).filter(({ user }) => user.login === "countersign[bot]");
  expect(JSON.stringify(own)).not.toContain(secret);
  for (const commit of commits) {
    const checks = await world.outsider.send("GET", `/commits/${commit}/check-runs?filter=all`);
    expect(JSON.stringify(checks)).not.toContain(secret);
  }
  const text = await exportOf(world);
  expect(text).not.toContain(secret);
  return verifyText(text, { key: publicKeyOf(world) });
}

async function proposeDispatch(world: World) {
  const [issue, secret] = [await setStage(world), newSecret()];
  const command = `/dispatch deploy.yml target=staging note=${secret}`;
  await world.agent.comment(issue, command);
  expect(await whereStored(world.env.DATABASE_URL as string, secret)).toContain("documents");
  return { issue, secret, command, ...(await newestCheck(world)) };
}

function proposeCall({ agent, clone }: World, thread: Thread, text: string) {
  const action = JSON.stringify({ v: 1, kind: "tool", name: "notify", arguments: { text } });
  const line = `/countersign propose ${randomBytes(16).toString("hex")} ${clone.tip("main")}`;
  return agent.comment(thread, `${line}\n\n\`\`\`json\n${action}\n\`\`\``);
}

story("a pending dispatch that is redacted ends, and its arguments are gone for good", async ({ world }) => {
  const { agent, reviewer, maintainer, actions } = world;
  const { issue, secret, command, digest, lines } = await proposeDispatch(world);
  const said = await redact(world, digest.slice(0, 12));
  expect(said).toContain(`The proposal 1 in #${issue.number} has ended, and cannot run`);
  expect(said).toMatch(/Rotate the secret.*proposer's comment.*edit history.*check runs.*backups, exports/s);
  expect(said).not.toContain(secret);
  expect(await newestCheck(world)).toMatchObject({ conclusion: "failure", digest, lines: "" });
  const { counts, notes } = await expectGone(world, issue, secret);
  expect(counts).toMatchObject({ withheld: 1, outlined: 1, decisions: 0 });
  expect(notes).toEqual([expect.stringContaining(`withheld: digest ${digest}`)]);

  await expectRefused(issue, await reviewer.comment(issue, lines), "has ended");
  await expectRefused(issue, await agent.comment(issue, command), "redacted");
  const first = world.clone.tip("main");
  await maintainer.push("main", { "README.md": "# Moved\n" });
  const elsewhere = await maintainer.openIssue("Again.");
  await expectRefused(elsewhere, await agent.comment(elsewhere, command), "redacted");
  for (const comment of await issue.comments())
    if (isStatusComment(comment.body)) await maintainer.deleteComment(comment);
  await maintainer.comment(issue, "/countersign");
  await world.restartApp();
  await world.recover();
  await expectGone(world, issue, secret, [first, world.clone.tip("main")]);
  expect(await actions.runs()).toEqual([]);

  await agent.comment(issue, "/dispatch deploy.yml target=staging");
  await reviewer.comment(issue, (await newestCheck(world)).lines);
  expect(await actions.runs(), "without the secret it runs").toHaveLength(1);
});

story(
  "a redaction takes a call's shown text and file names, and the same call in other sessions",
  async ({ world }) => {
    const [issue, secret, commit] = [await setStage(world), newSecret(), world.clone.tip("main")];
    const [hash, show] = ["a".repeat(64), [{ name: "plan", text: `note ${secret}` }]];
    const local = { dirty: { untracked: [secret], hash }, unpushed: { commits: 1, branch: secret, hash } };
    const command = { v: 1, kind: "command", argv: ["make"], cwd: ".", commit, env: {}, files: {}, ...local, show };
    const propose = (action: object) => {
      const line = `/countersign propose ${randomBytes(16).toString("hex")} ${commit} unfinished`;
      return world.agent.comment(issue, `${line}\n\n\`\`\`json\n${JSON.stringify(action)}\n\`\`\``);
    };
    const [first, second, third] = ["1", "2", "3"].map((session) => ({ ...command, session }));
    const write = { v: 1, kind: "tool", name: "Write", arguments: {}, writes: [secret], session: secret };
    for (const action of [first, second, write]) await propose(action);
    await world.reviewer.comment(issue, `/deny ${digestOf(first)} not this`);
    expect(await redact(world, digestOf(first))).toContain(`holds the secret:\n  ${digestOf(write)}  Write`);
    await redact(world, digestOf(write));
    await expectRefused(issue, await propose(third), "redacted");
    await expectGone(world, issue, secret);
  },
);

story("a dispatch that has run is withheld from listings, reports, receipts and backups", async ({ world }) => {
  const { issue, secret, digest, lines } = await proposeDispatch(world);
  await world.reviewer.comment(issue, lines);
  expect(await redact(world, digest)).toContain("had already run or ended");
  expect((await expectGone(world, issue, secret)).counts).toMatchObject({ withheld: 1, claims: 1 });
  expect((await newestCheck(world)).conclusion).toBe("success");

  const shown = await cli(world, "ledger", "show", world.repo, String(issue.number));
  expect(shown.stdout).toMatch(/Dispatch of deploy.yml, with its arguments withheld.*It ran as run.*were redacted/s);
  const report = JSON.parse((await cli(world, "report", world.repo, "--format", "json")).stdout);
  expect(report.proposals).toMatchObject([{ outcome: "ran", class: "critical", digest }]);
  const { payload } = JSON.parse((await cli(world, "receipt", world.repo, String(issue.number))).stdout);
  const { subject, predicate } = JSON.parse(Buffer.from(payload, "base64").toString());
  expect(subject).toEqual([{ name: "deploy.yml", digest: { sha256: digest } }]);
  expect(predicate.withheld).toEqual({ kind: "workflow_dispatch", name: "deploy.yml" });
  expect(predicate).not.toHaveProperty("action");

  const dir = tempFolder();
  const backup = join(dir, "backup.db");
  expect(await cli(world, "backup", backup)).toMatchObject({ status: 0 });
  expect(await whereStored(`sqlite:${backup}`, secret)).toEqual([]);
  const { url, drop } = await testDatabase(dir);
  onTestFinished(drop);
  const restored = { ...world, env: { ...world.env, DATABASE_URL: url } };
  expect(await cli(restored, "restore", backup)).toMatchObject({ status: 0 });
  expect((await verifyText(await exportOf(restored), { key: publicKeyOf(world) })).counts.withheld).toBe(1);

  expect(await redact(world, digest)).toContain("already withheld");
  expect(await eventsOf(world, "redacted")).toHaveLength(1);
});

story("an approved dispatch that has not been sent yet never is", async ({ world }) => {
  const { issue, secret, digest, lines } = await proposeDispatch(world);
  const repair = world.fail(({ path }) => path.includes("/actions/workflows/"), { status: 502 });
  await world.reviewer.comment(issue, lines);
  expect(await eventsOf(world, "claimed")).toHaveLength(1);
  expect(await redact(world, digest)).toContain("has ended");
  repair();
  await world.wait(60_000);
  expect(await world.actions.runs()).toEqual([]);
  await expectGone(world, issue, secret);
});

story("a dispatch that was on its way is followed to its run, without its inputs", async ({ world }) => {
  const { issue, secret, digest, lines } = await proposeDispatch(world);
  const sent = (): boolean =>
    world.sandbox.requests.some((one) => isDispatch(one) && one.path.includes(`${world.repo}/`));
  world.fail(isDispatch, { status: 502, after: true });
  const repair = world.fail(({ method, path }) => method === "GET" && path.includes("/workflows/") && sent(), {
    status: 502,
  });
  await world.reviewer.comment(issue, lines);
  expect(await redact(world, digest)).toContain("had already been sent");
  repair();
  await world.wait(60_000);
  expect(await eventsOf(world, "concluded")).toMatchObject([{ fate: { kind: "started" } }]);
  await expectGone(world, issue, secret);
});

story("the digests that the same arguments had at other commits go too", async ({ world }) => {
  const { agent, maintainer, reviewer, clone } = world;
  const { issue, secret, command, digest, lines } = await proposeDispatch(world);
  const commits = [clone.tip("main"), await maintainer.push("main", { "README.md": "# Moved\n" })];
  await reviewer.comment(issue, lines);
  commits.push(await maintainer.push("main", { "README.md": "# Moved again\n" }));
  await agent.comment(await maintainer.openIssue("Again."), command);
  await agent.comment(issue, `/dispatch deploy.yml target=prod note=${secret}`);
  const other = await newestCheck(world);

  const said = await redact(world, digest);
  expect(said.match(/at another commit is withheld too/g)).toHaveLength(2);
  expect(said, "other arguments are only named").toContain(`Redact each that holds the secret:\n  ${other.digest}`);
  await redact(world, other.digest);
  expect((await expectGone(world, issue, secret, commits)).counts.withheld).toBe(4);
});

story("a run that waits at its gate is refused, and so is the next with those inputs", async ({ world }) => {
  const { actions, agent, maintainer } = world;
  await setStage(world);
  const inputs = { target: "staging", note: newSecret() };
  const run = await actions.dispatch(agent, inputs);
  const step = await gateStep(world, run);
  await offeredLines(step);
  await world.settle();
  await redact(world, (await newestCheck(world)).digest);
  expect(await step.finished).toMatchObject({ status: 1, stdout: expect.stringContaining("redacted") });
  await actions.finish(run, "failure");

  const again = await actions.dispatch(agent, inputs);
  expect(await actions.askGate(again)).toMatchObject({
    status: "refused",
    message: expect.stringContaining("redacted"),
  });
  await actions.finish(again, "success");
  await world.wait(60_000);
  expect(await eventsOf(world, "bypassed")).toMatchObject([{ run: again }]);
  const own = await actions.dispatch(maintainer, inputs);
  expect(await actions.askGate(own), "a person's own run").toMatchObject({ status: "granted" });
  await expectGone(world, await actions.gateIssue(), inputs.note);
});

story("a waiting exec is refused, and starts nothing", async ({ world }) => {
  const [issue, secret] = [await setStage(world), newSecret()];
  const args = ["exec", "--issue", String(issue.number), "--", "echo", secret];
  const folder = checkOut(world);
  const exec = runAsAgent(world, args, folder);
  await offeredLines(exec, "stderr");
  await world.settle();
  await redact(world, (await newestCheck(world, "command")).digest);
  expect(await exec.finished).toMatchObject({ status: 125, stdout: "" });
  const again = await runAsAgent(world, args, folder).finished;
  expect(again).toMatchObject({ status: 125, stdout: "", stderr: expect.stringContaining("redacted") });
  await expectGone(world, issue, secret);
});

story(
  "a tool call is redacted in every repository that has it, and its pull request stays approved",
  async ({ world }) => {
    const secret = newSecret();
    const { pull } = await approvedProposal(world);
    await proposeCall(world, pull, secret);
    const { digest, lines } = await newestCheck(world, "tool");
    await world.reviewer.comment(pull, lines);
    const repo = `${world.repo}-too`;
    await world.sandbox.addRepository(repo, { "README.md": "# Too\n" });
    const other = { ...world, ...(await world.castIn(repo)), repo };
    await proposeCall(other, await other.maintainer.openIssue("Notify."), secret);

    expect((await redact(world, digest)).match(/has ended/g)).toHaveLength(2);
    await expectRefused(pull, await proposeCall(world, pull, secret), "redacted");
    await expectGone(world, pull, secret);
    expect((await verifyText(await exportOf(other), { key: publicKeyOf(world) })).counts.withheld).toBe(1);
    await expectCheck(pull, "success", "authorized");
  },
);

story("a pass that read the arguments before the redaction does not store them again", async ({ world }) => {
  const { issue, secret, digest, lines } = await proposeDispatch(world);
  const env = { ...world.env, PATH: process.env.PATH };
  let redacted = false;
  // The pass asks where the ref is between reading the proposal and storing its claim.
  world.fail(
    (request) => {
      if (!redacted && isRefLookup(request))
        redacted = spawnSync(process.execPath, [MAIN, "ledger", "redact", digest], { env }).status === 0;
      return false;
    },
    { status: 502 },
  );
  await world.reviewer.comment(issue, lines);
  await world.wait(5000);
  expect(redacted).toBe(true);
  expect(await world.actions.runs()).toEqual([]);
  await expectGone(world, issue, secret);
});

story("the command names a signed entry that quotes the secret, and cannot change it", async ({ world }) => {
  const { issue, secret, digest } = await proposeDispatch(world);
  await world.reviewer.comment(issue, `/deny ${secret} is our password`);
  const said = await redact(world, digest);
  expect(said).toMatch(new RegExp(`entry \\d+ of ${world.repo} \\(denied\\), which quotes an argument`));
  const places = await whereStored(world.env.DATABASE_URL as string, secret);
  expect(places.filter((place) => !place.startsWith("file"))).toEqual(["ledger"]);
  const checks = await issue.checksOn(world.clone.tip("main"), "countersign/dispatch");
  expect(JSON.stringify(checks)).not.toContain(secret);
  for (const { summary } of checks) expect(summary, "an auditor may have noted it").toContain("Ledger head");
});

story("a pull request's changes, a contract and the built-in lists cannot be redacted", async ({ world }) => {
  await approvedProposal(world);
  const { facts, builtIn } = (await eventsOf(world, "decided")).at(-1) as EventOf<"decided">;
  const refusals = [
    [facts.digest, "a pull request's changes, which cannot be redacted"],
    [facts.contract, "no dispatch, command or tool call"],
    [builtIn, "no dispatch, command or tool call"],
    ["0".repeat(16), "holds no arguments whose digest starts with"],
    ["abc", "8 to 64"],
  ] as const;
  for (const [digest, why] of refusals) {
    const { status, stderr } = await cli(world, "ledger", "redact", digest as string);
    expect([status !== 0, stderr]).toEqual([true, expect.stringContaining(why)]);
  }
  expect((await exportOf(world)).split("\n")[0], "with nothing withheld the format is version 1").toContain('"v":1');
});
