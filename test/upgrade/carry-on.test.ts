import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { entriesIn, exportOf } from "../support/ledger.ts";
import { HISTORY, type Left, type Upgraded, upgrade } from "./released.ts";

const label = ({ state, kind, number }: Left): string => `the ${state} ${kind} in #${number}`;

async function approve(world: Upgraded, left: Left): Promise<void> {
  const { report } = await world.checkOf(left);
  await world.reviewer.comment(world.actions.issue(left.number), report.lines.join("\n"));
}

/** Tries to use the approval as its proposer would, and says whether the gate let it. */
async function use(world: Upgraded, left: Left): Promise<boolean> {
  const { actions, agent } = world;
  if (left.kind === "gate step") {
    const run = await actions.dispatch(agent, { note: left.state }, `gated-${left.state}.yml`);
    const { status } = await actions.askGate(run);
    await actions.finish(run, status === "granted" ? "success" : "failure");
    return status === "granted";
  }
  const { digest, revision, report } = await world.checkOf(left);
  const thread = actions.issue(left.number);
  const nonce = report.execution?.requests.at(-1);
  const claim = await agent.comment(thread, `/countersign claim ${digest}@${revision} ${nonce} ${digest}`);
  return (await thread.answerTo(claim)).thumbsUp;
}

async function dispatchesIn(world: Upgraded, { number }: Left): Promise<number> {
  return entriesIn(await exportOf(world)).filter(
    ({ proposal, event }) =>
      proposal.includes(`/execution/${number}/`) && event.type === "concluded" && event.fate.kind === "started",
  ).length;
}

describe.for(HISTORY.repositories.map(({ name }) => name))("the %s repository of 0.1.0", (name) => {
  test("the upgrade changes no digest, revision or verdict, and voids no approval", async () => {
    const world = await upgrade(name);
    for (const left of world.proposals) {
      const { reasons, digest, revision } = left;
      // None of these has an objective, so what no criterion covers now waits.
      const conclusion = reasons[0] === "no-criterion" ? "action_required" : left.conclusion;
      // Asking for a refresh has the check published again, so that it is today's verdict that is read.
      await world.maintainer.comment(world.actions.issue(left.number), "/countersign");
      const check = await world.checkOf(left);
      expect({ ...check, revision: check.revision || null }, `${label(left)}\n${check.summary}`).toMatchObject({
        conclusion,
        reasons,
        digest,
        revision,
      });
    }
    const since = entriesIn(await exportOf(world)).filter(({ at }) => at > HISTORY.stopped);
    const harms = ["revised", "approval-lost", "approval-retracted", "revoked", "bypassed", "unevaluated", "governed"];
    expect(since.filter(({ event }) => harms.includes(event.type))).toEqual([]);
  });

  test("an entry that bears on nothing keeps the revision of each pull request", async () => {
    const world = await upgrade(name);
    const { maintainer, clone } = world;
    const path = ".github/countersign.yml";
    await clone.fetch();
    const { stdout } = spawnSync("git", ["show", `${clone.tip("main")}:${path}`], { cwd: clone.dir, encoding: "utf8" });

    await maintainer.push("main", { [path]: `${stdout}\ntrusted: [987655]\n` });

    const since = entriesIn(await exportOf(world)).filter(
      ({ at, proposal }) => at > HISTORY.stopped && /pull/.test(proposal),
    );
    const types = since.map(({ event }) => event.type);
    expect(types).toContain("restated");
    expect(types.filter((type) => type === "revised" || type === "approval-lost")).toEqual([]);
  });

  test("approved pull requests merge, open ones merge once approved, and denied ones do not", async () => {
    const world = await upgrade(name);
    const { agent, maintainer, actions } = world;
    const pulls = world.proposals.filter(({ kind }) => kind === "pull request");
    for (const left of pulls) {
      const pull = actions.issue(left.number);
      if (left.state === "open" || left.state === "denied")
        await expect(agent.merge(pull), label(left)).rejects.toThrow();
      if (left.state === "denied") continue;
      if (left.state === "open") await approve(world, left);
      await (left.state === "ungoverned" ? maintainer : agent).merge(pull);
    }
    const since = entriesIn(await exportOf(world)).filter(({ at }) => at > HISTORY.stopped);
    expect(since.flatMap(({ event }) => (event.type === "merged" ? [event.authorized] : []))).toEqual(
      pulls.filter(({ state }) => state === "open" || state === "approved").map(() => true),
    );
    expect(since.filter(({ event }) => event.type === "bypassed")).toEqual([]);
  });

  test("approved commands, tool calls and gate steps run once, open ones once approved, and denied ones never", async () => {
    const world = await upgrade(name);
    for (const left of world.proposals.filter(({ kind }) => kind !== "pull request" && kind !== "dispatch")) {
      if (left.state === "open") await approve(world, left);
      expect([await use(world, left), await use(world, left)], label(left)).toEqual([left.state !== "denied", false]);
    }
  });

  test("today's `request` gets the approval that the release's was given, once", async () => {
    const { env, repo, proposals } = await upgrade(name);
    const { number } = proposals.find(({ kind, state }) => kind === "tool" && state === "approved") as Left;
    const call = [
      "--issue",
      String(number),
      "--timeout",
      "0",
      "--tool",
      "notify",
      "--arguments",
      '{"note":"approved"}',
    ];
    const request = () =>
      runCli(tempFolder(), ["request", ...call], { ...env, GH_REPO: repo, GH_TOKEN: "agent[bot]" }).finished;
    expect(await request()).toMatchObject({ status: 0 });
    expect(await request()).toMatchObject({ status: 6, stderr: expect.stringContaining("Not approved yet") });
  });

  test("a dispatch that was claimed is sent once, one that was sent is not repeated, and a denial outlasts asking again", async () => {
    const world = await upgrade(name);
    const { actions, agent } = world;
    for (const left of world.proposals.filter(({ kind }) => kind === "dispatch")) {
      if (left.state === "open") await approve(world, left);
      if (left.state === "denied") {
        await agent.comment(actions.issue(left.number), "/dispatch deploy.yml note=denied");
        expect((await world.checkOf(left)).reasons).toContain("denied");
      }
      expect(await dispatchesIn(world, left), label(left)).toBe(left.state === "denied" ? 0 : 1);
    }
    const { total_count } = await agent.send<{ total_count: number }>("GET", "/actions/workflows/deploy.yml/runs");
    expect(total_count).toBe(3);
  });
});
