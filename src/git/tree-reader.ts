import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Oid } from "../core/ids.ts";
import { DIRECTORY, type Tree } from "../core/tree.ts";
import { UserError } from "../core/user-error.ts";
import { spawnGit } from "./spawn-git.ts";

/** Reads tree objects, one at a time, from a single `git cat-file`. */
export class TreeReader {
  readonly #git: ChildProcessWithoutNullStreams;
  readonly #output: AsyncIterator<Buffer>;

  constructor(cwd: string) {
    this.#git = spawnGit(cwd, ["cat-file", "--batch"]);
    this.#git.stderr.resume();
    // If git has died, `read` finds its output ended and reports that.
    this.#git.stdin.on("error", () => {});
    this.#output = this.#git.stdout[Symbol.asyncIterator]();
  }

  /** The tree of a tree or commit id. */
  async read(oid: Oid): Promise<Tree> {
    this.#git.stdin.write(`${oid}^{tree}\n`);
    let start: Buffer = Buffer.alloc(0);
    while (!start.includes("\n")) start = Buffer.concat([start, await this.#next(oid)]);
    const bodyAt = start.indexOf("\n") + 1;
    const [, type, size] = start.toString("latin1", 0, bodyAt - 1).split(" ");
    if (type !== "tree") throw missing(oid);

    const end = bodyAt + Number(size);
    const chunks = [start];
    for (let received = start.length; received <= end; ) {
      const chunk = await this.#next(oid);
      chunks.push(chunk);
      received += chunk.length;
    }
    return parseTree(oid, Buffer.concat(chunks).subarray(bodyAt, end));
  }

  close(): void {
    this.#git.stdin.end();
  }

  async #next(oid: Oid): Promise<Buffer> {
    const { done, value } = await this.#output.next();
    if (done) throw missing(oid);
    return value;
  }
}

/** Unlike `decodeTree`, this is given bytes that anyone may have written. */
function parseTree(oid: Oid, bytes: Buffer): Tree {
  const tree: Tree = new Map();
  for (let at = 0; at < bytes.length; ) {
    const space = bytes.indexOf(0x20, at);
    const nul = bytes.indexOf(0, at);
    const name = bytes.toString("latin1", space + 1, nul);
    const whole = at < space && space < nul && nul + 21 <= bytes.length;
    // Two entries for one path would let the second hide behind the first.
    if (!whole || name === "" || name.includes("/") || tree.has(name)) {
      throw new UserError(`The tree of ${oid} is malformed, so it has no digest. Run \`git fsck\` to see how.`);
    }
    const mode = canonicalMode(Number.parseInt(bytes.toString("latin1", at, space), 8));
    tree.set(name, { mode, oid: bytes.toString("hex", nul + 1, nul + 21) as Oid });
    at = nul + 21;
  }
  return tree;
}

/** Old trees hold modes such as 100664, which git reads as one of these five. */
function canonicalMode(mode: number): string {
  switch (mode & 0o170000) {
    case 0o100000:
      return mode & 0o100 ? "100755" : "100644";
    case 0o120000:
      return "120000";
    case 0o040000:
      return DIRECTORY;
    default:
      return "160000";
  }
}

function missing(oid: Oid): UserError {
  return new UserError(
    `This clone lacks the tree of ${oid}, and this command never fetches. ` +
      "Use a full clone, or one made with --filter=blob:none.",
  );
}
