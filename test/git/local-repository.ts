import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { devNull } from "node:os";
import { tempFolder } from "../cli/temp-folder.ts";

const ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};

export class LocalRepository {
  readonly dir = tempFolder();

  /** `main`, and one branch for each pull request vector. */
  static withVectors(): LocalRepository {
    const repository = new LocalRepository();
    repository.git("init -q -b main");
    repository.git("fast-import", readFileSync(new URL("../fixtures/digest-vectors.fast-import", import.meta.url)));
    return repository;
  }

  clone(flags: string): LocalRepository {
    this.git("config uploadpack.allowFilter true");
    const clone = new LocalRepository();
    clone.git([...`clone -q ${flags}`.split(" "), `file://${this.dir}`, "."]);
    return clone;
  }

  git(args: string | string[], input?: string | Buffer): string {
    const argv = typeof args === "string" ? args.split(" ") : args;
    return execFileSync("git", argv, { cwd: this.dir, env: ENV, input, stdio: "pipe" }).toString().trim();
  }

  /** Points `branch` at a new commit with the tree of `tree`. */
  commit(branch: string, tree: string, ...parents: string[]): string {
    const oid = this.git(["commit-tree", `${tree}^{tree}`, ...parents.flatMap((p) => ["-p", p]), "-m", branch]);
    this.git(`update-ref refs/heads/${branch} ${oid}`);
    return oid;
  }

  /** Writes a tree exactly as given, even one that git would not write. */
  tree(entries: [mode: string, name: string, oid: string][]): string {
    const bytes = entries.flatMap(([mode, name, oid]) => [Buffer.from(`${mode} ${name}\0`), Buffer.from(oid, "hex")]);
    return this.git("hash-object -w -t tree --literally --stdin", Buffer.concat(bytes));
  }
}
