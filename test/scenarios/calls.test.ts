import { randomBytes } from "node:crypto";
import { expect } from "vitest";
import { runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { newestCheck, setStage } from "../support/executions.ts";
import { exportOf, publicKeyOf, verifyText } from "../support/ledger.ts";
import { POLICY, story } from "../support/world.ts";

const CALLS = `calls:
  - { id: apply, commands: ["terraform apply"], approvals: 2, approvers: { teams: [acme/reviewers] } }
  - { id: reads, tools: [db.select], approvals: 0 }
  - { id: force, commands: ["git push --force"], deny: true }
`;

async function propose(world, issue, call) {
  const commit = world.clone.tip("main");
  const action = call.argv
    ? { kind: "command", cwd: ".", commit, env: {}, files: {} }
    : { kind: "tool", arguments: {} };
  const line = `/countersign propose ${randomBytes(16).toString("hex")} ${commit}`;
  await world.agent.comment(issue, `${line}\n\n\`\`\`json\n${JSON.stringify({ v: 1, ...action, ...call })}\n\`\`\``);
  return newestCheck(world, action.kind);
}

story("an entry says who approves a command, and its verdicts replay once it is redacted", async ({ world }) => {
  const issue = await setStage(world, { [POLICY]: CALLS });
  const check = await propose(world, issue, { argv: ["sudo", "terraform", "apply", "-var=plum-orchard"] });
  expect(check).toMatchObject({ reasons: ["approval-needed"], lines: expect.stringMatching(/^\/approve \S+$/) });
  await world.maintainer.comment(issue, check.lines);
  await world.reviewer.comment(issue, check.lines);
  expect((await newestCheck(world, "command")).summary).toContain("(1 of 2 given) from team `acme/reviewers`");
  await world.reviewer2.comment(issue, check.lines);
  expect(await newestCheck(world, "command")).toMatchObject({ conclusion: "success" });

  expect(await runCli(tempFolder(), ["ledger", "redact", check.digest], world.env).finished).toMatchObject({
    status: 0,
  });
  await world.settle();
  expect((await verifyText(await exportOf(world), { key: publicKeyOf(world) })).counts.withheld).toBe(1);
});

story("no approval lets a denied command through, and a permitted tool needs none", async ({ world }) => {
  const issue = await setStage(world, { [POLICY]: CALLS });
  const denied = await propose(world, issue, { argv: ["git", "push", "-f"] });
  expect(denied).toMatchObject({ conclusion: "failure", reasons: ["call-denied"], lines: "" });
  await world.reviewer.comment(issue, `/allow git\n/approve ${denied.digest}@1`);
  expect(await newestCheck(world, "command")).toMatchObject({ conclusion: "failure", reasons: ["call-denied"] });

  expect(await propose(world, issue, { name: "db.select" })).toMatchObject({ conclusion: "success" });
  await verifyText(await exportOf(world), { key: publicKeyOf(world) });
});
