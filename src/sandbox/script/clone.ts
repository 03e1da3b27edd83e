import { mkdir } from "node:fs/promises";
import { Oid } from "../../core/ids.ts";
import { type Commit, type Entry, fastImportCommit } from "./fast-import-commit.ts";
import { runGit } from "./run-git.ts";

/** A bare clone of a sandbox repository. Scripted users share one, and each pushes from it with their own token. */
export class Clone {
  protected readonly tips = new Map<string, Oid>();
  private lastCommitTime = 0;

  protected constructor(
    private readonly path: string,
    private readonly remote: string,
    private readonly now: () => number = Date.now,
  ) {}

  static async create(dir: string, remote: string): Promise<Clone> {
    await mkdir(dir, { recursive: true });
    await runGit(dir, ["init", "--quiet", "--bare", "--template="]);
    const clone = new Clone(dir, remote);
    await clone.fetch();
    return clone;
  }

  get dir(): string {
    return this.path;
  }

  /** Where the branch was at the last fetch or push. */
  tip(branch: string): Oid {
    const tip = this.tips.get(branch);
    if (!tip) throw new Error(`${this.remote} has no branch ${branch}.`);
    return tip;
  }

  async fetch(): Promise<void> {
    const options = ["--quiet", "--no-tags", "--no-auto-gc", "--update-shallow"];
    await this.gitAs("outsider", "fetch", ...options, this.remote, "+refs/heads/*:refs/heads/*");
    for (const line of await this.lines("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads")) {
      this.tips.set(line.slice(41), Oid.parse(line.slice(0, 40)));
    }
  }

  async push(token: string, name: string, commit: Oid, kind: "heads" | "tags" = "heads"): Promise<void> {
    await this.gitAs(token, "push", "--quiet", this.remote, `+${commit}:refs/${kind}/${name}`);
    if (kind === "heads") this.tips.set(name, commit);
  }

  /** Copies in the history of another local repository's HEAD. No file is linked, so git never touches the original. */
  async copyHistory(gitDir: string): Promise<void> {
    await runGit(this.dir, ["fetch", "--quiet", "--no-tags", "--no-auto-gc", gitDir, "+HEAD:refs/script/copied"]);
  }

  /** Writes `first`, then each of `onTop` as the child of the one before, and returns the last. */
  async commit(first: Commit, onTop: readonly Omit<Commit, "parents">[] = []): Promise<Oid> {
    const commits = [first, ...onTop.map((commit) => ({ ...commit, parents: [] }))];
    const input = Buffer.concat(commits.map((commit) => fastImportCommit(commit, this.nextCommitTime())));
    const ids = await runGit(this.dir, ["fast-import", "--quiet", "--force"], input);
    return Oid.parse(ids.toString().trim().split("\n").at(-1));
  }

  /** The edits that `head` made since it left `base`, ready to be committed somewhere else. */
  async edits(base: Oid, head: Oid): Promise<[Buffer, Entry | null][]> {
    const raw = await runGit(this.dir, ["diff", "--raw", "-z", "--no-abbrev", "--no-renames", `${base}...${head}`]);
    const records = raw.toString("latin1").matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]+)\0/g);
    const edits = Array.from(records, ([, mode = "", oid, status, path = ""]): [Buffer, Entry | null] => [
      Buffer.from(path, "latin1"),
      status === "D" ? null : { mode, oid: Oid.parse(oid) },
    ]);
    // Deletions go first, or deleting a file would take away the folder that replaces it.
    return edits.sort(([, a], [, b]) => Number(a !== null) - Number(b !== null));
  }

  /** The commit's whole tree, as the content of a folder. */
  async folder(commit: Oid): Promise<Entry> {
    const [tree] = await this.lines("rev-parse", `${commit}^{tree}`);
    return { mode: "040000", oid: Oid.parse(tree) };
  }

  async mergeBases(a: Oid, b: Oid): Promise<Oid[]> {
    // Unlike merge-base, rev-parse does not fail on unrelated histories.
    const revisions = await this.lines("rev-parse", `${a}...${b}`);
    return revisions.filter((line) => line.startsWith("^")).map((line) => Oid.parse(line.slice(1)));
  }

  blob(oid: Oid): Promise<Buffer> {
    return runGit(this.dir, ["cat-file", "blob", oid]);
  }

  /** No two commits share a second, so that making the same edit twice gives two commits. */
  protected nextCommitTime(): number {
    this.lastCommitTime = Math.max(this.lastCommitTime + 1, Math.floor(this.now() / 1000));
    return this.lastCommitTime;
  }

  private async lines(...args: string[]): Promise<string[]> {
    return (await runGit(this.dir, args)).toString().split("\n").filter(Boolean);
  }

  private gitAs(token: string, ...args: string[]): Promise<Buffer> {
    return runGit(this.dir, ["-c", `http.extraHeader=Authorization: token ${token}`, ...args]);
  }
}
