import { realpathSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { publishable } from "../../src/client/publishable.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { Clone, writeFiles } from "./clone.ts";
import { digestOf, read } from "./read-command.ts";

const FILES = { ".gitignore": "*.out\nout\n*.rb\n", "src/deep/a.txt": "a" };

describe("the digest changes with", () => {
  it.each([
    ["cd src && cd deep && cat ../../p.out", "p.out"],
    ["cd -P -- src; cat ../p.out", "p.out"],
    ["make -Csrc -f ../p.out", "p.out"],
    // biome-ignore lint/suspicious/noTemplateCurlyInString: a shell's default value
    ["cat ${PLAN:-p.out}", "p.out"],
    ["cat my\\ plans/*.out", "my plans/p.out"],
    ["cat p{1..3}.out", "p2.out"],
    ["load p.out?mode=ro", "p.out"],
    ["load p.out#main", "p.out"],
    ["load jar:file:p.out!/a", "p.out"],
    ["load +p.out", "p.out"],
    ["python -m out.job", "out/job.py"],
    ["java out.Job", "out/Job.class"],
    ["ruby -r./hook", "hook.rb"],
    ["go run ./out/...", "out/main.go"],
    ["cat *", "p.out"],
    ["cat *.*", "p.out"],
    ['docker build "."', "p.out"],
    ["cp -r $(ls) .", "p.out"],
    ["ssh host sh -c 'cat *'", "p.out"],
  ])("what `%s` names", async (script, file) => {
    const clone = new Clone(FILES);
    clone.write({ [file]: "one" });
    const before = await digestOf(clone, ["sh", "-ce", script]);
    clone.write({ [file]: "two" });
    expect(await digestOf(clone, ["sh", "-ce", script])).not.toBe(before);
  });

  it.each(["cd .. && cat p.out", "(cd deep; ls); cd ..; cat p.out", "cd deep; cd ../..; cat p.out"])(
    "what `%s` names above its folder",
    async (script) => {
      const clone = new Clone(FILES);
      const now = () => digestOf(clone, ["sh", "-c", script], { cwd: clone.path("src") });
      clone.write({ "p.out": "one" });
      const before = await now();
      clone.write({ "p.out": "two" });
      expect(await now()).not.toBe(before);
    },
  );

  it.each(["#!out/python", "#!/usr/bin/env ./out/python", "#!/usr/bin/env -S out/python -u"])(
    "the interpreter of %s",
    async (line) => {
      const clone = new Clone({ ...FILES, "run.py": `${line}\n` });
      clone.write({ "out/python": "#!/bin/sh\n" });
      const before = await digestOf(clone, ["./run.py"]);
      clone.write({ "out/python": "#!/bin/sh\nedited" });
      expect(await digestOf(clone, ["./run.py"])).not.toBe(before);
    },
  );

  it.each(["GIT_EDITOR", "GIT_PAGER", "GIT_DIR", "CC", "RUSTC", "CARGO_TARGET_X86_64_RUNNER", "JAVA_HOME", "PSQLRC"])(
    "%s, which chooses code",
    async (name) => {
      const clone = new Clone(FILES);
      expect(await digestOf(clone, ["true"], { env: { [name]: "other" } })).not.toBe(await digestOf(clone, ["true"]));
    },
  );
});

describe("a command that runs git", () => {
  const PUSH = ["sh", "-c", "git push origin main"];

  it("binds the clone's hooks and settings, and the programs that those name", async () => {
    const clone = new Clone(FILES);
    const edits = [
      () => clone.git("remote add origin https://git.test/acme/app"),
      () => clone.git("remote set-url origin https://git.test/other/app"),
      () => clone.write({ ".git/hooks/pre-push": "#!/bin/sh\n" }),
      () => clone.write({ ".git/hooks/pre-push": "#!/bin/sh\nedited" }),
      () => clone.git("config core.fsmonitor .git/monitor"),
      () => clone.write({ ".git/monitor": "#!/bin/sh\n" }),
      () => clone.git("config branch.main.pushRemote elsewhere"),
      () => {
        clone.git("config include.path more");
        clone.write({ ".git/more": "[core]\nsshCommand = other\n" });
      },
    ];
    const digests = [await digestOf(clone, PUSH)];
    for (const edit of edits) {
      edit();
      digests.push(await digestOf(clone, PUSH));
    }
    expect(new Set(digests).size).toBe(digests.length);
  });

  it("needs no key in a plain clone, and keeps its digest when a token or a branch is new", async () => {
    const clone = new Clone(FILES);
    const now = () => digestOf(clone, PUSH, { key: () => expect.unreachable() });
    clone.git("remote add origin https://me:one@git.test/acme/app");
    const before = await now();
    clone.git("remote set-url origin https://me:two@git.test/acme/app");
    clone.git("config http.https://git.test/.extraheader two");
    clone.git("config branch.work.remote origin");
    clone.git("config branch.work.merge refs/heads/work");
    expect(await now()).toBe(before);
  });
});

describe("nobody is asked twice", () => {
  it.each([
    [["psql", "-c", "SELECT count(*), * FROM users"], {}],
    [["sh", "-c", "psql -c 'SELECT * FROM users'"], {}],
    [["mysql", "-e", "GRANT ALL ON *.* TO me /* for now */"], {}],
    [["grep", "-c", ".*", "src/deep/a.txt"], {}],
    [["echo", 'Release (second try). It is called "one".'], {}],
    [["sh", "-c", "cd src && cd deep && ls && cd ../.. && ls"], {}],
    [["true"], { PATH: "/usr/bin:/bin:" }],
    [["true"], { JAVA_HOME: "out" }],
  ])("for %j with %j because a log has grown", async (argv, env) => {
    const clone = new Clone(FILES);
    const before = await digestOf(clone, argv, { env });
    clone.write({ "log.out": "more", "out/log": "more", ".git/FETCH_HEAD": "" });
    expect(await digestOf(clone, argv, { env })).toBe(before);
  });

  it("unless a program appears in the current folder, and that is on PATH", async () => {
    const [clone, env] = [new Clone(FILES), { PATH: "/usr/bin:/bin:" }];
    const before = await digestOf(clone, ["true"], { env });
    clone.write({ "helper.out": "#!/bin/sh\n" });
    expect(await digestOf(clone, ["true"], { env })).not.toBe(before);
  });

  it.each([
    ["yarn--1767225600000-0.123", "yarn--1767225609999-0.9"],
    ["xfs-0a1b2c3d", "xfs-ffee0011"],
    ["codex-arg0Ab3dEf", "codex-arg09zYx8w"],
    ["_temp/0b9d6c1e-5a43-4f0e-9d55-0123456789ab", "_temp/7f000000-1111-4222-8333-ba9876543210"],
  ])("because PATH has a new folder like %s at each call, with the same programs", async (first, second) => {
    const [clone, temp] = [new Clone(FILES), realpathSync(tempFolder())];
    const under = (name: string, helper: string) => {
      writeFiles(join(temp, name), { tool: "#!/bin/sh\n", helper });
      return digestOf(clone, ["tool"], { env: { PATH: `${join(temp, name)}:/usr/bin:/bin` } });
    };
    const before = await under(first, "#!/bin/sh\n");
    expect(await under(second, "#!/bin/sh\n")).toBe(before);
    expect(await under(second, "#!/bin/sh\nedited")).not.toBe(before);
  });
});

it("leaves out git's hooks if the way out that the refusal names is taken", async () => {
  const clone = new Clone(FILES);
  clone.write({ ".git/hooks/pre-push": "" });
  truncateSync(clone.path(".git/hooks/pre-push"), 17 * 2 ** 30);
  await expect(read(clone, ["git", "push"])).rejects.toThrow(`--unbound "git's hooks"`);
  expect((await read(clone, ["git", "push"], { unbound: ["git's hooks"] })).action.unbound).toEqual(["git's hooks"]);
});

it.each([
  ["in base64", btoa('made up/"value"\n')],
  ["in an address", encodeURIComponent('made up/"value"')],
  ["in JSON", JSON.stringify({ a: 'made up/"value"' })],
])("refuses the value of a secret variable %s", async (_, text) => {
  const env = { DB_PASSWORD: 'made up/"value"' };
  await expect(read(new Clone(FILES), ["true", text], { env })).rejects.toThrow("the value of DB_PASSWORD");
});

it("proposes from a sparse checkout that leaves out a thousand folders, and binds which", async () => {
  const names = Array.from({ length: 1000 }, (_, at) => `packages/a-service-${1000 + at}`);
  const clone = new Clone(Object.fromEntries(names.map((name) => [`${name}/a`, ""])));
  clone.git("config core.sparseCheckout true");
  for (const name of names.slice(0, -1)) rmSync(clone.path(name), { recursive: true });
  const { action } = await read(clone, ["true"]);
  expect(await publishable(action, {})).toContain("979 more");
  clone.write({ [`${names[500]}/a`]: "" });
  rmSync(clone.path(names[999] as string), { recursive: true });
  expect((await read(clone, ["true"])).action.absent).not.toEqual(action.absent);
});
