import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { createHash } from "node:crypto";
import { DIRECTORY, type Tree } from "../core/action/tree.ts";
import { UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { type Seal, spawnGit } from "./spawn-git.ts";

/** Reads tree objects, one at a time, from a single `git cat-file`. Git does not check their hashes, so this does. */
export class TreeReader {
  readonly #git: ChildProcessWithoutNullStreams;
  readonly #output: AsyncIterator<Buffer>;

  constructor(cwd: string, seal?: Seal) {
    this.#git = spawnGit(cwd, ["cat-file", "--batch"], seal);
    this.#git.stderr.resume();
    // If git has died, `read` finds its output ended and reports that.
    this.#git.stdin.on("error", () => {});
    this.#output = this.#git.stdout[Symbol.asyncIterator]();
  }

  /** The tree of a tree or commit id. */
  async read(oid: Oid): Promise<Tree> {
    const { type, bytes } = await this.#object(oid);
    if (type === "tree") return parseTree(oid, bytes);
    const tree = type === "commit" && /^tree ([0-9a-f]{40})\n/.exec(bytes.toString("latin1", 0, 46))?.[1];
    const top = tree ? await this.#object(tree as Oid, oid) : null;
    if (top?.type !== "tree") throw missing(oid);
    return parseTree(oid, top.bytes);
  }

  close(): void {
    this.#git.stdin.end();
  }

  async #object(oid: Oid, wanted = oid): Promise<{ type: string; bytes: Buffer }> {
    this.#git.stdin.write(`${oid}\n`);
    let start: Buffer = Buffer.alloc(0);
    while (!start.includes("\n")) start = Buffer.concat([start, await this.#next(wanted)]);
    const bodyAt = start.indexOf("\n") + 1;
    const [, type, size] = start.toString("latin1", 0, bodyAt - 1).split(" ");
    if (type !== "tree" && type !== "commit") throw missing(wanted);

    const end = bodyAt + Number(size);
    const chunks = [start];
    for (let received = start.length; received <= end; ) {
      const chunk = await this.#next(wanted);
      chunks.push(chunk);
      received += chunk.length;
    }
    const bytes = Buffer.concat(chunks).subarray(bodyAt, end);
    if (createHash("sha1").update(`${type} ${size}\0`).update(bytes).digest("hex") !== oid) {
      throw new UserError(`What this clone holds as ${oid} does not have that hash. Clone the repository again.`);
    }
    return { type, bytes };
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
