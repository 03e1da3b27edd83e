import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, openSync, readFileSync, realpathSync, rmSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { CommandRequest } from "../../src/client/command/read-command.ts";
import { digest } from "../../src/core/digest.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { Clone, writeFiles } from "./clone.ts";
import { digestOf, read } from "./read-command.ts";

const FILES = {
  ".gitignore": "*.out\nout\nbin\n",
  "src/a.txt": "a",
  "src/b.txt": "b",
  "run.sh": "#!/usr/bin/env tool\n",
};
const sha256 = (bytes: string | Buffer) => createHash("sha256").update(bytes).digest("hex");

it("covers a file or folder in each usual spelling", async () => {
  const clone = new Clone(FILES);
  const env = { HOME: clone.root, WHERE: "out" };
  const spellings = [
    ...["p.out", "./p.out", "src/../p.out", clone.path("p.out"), "~/p.out", "--in=p.out", "--in=~/p.out", "-fp.out"],
    ...[
      "-xvfp.out",
      "@p.out",
      "key=p.out",
      "--set=key=p.out",
      "f=@p.out;type=text",
      "--in:p.out",
      "a,p.out",
      "a:p.out",
    ],
    ...["file://p.out", "fileb://p.out", `file://${clone.path("a%20b.out")}`, "sqlite:///p.out", "--in=a b.out"],
    ...['{"file":"p.out"}', "cat<p.out", "a && cat 'a b.out'", "cat a\\ b.out", "x $(cat p.out)", 'cat "$HOME"/p.out'],
    ...[
      "cat $PWD/p.out",
      "cat $WHERE/deep/f.js",
      "cat *.out",
      "out/**/*.js",
      "{p,q}.out",
      "out",
      "out/",
      ".",
      "out/deep/f",
    ],
    ...["./out:/app:ro", "type=bind,src=out,dst=/app", "cd src && cat ../p.out"],
  ];
  const digests = async (text: string) => {
    clone.write({ "p.out": text, "a b.out": text, "out/deep/f.js": text });
    const found: string[] = [];
    for (const spelling of spellings) found.push(await digestOf(clone, ["true", spelling], { env }));
    return found;
  };
  const [before, after] = [await digests("one"), await digests("two")];
  expect(spellings.filter((_, at) => before[at] === after[at])).toEqual([]);
});

it("keeps the digest in another clone, and when something that is not named changes", async () => {
  const clone = new Clone(FILES);
  const [argv, idle] = [["sh", "-c", ". ./run.sh src >/dev/null; curl https://out/"], tempFolder()];
  const before = await digestOf(clone, argv);
  clone.write({ "other.out": "", "out/x": "" });
  expect(await digestOf(clone, argv, { env: { TERM: "dumb", PATH: `${idle}:/nowhere:/usr/bin:/bin` } })).toBe(before);
  expect(await digestOf(clone, argv, { cwd: realpathSync(clone.clone("--no-tags").dir) })).toBe(before);
});

it("covers where a link leads, and survives a loop", async () => {
  const [clone, outside] = [new Clone(FILES), tempFolder()];
  clone.write({ "out/x": "" });
  symlinkSync(".", clone.path("out/loop"));
  symlinkSync(outside, clone.path("out/away"));
  const before = await digestOf(clone, ["true", "out"]);
  writeFiles(outside, { new: "" });
  expect(await digestOf(clone, ["true", "out"])).not.toBe(before);
});

describe("the program", () => {
  it("is shown where PATH finds it, with the hash that its maker would publish", async () => {
    const { action, launch } = await read(new Clone(FILES), ["true"], { key: () => expect.unreachable() });
    const real = realpathSync(launch.file ?? "");
    expect(action).toMatchObject({ programs: { true: real }, files: { [real]: sha256(readFileSync(real)) } });
  });

  it.each([[["tool"]], [["env", "tool"]], [["sh", "-c", "true && tool x"]], [["./run.sh"]]])(
    "is covered in %j",
    async (argv) => {
      const [clone, bin] = [new Clone(FILES), tempFolder()];
      const env = { PATH: `${bin}:/usr/bin:/bin` };
      writeFiles(bin, { tool: "#!/bin/sh\n" });
      const before = await digestOf(clone, argv, { env });
      writeFiles(bin, { unrelated: "#!/bin/sh\n" });
      expect(await digestOf(clone, argv, { env })).toBe(before);
      writeFiles(bin, { tool: "#!/bin/sh\nedited" });
      expect(await digestOf(clone, argv, { env })).not.toBe(before);
    },
  );

  it("that only a script starts cannot be shadowed, or edited in the work tree", async () => {
    const [clone, bin] = [new Clone(FILES), tempFolder()];
    const now = () => digestOf(clone, ["sh", "run.sh"], { env: { PATH: `${bin}:bin:/usr/bin:/bin` } });
    clone.write({ "bin/helper": "#!/bin/sh\n" });
    writeFiles(bin, { unrelated: "#!/bin/sh\n" });
    const digests = [await now()];
    writeFiles(bin, { cat: "#!/bin/sh\n" });
    digests.push(await now());
    clone.write({ "bin/helper": "#!/bin/sh\nedited" });
    expect(new Set([...digests, await now()]).size).toBe(3);
  });
});

it.each([
  ["LD_PRELOAD", "a.so:out/hook.js"],
  ["NODE_OPTIONS", "--require ./out/hook"],
  ["BASH_ENV", "out/hook.js"],
  ["PYTHONPATH", "src:out"],
  ["JAVA_TOOL_OPTIONS", "-javaagent:out/hook.js=on"],
  ["PERL5OPT", "-Iout"],
])("%s is shown unasked, with what it names, and cannot be hidden", async (name, value) => {
  const [clone, env] = [new Clone(FILES), { [name]: value }];
  clone.write({ "out/hook.js": "one" });
  const { action } = await read(clone, ["true"], { env });
  expect(action.env).toEqual(env);
  clone.write({ "out/hook.js": "two" });
  expect(await digestOf(clone, ["true"], { env })).not.toBe(digest(action));
  await expect(read(clone, ["true"], { env, hidden: [name] })).rejects.toThrow("loads code");
});

it("keeps the digest from one parallel make to the next, and opens no folder of CDPATH", async () => {
  const clone = new Clone(FILES);
  const env = (pipe: string) => ({ MAKEFLAGS: ` -j2 --jobserver-auth=${pipe}`, CDPATH: clone.root });
  const before = await digestOf(clone, ["true"], { env: env("3,4") });
  clone.write({ "new.out": "" });
  expect(await digestOf(clone, ["true"], { env: env("fifo:/tmp/GMfifo1") })).toBe(before);
});

it("covers a file on standard input, and leaves it unread", async () => {
  const clone = new Clone(FILES);
  clone.write({ "in.out": "one" });
  const input = openSync(clone.path("in.out"), "r");
  const before = await digestOf(clone, ["true"], { input });
  clone.write({ "in.out": "two" });
  expect(await digestOf(clone, ["true"], { input })).not.toBe(before);
  expect(readFileSync(input, "utf8")).toBe("two");
  closeSync(input);
});

describe("nothing can be guessed", () => {
  it("from the hash of a file that the commit does not hold", async () => {
    const clone = new Clone(FILES);
    clone.write({ "pw.out": "1234", "src/b.txt": "1234" });
    const argv = ["true", "--password-file", "pw.out", "src/a.txt", "src/b.txt", "src"];
    const [{ action }, other] = [await read(clone, argv), await read(clone, argv, { key: () => "other" })];
    expect(action.files["src/a.txt"]).toBe(sha256("a"));
    expect(Object.keys(action.keyedFiles ?? {})).toEqual(["pw.out", "src/b.txt", "src"]);
    for (const hash of [sha256("1234"), ...Object.values(action.keyedFiles ?? {})]) {
      expect(JSON.stringify(other.action)).not.toContain(hash);
    }
  });

  it("from a secret that is also a folder's name, or another secret's value", async () => {
    const options = { env: { A: "src", B: "src", COUNTERSIGN_KEY: "key" }, hidden: ["A", "B"] };
    const { action, launch } = await read(new Clone(FILES), ["true", "{{secret:A}}", "$B"], options);
    expect(action.keyedFiles).toBeUndefined();
    expect(action.secrets?.A).not.toBe(action.secrets?.B);
    expect(launch.argv).toEqual(["true", "src", "$B"]);
    expect(Object.keys(launch.env)).toEqual(["PATH", "A", "B"]);
  });

  it.each<[string[], Partial<CommandRequest>, string]>([
    [["true", "a-value"], { env: { A: "a-value" }, hidden: ["A"] }, "argument 1: it holds the value of A"],
    [["true"], { env: { A: "x" }, hidden: ["A"], shown: ["A"] }, "Leave out --env"],
    [["true", "{{secret:A}}"], { env: { A: "x" } }, "needs --secret A"],
    [["{{secret:A}}"], { env: { A: "x" }, hidden: ["A"] }, "program cannot be hidden"],
    [["true"], { hidden: ["PATH"] }, "loads code"],
    [["true"], { env: { JAVA_OPTS: "-Ddb.password=x1" } }, "Unset it"],
  ])("from %j with %j, which is refused", async (argv, options, cause) => {
    await expect(read(new Clone(FILES), argv, options)).rejects.toThrow(cause);
  });
});

it("--bind covers a path that the command does not name", async () => {
  const clone = new Clone(FILES);
  clone.write({ "src/a.txt": "decrypted" });
  const { action } = await read(clone, ["true"], { bind: ["src"] });
  expect(Object.keys(action.keyedFiles ?? {})).toEqual(["src"]);
  rmSync(clone.path("src/b.txt"));
  expect(await digestOf(clone, ["true"], { bind: ["src"] })).not.toBe(digest(action));
  await expect(read(clone, ["true"], { bind: ["gone"] })).rejects.toThrow("no such file");
});

it("refuses what cannot be hashed, until --unbound tells the approver", async () => {
  const clone = new Clone(FILES);
  clone.write({ "out/disk": "", "out/small": "" });
  truncateSync(clone.path("out/disk"), 17 * 2 ** 30);
  execFileSync("mkfifo", [clone.path("pipe.out")]);
  await expect(read(clone, ["true", "out"])).rejects.toThrow(/larger than 16 GiB.*--unbound "out"/);
  await expect(read(clone, ["true", "pipe.out"])).rejects.toThrow("it is a pipe");
  const { action } = await read(clone, ["true", "out", "pipe.out", "host:/tmp", "/*"], {
    unbound: ["out/disk", "pipe.out"],
  });
  expect(action.unbound).toEqual(["/tmp", "out/disk", "pipe.out"]);
  expect(Object.keys(action.keyedFiles ?? {})).toEqual(["out"]);
});

it("covers the program even if --unbound names it", async () => {
  const [clone, bin] = [new Clone(FILES), tempFolder()];
  writeFiles(bin, { tool: "#!/bin/sh\n" });
  const tool = join(bin, "tool");
  expect((await read(clone, [tool], { unbound: [tool] })).action.keyedFiles).toHaveProperty([tool]);
});
