import { expect } from "vitest";
import type { Files } from "../../src/sandbox/script/fast-import-commit.ts";
import { runCli } from "../cli/run-cli.ts";
import { lines } from "../support/lines.ts";
import { pushCommits } from "../support/push-commits.ts";
import { EDIT, POLICY, story, type World } from "../support/world.ts";

const WORKFLOW = ".github/workflows/ci.yml";
const OPEN = { "src/routes.ts": lines() };
const GUARDED = { "src/routes.ts": lines({ 15: "requireAdmin();" }) };
const OBSTACLES = ["rebase-needed", "ambiguous-merge-base", "too-large"];

/** The branch makes `own` on a base that has `before`, and then the base makes `since`. */
const diverge =
  (before: Files, own: Files[], since: Files[] = []) =>
  async ({ agent, maintainer }: World) => {
    const start = await maintainer.push("main", before);
    await pushCommits(agent, "work", start, ...own);
    if (since.length > 0) await pushCommits(maintainer, "main", start, ...since);
  };

const hidden = diverge(OPEN, [{ ...EDIT, [WORKFLOW]: "on: push\n" }, { [WORKFLOW]: null }]);
const dropped = diverge(OPEN, [GUARDED, EDIT], [GUARDED, OPEN]);
const moved = diverge(
  { "old/a.yml": lines() },
  [{ "old/b.yml": "new\n" }],
  [{ "old/a.yml": null }, { "new/a.yml": lines() }],
);

const manyOwners = {
  [POLICY]: "approvers: { codeowners: true }",
  CODEOWNERS: `* ${Array.from({ length: 201 }, (_, index) => `@owner${index}`).join(" ")}\n`,
};

async function crissCross({ agent, maintainer, clone }: World) {
  const left = await maintainer.commit([clone.tip("main")], OPEN);
  const right = await agent.commit([clone.tip("main")], EDIT);
  await maintainer.setBranch("main", await maintainer.commit([left, right], EDIT));
  await agent.setBranch("work", await agent.commit([right, left], GUARDED));
}

async function updated(world: World) {
  const { agent, clone } = world;
  await diverge(OPEN, [GUARDED, EDIT], [{ [WORKFLOW]: "on: push\n" }])(world);
  await agent.setBranch(
    "work",
    await agent.commit([clone.tip("work"), clone.tip("main")], { [WORKFLOW]: "on: push\n" }),
  );
}

const ALL = "merge,squash,rebase";

story.for([
  ["a hidden commit", hidden, ALL, "hidden"],
  ["a hidden commit", hidden, "merge", "hidden"],
  ["a hidden commit", hidden, "squash", null],
  ["a commit that a rebase drops", dropped, ALL, "dropped"],
  ["a commit that a rebase drops", dropped, "merge,squash", null],
  [
    "commits that undo the base's fix",
    diverge(OPEN, [GUARDED, { ...OPEN, ...EDIT }], [{ ...GUARDED, a: "" }]),
    ALL,
    "merge-commit",
  ],
  ["a folder that the base moved", moved, "squash", "moved"],
  ["criss-cross merges", crissCross, ALL, "ambiguous-merge-base"],
  ["too many code owners", diverge(manyOwners, [EDIT]), ALL, "too-large"],
  ["the repair of too many code owners", diverge(manyOwners, [{ CODEOWNERS: "* @reviewer\n" }]), ALL, null],
  ["a merge that brings the base's workflow", updated, ALL, null],
] as const)("`explain` says what the check says of %s (%#)", async ([, build, methods, expected], { world }) => {
  await world.maintainer.send("PATCH", "", {
    allow_merge_commit: methods.includes("merge"),
    allow_squash_merge: methods.includes("squash"),
    allow_rebase_merge: methods.includes("rebase"),
  });
  await build(world);
  const check = await (await world.agent.open("work")).check();

  const flags = ["--target", "main", "--json", ...(methods === ALL ? [] : ["--merge-methods", methods])];
  const ends = ["main", "work"].map((branch) => world.clone.tip(branch));
  const { stdout } = await runCli(world.clone.dir, ["explain", ...ends, ...flags]).finished;

  const { reasons, outcome, digest, wayOut, notes } = JSON.parse(stdout);
  const found = reasons.filter(({ code }) => OBSTACLES.includes(code));
  expect(found.map(({ cause, code }) => cause ?? code)).toEqual(expected ? [expected] : []);
  expect(found.map(({ code }) => code)).toEqual(check.reasons.filter((code) => OBSTACLES.includes(code)));
  expect({ outcome, digest, notes }).toEqual({ outcome: check.conclusion, digest: check.digest || null, notes: [] });
  if (expected) expect(check.summary).toContain(wayOut);
  else expect(wayOut).toBeNull();
});
