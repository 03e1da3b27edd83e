import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import type { LocalRepository } from "../git/local-repository.ts";
import { History } from "./history.ts";

const CI = ".github/workflows/ci.yml";
const POLICY = ".github/countersign.yml";
const CLAUDE = "Work\n\nCo-Authored-By: Claude <noreply@anthropic.com>";
const DEPENDABOT = "dependabot[bot] <49699333+dependabot[bot]@users.noreply.github.com>";

const run = (repo: Pick<LocalRepository, "dir">, ...args: string[]) => runCli(repo.dir, ["backtest", ...args]).finished;

async function json(repo: LocalRepository, ...args: string[]) {
  const { status, stdout, stderr } = await run(repo, "--json", ...args);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return JSON.parse(stdout);
}

function policyFile(text: string): string {
  const file = join(tempFolder(), "policy.yml");
  writeFileSync(file, text);
  return file;
}

/** Oldest first, each as its class and its reasons. */
const told = ({ changes }) =>
  changes.map((one) => [one.class, ...one.reasons.map(({ code }) => code)].join(" ")).reverse();

async function expectAgreement(repo: LocalRepository, { changes }, ...args: string[]) {
  for (const { base, head, agent, class: risk, reasons, allow, notes } of changes) {
    const by = agent ? ["--agent", agent] : [];
    const explain = runCli(repo.dir, ["explain", base, head, "--target", "main", "--json", ...by, ...args]);
    expect(JSON.parse((await explain.finished).stdout)).toMatchObject({ class: risk, reasons, allow, notes });
  }
}

/** Two squashes, a merge whose branch hides a workflow, and a merge of a branch that started before them all. */
function mixed(): History {
  const repo = new History();
  const early = repo.make({ "src/b.ts": "b" }, { message: CLAUDE });
  repo.land({ "README.md": "B" });
  repo.land({ "package.json": "[]" }, { author: DEPENDABOT });
  const hiding = repo.make({ [CI]: null, "src/a.ts": "c" }, { parents: [repo.make({ [CI]: "on: push" })] });
  repo.merge([hiding], { "src/a.ts": "c" });
  repo.merge([early], { "src/b.ts": "b" });
  return repo;
}

describe("each change", () => {
  test("needs what explain says, whether it was squashed or merged", async () => {
    const repo = mixed();
    repo.land({ [CI]: "on: push", "src/a.ts": null });
    const result = await json(repo);
    expect(told(result)).toEqual([
      "low approval-needed",
      "high approval-needed",
      "moderate rebase-needed approval-needed",
      "moderate approval-needed",
      "critical no-criterion approval-needed",
    ]);
    expect(
      result.changes
        .map(({ commit }) => commit)
        .concat(result.root)
        .join("\n"),
    ).toBe(repo.git("rev-list --first-parent main"));
    expect(result.totals.all).toEqual({
      changes: 5,
      classes: { low: 1, moderate: 2, high: 1, critical: 1 },
      reasons: { "approval-needed": 5, "no-criterion": 1, "rebase-needed": 1 },
      marks: { claude: 1, "dependabot[bot]": 1 },
    });
    expect(result.totals.governed).toMatchObject({ changes: 2, reasons: { "approval-needed": 2 } });
    await expectAgreement(repo, result);
    expect(told(await json(repo, "--merge-methods", "squash"))[2]).toBe("moderate approval-needed");
  });

  test("is judged as it landed where no one branch accounts for a merge", async () => {
    const repo = new History();
    repo.merge([repo.make({ "a.md": "a" }), repo.make({ "package.json": "1" })], { "a.md": "a", "package.json": "1" });
    repo.merge([repo.make({ "b.md": "b" })], { "b.md": "b", [CI]: "slipped in" });
    repo.merge([repo.make({ "lib/c.ts": "c" }, { parents: [] })], { "lib/c.ts": "c" });
    const result = await json(repo);
    expect(result.changes.map((one) => [one.class, one.head === one.commit]).reverse()).toEqual([
      ["high", true],
      ["critical", true],
      ["moderate", true],
    ]);
    await expectAgreement(repo, result);
  });

  test("has no class if it has two merge bases, and the rest are still judged", async () => {
    const repo = new History();
    const [side, main] = [repo.make({ "b.md": "b" }), repo.land({ "a.md": "a" })];
    repo.merge([side], { "b.md": "b" });
    repo.merge([repo.make({ "a.md": "a" }, { parents: [side, main] })], {});
    const result = await json(repo);
    expect(told(result)).toEqual(["low approval-needed", "low approval-needed", " ambiguous-merge-base"]);
    await expectAgreement(repo, result);
  });

  test("needs its code owners of the time", async () => {
    const repo = new History();
    repo.land({ "src/a.ts": "b" });
    repo.land({ CODEOWNERS: "src/ @ada" });
    repo.land({ "src/a.ts": "c" });
    const { changes } = await json(repo, "--policy", policyFile("approvers: { codeowners: true }"));
    const sources = ({ needs }) => needs.map(({ source }) => source.kind);
    expect([changes[2], changes[0]].map(sources)).toEqual([["class"], ["class", "owners"]]);
  });
});

describe("marks", () => {
  function marked(): History {
    const repo = new History();
    repo.land({ "src/a.ts": "1" }, { message: "Tell Claude about it" });
    repo.land({ "src/a.ts": "2" }, { message: CLAUDE });
    repo.merge([repo.make({ "src/a.ts": "3" })], { "src/a.ts": "3" }, "Merge pull request #3 from acme/codex/fix-it");
    repo.land({ "src/a.ts": "4" }, { author: "tidy[bot] <tidy@example.com>" });
    repo.land({ "src/a.ts": "5" }, { author: "Robot <77+robot@users.noreply.github.com>" });
    const byPerson = repo.make({ "src/a.ts": "6" });
    repo.land({ "src/a.ts": "6" }, { parents: [repo.tip, byPerson], author: "mergify[bot] <bot@example.com>" });
    return repo;
  }
  const marks = ({ changes }) => changes.map((one) => `${one.governed} ${one.marks}`.trim()).reverse();

  test("are those of trailers, branches and bots, and not of whoever merged", async () => {
    expect(marks(await json(marked()))).toEqual([
      "false",
      "true claude",
      "true codex",
      "true tidy[bot]",
      "false",
      "false",
    ]);
  });

  test("follow the policy's accounts, and bring an agent's capability", async () => {
    const agents = "agents: { ours: { users: [robot], may: { paths: [docs] } }, claude: { may: { paths: [docs] } } }";
    const result = await json(marked(), "--policy", policyFile(`trusted: ["tidy[bot]"]\n${agents}`));
    expect(marks(result)).toEqual(["false", "true claude", "true codex", "false", "true robot", "false"]);
    expect(told(result).map((one) => one.includes("no-capability"))).toEqual([false, true, false, false, true, false]);
    expect(result.paths).toEqual([{ path: "src/a.ts", class: "moderate", changes: 2 }]);
  });
});

describe("suggestions", () => {
  function routine(): History {
    const repo = new History({ "package.json": "0", [CI]: "0", "AGENTS.md": "0", "test/a": "a", "test/b": "b" });
    for (const turn of ["1", "2"]) {
      repo.land({ "package.json": turn });
      repo.land({ "package.json": `${turn}.1`, [CI]: turn });
      repo.land({ "AGENTS.md": turn });
      repo.land({ [`test/${turn}/package.json`]: turn });
      repo.land({ [`test/${turn}/CLAUDE.md`]: turn });
      repo.land({ "README.md": turn });
    }
    repo.land({ "test/a": null, "test/README.md": "x" });
    repo.land({ "test/README.md": "y" });
    return repo;
  }
  const changed = (before, after, was, now) =>
    before.changes.filter((one, at) => was(one) && now(after.changes[at], one)).map(({ commit }) => commit);

  test("do what they say once they are in the policy, and leave what is CRITICAL alone", async () => {
    const repo = routine();
    const before = await json(repo);
    expect(before.paths.slice(0, 2)).toEqual([
      { path: "package.json", class: "high", changes: 4 },
      { path: CI, class: "critical", changes: 2 },
    ]);
    expect(before.suggestions.map(({ lines }) => lines)).toEqual([
      "criteria:\n  - {id: routine-files, paths: [package.json], changes: [modify]}\n",
      "risk:\n  - {class: moderate, paths: [test/**], override: true}\n",
      "approvals:\n  low: 0\n",
    ]);
    const all = { lines: before.suggestions.map(({ lines }) => lines).join(""), effect: before.together };
    for (const { lines, effect } of [...before.suggestions, all]) {
      const after = await json(repo, "--policy", policyFile(lines));
      expect(effect).toEqual({
        noPermission: changed(
          before,
          after,
          (one) => one.allow,
          (one) => !one.allow,
        ),
        noApproval: changed(
          before,
          after,
          (one) => one.approvals,
          (one) => !one.approvals,
        ),
        fewerApprovals: [],
        moreApprovals: [],
      });
      const critical = ({ changes }) =>
        changes.filter((one) => one.class === "critical" && one.allow && one.approvals === 1);
      expect(critical(after)).toHaveLength(6);
    }
  });

  test("say what they would make dearer", async () => {
    const { stdout } = await run(routine(), "--policy", policyFile("approvals: { low: 0 }"));
    expect(stdout).toContain("# 3 changes would no longer need /allow, and 1 change would need more approvals.\nrisk:");
    expect(stdout).not.toContain("low: 0");
  });

  test("leave out a file whose name has been a folder's with something CRITICAL in it", async () => {
    const repo = new History({ "go.mod/AGENTS.md": "0" });
    repo.land({ "go.mod/AGENTS.md": "1" });
    repo.land({ "go.mod/AGENTS.md": null, "go.mod": "0" });
    for (const turn of ["1", "2"]) repo.land({ "go.mod": turn });
    expect((await json(repo)).suggestions).toEqual([]);
  });
});

describe("the policy", () => {
  test("is the work tree's, or else the branch's, or else the defaults", async () => {
    const repo = new History();
    repo.land({ "src/a.ts": "b" });
    expect((await run(repo)).stdout).toContain("Policy: the defaults, as there is no policy file");
    repo.land({ [POLICY]: "risk: [{ class: high, paths: [src] }]" });
    const committed = await json(repo);
    expect([committed.policy, committed.changes[1].class]).toEqual([`HEAD:${POLICY}`, "high"]);
    mkdirSync(join(repo.dir, ".github"));
    writeFileSync(join(repo.dir, POLICY), "\uFEFFgovern: everyone\r\nrisk: [{ class: low, paths: [src] }]\r\n");
    expect(await json(repo)).toMatchObject({ policy: POLICY, changes: [{}, { class: "low", governed: true }] });
  });
});

test("an organization's floor is judged by, and nothing is suggested that it would undo", async () => {
  const repo = new History();
  for (const turn of ["1", "2"]) repo.land({ "README.md": turn });
  const own = ["--policy", policyFile("extends: organization")];
  const under = (text: string) => json(repo, ...own, "--organization", policyFile(text));
  expect(await under("approvals: { low: 2 }")).toMatchObject({
    changes: [{ approvals: 2 }, { approvals: 2 }],
    suggestions: [{ lines: "approvals:\n  low: 0\n" }],
  });
  expect((await under("required: true\napprovals: { low: 2 }")).suggestions).toEqual([]);
  expect((await run(repo, ...own)).stderr).toContain("Give --organization FILE");
});

describe("a clone", () => {
  test("that is bare or has a detached HEAD gives the same, and so does a count", async () => {
    const repo = mixed();
    const { changes } = await json(repo);
    expect((await json(repo.clone("--bare"))).changes).toEqual(changes);
    repo.git("update-ref --no-deref HEAD main~1");
    expect(await json(repo, "--count", "2")).toMatchObject({ changes: changes.slice(1, 3), root: null, unread: [] });
    expect((await json(repo, "main")).changes).toEqual(changes);
  });

  test("that is shallow says where it ends, and what it could not check", async () => {
    const repo = mixed();
    const clone = repo.clone("--depth 2");
    const result = await json(clone);
    expect(result).toMatchObject({
      changes: [{ class: "moderate", head: repo.tip, notes: [{ code: "commits-unchecked" }] }],
      unread: [{ commit: repo.git("rev-parse main~1") }],
      root: null,
    });
    await expectAgreement(clone, result);
    const { stdout } = await run(clone);
    expect(stdout).toMatch(/^Not read, and not counted: \w{10}\. .*git fetch --unshallow/m);
    expect(stdout).toMatch(/^The App may have judged \w{10} otherwise .*clone lacks .*git fetch --unshallow/m);
  });

  test("cannot tell how GitHub would have rebased a branch, and says what follows from that", async () => {
    const repo = new History();
    const first = repo.make({ "src/a.ts": "2" });
    const head = repo.make({ "src/a.ts": "a", "src/b.ts": "b" }, { parents: [first] });
    repo.land({ "src/a.ts": "3" });
    const merge = repo.merge([head], { "src/b.ts": "b" }).slice(0, 10);
    expect((await run(repo)).stdout).toMatch(
      new RegExp(`^The App may have judged ${merge} otherwise .*conflict.*rebase-needed.*--merge-methods\\.$`, "m"),
    );
    expect((await run(repo, "--merge-methods", "merge,squash")).stdout).not.toContain("may have judged");
  });

  test("without blobs gives the same classes", async () => {
    const repo = mixed();
    expect(told(await json(repo.clone("--filter=blob:none --no-checkout")))).toEqual(told(await json(repo)));
  });

  test("without blobs leaves out the changes whose code owners it cannot read", async () => {
    const repo = new History();
    const judged = repo.land({ CODEOWNERS: "* @ada" });
    const unread = [repo.land({ "a.md": "a" }), repo.land({ "a.md": "b" })].reverse();
    const policy = policyFile("approvers: { codeowners: true }");
    expect(await json(repo.clone("--filter=blob:none --no-checkout"), "--policy", policy)).toMatchObject({
      changes: [{ commit: judged }],
      unread: unread.map((commit) => ({ commit, why: expect.stringContaining("lacks the contents of CODEOWNERS") })),
    });
  });

  test.each([
    ["--depth 1", "git fetch --unshallow"],
    ["--filter=tree:0", "--filter=blob:none"],
  ])("made with %s has nothing to read, and says what to do", async (flags, remedy) => {
    const { status, stdout, stderr } = await run(mixed().clone(flags));
    expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
    expect(stderr).toMatch(new RegExp(`^countersign: No change can be read, .*${remedy}`));
  });

  test("of one commit has no changes", async () => {
    const repo = new History();
    expect(await json(repo)).toMatchObject({ changes: [], root: repo.tip, suggestions: [] });
    expect((await run(repo)).stdout).toMatch(/^0 changes on HEAD.*was no pull request/s);
  });
});

test("no subject, path or name can act on the terminal, or get into a suggestion", async () => {
  const repo = new History();
  const edit = (text: string) => ({ '"a\\033[2J\\n/package.json"': text });
  const made = { message: "\u001b]0;title\u0007 \u202Eevil\rover", author: "\u001b[31m[bot] <a@example.com>" };
  for (const turn of ["1", "2", "3"]) repo.land(edit(turn), made);
  const [text, data] = [(await run(repo)).stdout, (await run(repo, "--json")).stdout];
  expect(text + data).not.toMatch(/[^\n -~]/);
  expect(text).toContain("3  HIGH  a\\u001b[2J\\u000a/package.json");
  expect(JSON.parse(data)).toMatchObject({ suggestions: [], changes: { 0: { subject: made.message } } });
});

test("bad input is refused by its cause", async () => {
  const repo = mixed();
  const refusal = async (where: { dir: string }, ...args: string[]) => {
    const { status, stdout, stderr } = await run(where, ...args);
    expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
    return stderr;
  };
  expect(await refusal({ dir: tempFolder() })).toContain("is not in a git repository");
  expect(await refusal(repo, "nowhere")).toContain('"nowhere" does not name one commit');
  expect(await refusal(repo, "--count", "0")).toContain("1 or more");
  expect(await refusal(repo, "--count", "100001")).toContain("--count is at most");
  expect(await refusal(repo, "--policy", "absent.yml")).toContain("absent.yml does not exist");
  expect(await refusal(repo, "--policy", policyFile("mode: loud"))).toMatch(/policy-invalid.*policy\.yml:1:1/s);
});
