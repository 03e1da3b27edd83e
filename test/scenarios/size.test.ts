import { expect } from "vitest";
import { type Entry, MAX_CHANGES } from "../../src/core/action/pull-request-action.ts";
import { digest } from "../../src/core/digest.ts";
import type { Oid } from "../../src/core/ids.ts";
import { readAction } from "../../src/git/read-action.ts";
import { approvedProposal, EDIT, expectCheck, OTHER_EDIT, POLICY, story, type World } from "../support/world.ts";

function numbered<T>(count: number, prefix: string, content: T): Record<string, T> {
  return Object.fromEntries(Array.from({ length: count }, (_, n) => [prefix + String(n).padStart(4, "0"), content]));
}

/** Every subfolder is the same tree, so git stores a huge change in a few objects. */
async function thousandsOfFiles({ agent, clone }: World, thousands: number): Promise<Record<string, Entry>> {
  const folder = await clone.folder(await agent.commit([], numbered(1000, "file-", "content\n")));
  return numbered(thousands, "src/generated/part-", folder);
}

function commitsBy(authors: string[], { clone }: World): Promise<Oid> {
  const commit = (author: string, n: number) => ({ author, message: `Step ${n}`, files: { "src/step.ts": `${n}\n` } });
  const [first, ...rest] = authors.map(commit);
  return clone.commit({ ...first, parents: [clone.tip("main")] }, rest);
}

async function digestByGit({ clone }: World): Promise<string> {
  return digest(await readAction(clone.dir, clone.tip("main"), clone.tip("work"), "main"));
}

story("a change to the last of 3,001 files is caught", async ({ world }) => {
  const { pull } = await approvedProposal(world, numbered(3001, "src/generated/file-", "content\n"));

  await world.agent.push("work", { "src/generated/file-3000": "Content\n" });

  const { summary } = await expectCheck(pull, "failure", "digest-mismatch");
  expect(summary).toContain("src/generated/file-3000");
});

story("a change in the last of 300 commits is caught", async ({ world }) => {
  const { agent, reviewer } = world;
  const parent = await commitsBy(Array(299).fill("agent[bot]"), world);
  await agent.setBranch("work", await agent.commit([parent], EDIT));
  const pull = await agent.open("work");
  await reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");

  await agent.setBranch("work", await agent.commit([parent], OTHER_EDIT));

  await expectCheck(pull, "failure", "digest-mismatch");
});

story("an agent's commit is found among 300 of a person's", async ({ world }) => {
  const { reviewer } = world;
  await reviewer.setBranch("work", await commitsBy(Array(300).fill("reviewer").with(274, "agent[bot]"), world));

  await expectCheck(await reviewer.open("work"), "action_required", "approval-needed");
});

story("a list that GitHub would not hold is cut, with a count of what is left out", async ({ world }) => {
  const pull = await world.agent.propose("work", numbered(2000, `src/${"ü".repeat(40)}/file-`, "content\n"));

  const check = await expectCheck(pull, "action_required", "approval-needed");

  const shown = new Set(check.text.match(/file-\d{4}/g)).size;
  expect(shown).toBeGreaterThan(100);
  expect(check.text.replaceAll(",", "")).toMatch(new RegExp(`\\b${2000 - shown} more`));
  expect(Buffer.byteLength(check.text)).toBeLessThanOrEqual(65_535);
  expect(check.digest).toBe(await digestByGit(world));
});

story("a tree listing that GitHub truncates hides nothing", async ({ world }) => {
  world.sandbox.limits.treeEntries = 60;
  // Only folders this deep are listed recursively.
  const top = "d/".repeat(50);
  const files = { ...numbered(20, `${top}a/file-`, "a\n"), ...numbered(20, `${top}z/deep/file-`, "z\n") };
  const { pull, approved } = await approvedProposal(world, files);
  expect(approved.digest).toBe(await digestByGit(world));

  await world.agent.push("work", { [`${top}z/deep/file-0019`]: "Z\n" });

  await expectCheck(pull, "failure", "digest-mismatch");
});

story("100,000 changed files can be approved, and one more byte is caught", async ({ world }) => {
  const { pull, approved } = await approvedProposal(world, await thousandsOfFiles(world, 100));
  expect(approved.digest).toBe(await digestByGit(world));

  await world.agent.push("work", { "src/generated/part-0099/file-0999": "content!\n" });

  await expectCheck(pull, "failure", "digest-mismatch");
});

story("one file past the limit is too large, and no approval helps", async ({ world }) => {
  const pull = await world.agent.propose("work", { ...(await thousandsOfFiles(world, MAX_CHANGES / 1000)), ...EDIT });

  const { summary } = await expectCheck(pull, "failure", "too-large");
  expect(summary.replaceAll(",", "")).toContain(String(MAX_CHANGES));

  await world.reviewer.comment(pull, "/approve");
  await expectCheck(pull, "failure", "too-large");
});

story("a file that the base deletes among too many paths to keep still takes a green away", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  const many = numbered(1100, `${"x".repeat(240)}/`.repeat(4), "content\n");

  await world.maintainer.push("main", { ...many, "src/limits.ts": null });

  await expectCheck(pull, "failure", "rebase-needed");
});

story("names in three-byte letters still leave a check that GitHub takes", async ({ world }) => {
  const { agent, maintainer, reviewer2 } = world;
  const risk = Array.from({ length: 90 }, (_, at) => ({ class: "moderate", paths: ["src", `lib${at}`], approvals: 1 }));
  const agents = { one: { users: ["agent[bot]"], may: { paths: ["src"] } } };
  await maintainer.push("main", { [POLICY]: JSON.stringify({ agents, risk }) });
  const { pull } = await approvedProposal(world);
  const folder = `${"語".repeat(70)}/`.repeat(4);
  const long = Array.from({ length: 19 }, (_, at) => [
    `${folder}${at}/package.json`,
    `${"語".repeat(150)}\n`.repeat(8),
  ]);
  const invalid = Array.from({ length: 99 }, (_, at) => `key${at}: 1\n`).join("");
  await agent.push("work", { ...Object.fromEntries(long), [POLICY]: invalid });
  for (const one of [reviewer2, maintainer]) await one.comment(pull, `/deny ${"語".repeat(400)}`);

  const { summary } = await expectCheck(pull, "failure", "denied");
  expect(summary.match(/denied this/g)).toHaveLength(2);
});
