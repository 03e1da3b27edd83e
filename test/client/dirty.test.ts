import { chmodSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { listChanges } from "../../src/client/list-changes.ts";
import { publishable } from "../../src/client/publishable.ts";
import { describeDirt } from "../../src/client/work-tree/dirt.ts";
import { findLastPushed } from "../../src/client/work-tree/unpushed.ts";
import { matchCalls } from "../../src/core/call/match-calls.ts";
import { digest } from "../../src/core/digest.ts";
import type { Oid } from "../../src/core/ids.ts";
import { WireAction } from "../../src/core/ledger/wire-documents.ts";
import type { CallEntry } from "../../src/core/policy/calls.ts";
import { Clone } from "./clone.ts";
import { digestOf, read } from "./read-command.ts";

const FILES = { ".gitignore": "*.log\n", "run.sh": "#!/bin/sh\n", "src/a": "a", "src/b": "b", "src/c": "c" };
const hash = expect.stringMatching(/^[0-9a-f]{64}$/);

/** A clone whose first commit is the only one that GitHub has. */
function pushedOnce() {
  const clone = new Clone(FILES);
  const commit = clone.git("rev-parse HEAD");
  return { clone, commit, options: { isPushed: async (id: string) => id === commit } };
}

it("names each kind of difference, and each that changes afterwards", async () => {
  const clone = new Clone(FILES);
  expect(Object.keys((await read(clone, ["true"])).action).join()).not.toMatch(/dirty|unpushed|show/);
  for (const name of ["src/b", "src/c"]) rmSync(clone.path(name));
  clone.write({ "src/a": "1234", "src/c/inner": "", new: "", "x.log": "", ".gitignore": "new\n" });
  chmodSync(clone.path("run.sh"), 0o644);
  symlinkSync("src/a", clone.path("link"));
  const first = await read(clone, ["true"]);
  expect(first.action.dirty).toEqual({
    changed: [".gitignore", "run.sh", "src/a", "src/c"],
    deleted: ["src/b"],
    untracked: ["link", "new", "src/c/inner"],
    hash,
  });
  expect((await read(clone, ["true"], { key: () => "other" })).action.dirty?.hash).not.toBe(first.action.dirty?.hash);
  const edits: Record<string, () => void> = {
    "src/a": () => clone.write({ "src/a": "1235" }),
    "src/c/inner": () => chmodSync(clone.path("src/c/inner"), 0o755),
    link: () => {
      rmSync(clone.path("link"));
      symlinkSync("new", clone.path("link"));
    },
  };
  let before = first;
  for (const [name, edit] of Object.entries(edits)) {
    edit();
    const after = await before.again();
    expect(digest(after.action)).not.toBe(digest(before.action));
    expect(listChanges(before, after)).toBe(`Changed since it was proposed: "${name}".`);
    before = after;
  }
});

it("binds what is staged for a command that runs git, even if the disk has it undone", async () => {
  const clone = new Clone(FILES);
  const stage = (text: string) => {
    clone.write({ "src/a": text });
    clone.git("add src/a");
    clone.write({ "src/a": "a" });
  };
  stage("one");
  const first = await read(clone, ["sh", "-c", "git commit -m A && git push"]);
  expect(first.action.dirty).toEqual({ changed: ["src/a"], hash });
  stage("two");
  expect(listChanges(first, await first.again())).toBe('Changed since it was proposed: "src/a".');
  expect((await read(clone, ["true"])).action.dirty).toBeUndefined();
});

it("binds an edit in a submodule", async () => {
  const clone = new Clone({ a: "" });
  clone.git(["-c", "protocol.file.allow=always", "submodule", "add", "-q", new Clone(FILES).root, "vendor"]);
  clone.save();
  clone.write({ "vendor/src/a": "one" });
  const { action } = await read(clone, ["true"]);
  expect(action.dirty).toEqual({ changed: ["vendor/src/a"], hash });
  clone.write({ "vendor/src/a": "two" });
  expect(await digestOf(clone, ["true"])).not.toBe(digest(action));
});

it("leaves out an untracked file that is --unbound, and nothing of the commit", async () => {
  const clone = new Clone(FILES);
  clone.write({ "log.txt": "", "src/new": "", "run.sh": "" });
  const { action } = await read(clone, ["true"], { unbound: ["log.txt", "src", "run.sh", "."] });
  expect(action.dirty).toEqual({ changed: ["run.sh"], untracked: ["src/new"], hash });
});

it("lets no crowd of files push out a name elsewhere, and binds those that it does not name", () => {
  const crowd = Array.from({ length: 5000 }, (_, at) => [`a${at}`, `a/b/${at}`, `a/c/${at}/d`]).flat();
  const describeWith = (now: string) => {
    const untracked = [...crowd, "a/z/run.sh", "z/json.py"].sort();
    const dirt = new Map(
      untracked.map((path) => [path, { state: "untracked" as const, now: path === "a999" ? now : "" }]),
    );
    return describeDirt(new Map([...dirt, ["zz", { state: "changed", now: "" }]] as never), 2000, () => "key");
  };
  const { changed, untracked = [], more = 0, hash } = describeWith("one");
  expect(changed).toEqual(["zz"]);
  expect(untracked).toEqual(expect.arrayContaining(["a/z/run.sh", "z/json.py"]));
  expect(untracked).not.toContain("a999");
  expect(untracked.length + more).toBe(15_002);
  expect(describeWith("two").hash).not.toBe(hash);
});

it("gives the names only the room that a long command leaves", async () => {
  const clone = new Clone(FILES);
  clone.write(Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`${"n".repeat(100)}${at}`, ""])));
  const { action } = await read(clone, ["true", "x".repeat(13_000)]);
  expect(await publishable(action, {})).toContain('"more":');
});

describe("unpushed commits", () => {
  it("are found by asking GitHub, in few requests", async () => {
    const clone = new Clone(FILES);
    clone.git("fast-import", `${"commit refs/heads/long\ncommitter a <a@example.com> 0 +0000\ndata 0\n".repeat(300)}`);
    const line = clone.git("rev-list long").split("\n") as [Oid];
    for (const ahead of [0, 1, 2, 3, 77, 299]) {
      let asked = 0;
      const isPushed = async (id: Oid) => ++asked > 0 && line.indexOf(id) >= ahead;
      expect(await findLastPushed(clone.root, line[0], isPushed)).toBe(line.at(ahead));
      expect(asked).toBeLessThanOrEqual(1 + 2 * Math.ceil(Math.log2(ahead + 1)));
    }
    await expect(findLastPushed(clone.root, line[0], async () => false)).rejects.toThrow(
      "neither HEAD nor a commit before it",
    );
  });

  it("are bound with their branch, and their files are named even if the disk has them undone", async () => {
    const { clone, commit, options } = pushedOnce();
    clone.write({ "src/a": "edited" });
    clone.save();
    clone.write({ "src/a": "a" });
    const { action, again } = await read(clone, ["git", "push"], options);
    expect(action).toMatchObject({ commit, dirty: { committed: ["src/a"] }, unpushed: { commits: 1, branch: "main" } });
    expect(WireAction.parse(action)).toEqual(action);
    expect(JSON.stringify(action)).not.toContain(clone.git("rev-parse HEAD"));
    clone.git("branch -m other");
    expect(digest((await again()).action)).not.toBe(digest(action));
    clone.git("branch -m main");
    clone.git("commit -q --amend -m Reworded");
    expect(digest((await again()).action)).not.toBe(digest(action));
  });

  it("are found in a shallow clone with no remote refs", async () => {
    const { clone: origin, commit, options } = pushedOnce();
    const clone = origin.clone("--depth=1");
    for (const step of ["remote remove origin", "checkout -q --detach", "commit -q --allow-empty -m A"])
      clone.git(step);
    const { action } = await read(origin, ["true"], { ...options, cwd: realpathSync(clone.dir) });
    expect([action.commit, action.unpushed, action.dirty]).toEqual([commit, { commits: 1, hash }, undefined]);
  });

  it.each(["git push origin +side:main", "git push --all"])("of another branch are bound for %s", async (line) => {
    const { clone, options } = pushedOnce();
    clone.commit("side", "HEAD", "HEAD");
    const { action, again } = await read(clone, ["sh", "-c", line], options);
    expect(action.unpushed).toEqual({ commits: 0, branch: "main", refs: ["refs/heads/side"], hash });
    clone.commit("side", "HEAD", "side");
    expect(digest((await again()).action)).not.toBe(digest(action));
    expect((await read(clone, ["git", "push", "origin", "main"], options)).action.unpushed).toBeUndefined();
  });
});

it("an entry that asks for no approval does not vouch for a dirty program or script", async () => {
  const { clone, options } = pushedOnce();
  const env = { PATH: `${clone.path("bin")}:/usr/bin:/bin` };
  const matches = async (pattern: string, line: string) => {
    const { action } = await read(clone, ["sh", "-c", line], { ...options, env });
    return matchCalls([{ id: "free", commands: [pattern], approvals: 0 } as CallEntry], action).length > 0;
  };
  clone.write({ "src/a": "edited" });
  expect([await matches("./run.sh *", "./run.sh src/a"), await matches("ls src", "ls src")]).toEqual([true, true]);
  clone.write({ "run.sh": "#!/bin/sh\nedited", "bin/ls": "#!/bin/sh\n" });
  clone.save();
  expect(await matches("./run.sh *", "./run.sh ./run.sh")).toBe(false);
  expect(await matches("sh run.sh", "sh run.sh")).toBe(false);
  expect(await matches("ls *", "ls ls")).toBe(false);
});
