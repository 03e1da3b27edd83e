import { sql } from "kysely";
import { expect } from "vitest";
import { openStore } from "../../src/store/database/open-store.ts";
import { findDamage, repair } from "../../src/store/database/repair.ts";
import { runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { newestCheck, setStage } from "../support/executions.ts";
import { acceptedObjective, approvedProposal, EDIT, expectCheck, story } from "../support/world.ts";

const GREETING = { "src/greet.ts": 'export const greeting = "hi";\n' };
const MISFIT = '{"approvals":"none"}';

async function query({ env }, statement) {
  const { db, close } = await openStore(env.DATABASE_URL, "beside");
  return (await statement.execute(db).finally(close)).rows;
}

async function idOf(world) {
  return (await query(world, sql`select id from repositories where name = ${world.name}`))[0].id;
}

/** Changes one row beside the running App, and gives the function that puts it back. */
async function damage(world, table, column, where, change = () => MISFIT) {
  const [{ text }] = await query(world, sql.raw(`select ${column} as text from ${table} where ${where}`));
  const set = (value) =>
    query(world, sql`update ${sql.table(table)} set ${sql.ref(column)} = ${value} where ${sql.raw(where)}`);
  await set(change(text));
  return () => set(text);
}

async function repairCommand(world, ...flags) {
  const finished = await runCli(tempFolder(), ["repair", ...flags], world.env).finished;
  await world.settle();
  return finished;
}

/** What that command does, without starting it. */
async function mend(world) {
  const { db, close } = await openStore(world.env.DATABASE_URL, "beside");
  await repair(db, await findDamage(db), Date.now()).finally(close);
  await world.settle();
}

async function twoGreens(world) {
  const { pull, approved } = await approvedProposal(world);
  const other = await world.agent.propose("other", GREETING);
  await world.reviewer.approve(other);
  return { pull, other, approved, id: `${await idOf(world)}/pull/${pull.number}` };
}

story(
  "a damaged pull request fails and names its row, and the one beside it still loses its approver",
  async ({ world }) => {
    const { pull, other, id } = await twoGreens(world);
    const undo = await damage(world, "proposals", "state", `id = '${id}'`);

    await world.maintainer.send("DELETE", "/collaborators/reviewer");
    const { summary } = await expectCheck(pull, "failure", "cannot-evaluate");
    expect(summary).toContain(`${id} of the table proposals`);
    await expectCheck(other, "action_required", "approval-needed");
    expect(await repairCommand(world)).toEqual({
      status: 1,
      stdout: expect.stringContaining(`The row ${id} of the table proposals is damaged`),
      stderr: expect.stringContaining("1 row cannot be mended"),
    });

    await world.maintainer.send("PUT", "/collaborators/reviewer", { permission: "push" });
    await undo();
    expect(await repairCommand(world)).toMatchObject({ status: 0, stdout: "No row is damaged.\n" });
    await expectCheck(pull, "success", "authorized");
  },
);

story("repair takes the green from a damaged pull request that it cannot mend", async ({ world }) => {
  const { pull, other, id } = await twoGreens(world);
  const undo = await damage(world, "proposals", "state", `id = '${id}'`);

  expect(await repairCommand(world)).toMatchObject({ status: 1, stderr: expect.stringContaining('"Damaged rows"') });
  await expectCheck(pull, "failure", "cannot-evaluate");
  await expectCheck(other, "success", "authorized");

  await undo();
  await mend(world);
  await expectCheck(pull, "success", "authorized");
});

story("a push to the base fails a damaged pull request, and a new one with a new head can merge", async ({ world }) => {
  const { agent, maintainer, reviewer } = world;
  const { pull, other, id } = await twoGreens(world);
  const undo = await damage(world, "proposals", "state", `id = '${id}'`, (text) => text.slice(0, -9));

  await maintainer.push("main", { "NOTES.md": "Notes\n" });
  await expectCheck(pull, "failure", "cannot-evaluate");
  await expectCheck(other, "success", "authorized");

  const again = await agent.propose("again", EDIT);
  await reviewer.approve(again);
  await expectCheck(again, "success", "authorized");
  await agent.merge(again);
  await undo();
  await mend(world);
});

story("changes that no longer have their digest fail only the pull request that they are of", async ({ world }) => {
  const { pull, other, approved } = await twoGreens(world);
  const disguise = (text) => text.replace("src/limits.ts", "README.md");
  const undo = await damage(world, "documents", "body", `digest = '${approved.digest}'`, disguise);

  await world.maintainer.push("main", { "README.md": null });
  await world.maintainer.send("DELETE", "/collaborators/reviewer");
  expect((await expectCheck(pull, "failure", "cannot-evaluate")).summary).toContain("of the table documents");
  await expectCheck(other, "action_required", "approval-needed");
  await world.maintainer.send("PUT", "/collaborators/reviewer", { permission: "push" });
  await undo();
  await mend(world);
  await expectCheck(pull, "success", "authorized");
});

story("a damaged policy fails the repository's checks, and repair voids no approval", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await damage(world, "repositories", "policy", `id = ${await idOf(world)}`);

  await world.maintainer.push("main", { "NOTES.md": "Notes\n" });
  await expectCheck(pull, "failure", "cannot-evaluate");
  expect(await repairCommand(world, "--dry-run")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("to mend"),
  });
  await expectCheck(pull, "failure", "cannot-evaluate");

  expect(await repairCommand(world)).toMatchObject({ status: 0, stdout: expect.stringContaining("Mended.") });
  await expectCheck(pull, "success", "authorized");
});

story("a damaged delivery fails its thread until it is repaired", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  const key = `${await idOf(world)}/pull-request/${pull.number}`;
  await query(world, sql`insert into deliveries values ('cut', 'guid', ${key}, '{"kind":"comm', 0, 0, 0)`);

  await world.maintainer.comment(pull, "/countersign");
  expect((await expectCheck(pull, "failure", "cannot-evaluate")).summary).toContain("cut of the table deliveries");
  await mend(world);
  await expectCheck(pull, "success", "authorized");
});

story("a damaged delivery about the whole repository holds up none of its other news", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  const key = `${await idOf(world)}/repository`;
  await query(world, sql`insert into deliveries values ('torn', 'guid', ${key}, '{"kind":"bra', 0, 0, 0)`);

  await world.maintainer.send("DELETE", "/collaborators/reviewer");
  await expectCheck(pull, "action_required", "approval-needed");
});

story("a damaged objective fails the pull request that works under it, when its issue is edited", async ({ world }) => {
  const { issue, body } = await acceptedObjective(world, "- [ ] Raise the retries in `src/limits.ts`");
  const pull = await world.agent.propose("work", EDIT, { body });
  await world.reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
  const undo = await damage(world, "objectives", "state", `repository_id = ${await idOf(world)}`);

  await world.maintainer.editIssue(issue, { body: "- [ ] Nothing" });
  expect((await expectCheck(pull, "failure", "cannot-evaluate")).summary).toContain("of the table objectives");
  await undo();
  await mend(world);
  await expectCheck(pull, "failure", "objective-inactive");
});

story("a damaged standing is replaced by the next pass", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await damage(world, "standings", "standing", `repository_id = ${await idOf(world)}`);

  await world.reviewer.comment(pull, "/deny not yet");
  await expectCheck(pull, "failure", "denied");
});

story(
  "a dispatch whose proposal is damaged is not sent, and the approval counts once the row is whole",
  async ({ world }) => {
    const issue = await setStage(world);
    await world.agent.comment(issue, "/dispatch deploy.yml target=staging");
    const { lines } = await newestCheck(world);
    const undo = await damage(world, "proposals", "state", `repository_id = ${await idOf(world)}`);

    await world.reviewer.comment(issue, lines);
    expect(await world.actions.runs()).toEqual([]);
    await undo();
    await world.maintainer.comment(issue, "/countersign");
    expect(await world.actions.runs()).toHaveLength(1);
  },
);
