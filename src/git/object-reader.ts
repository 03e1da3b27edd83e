import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { createInterface } from "node:readline";
import { LRUCache } from "lru-cache";
import type { CommitNode } from "../changes/object-source.ts";
import { decodeTree, objectId, type Tree } from "../core/action/tree.ts";
import { TooLarge, UserError, unless } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import type { Named } from "../core/policy/marks.ts";
import { Lacking } from "./clone.ts";
import { type Seal, spawnGit } from "./run-git.ts";

type ObjectType = Parameters<typeof objectId>[0];

const RECENT_BYTES = 16 * 1024 * 1024;

export interface CommitText extends CommitNode {
  /** Its author, and then its committer. */
  signatures: Named[];
  message: string;
}

/** Reads a clone's objects from a single `git cat-file`. Git does not check their hashes, so this does. */
export class ObjectReader {
  #batch: Batch | null = null;
  /** Answers come in the order of the questions, so each read waits for the one before. */
  #last: Promise<unknown> = Promise.resolve();
  /** Commits and trees that were read lately, and found sound. Neighbouring commits share most of theirs. */
  readonly #recent = new LRUCache<string, Buffer>({
    maxSize: RECENT_BYTES,
    sizeCalculation: ({ length }) => length + 200,
  });

  /** For each type of which an object was lacking, all that the clone has. They are listed at the next such read. */
  readonly #held = new Map<ObjectType, Set<string> | null>();

  constructor(
    private readonly cwd: string,
    private readonly seal?: Seal,
  ) {}

  async commits(ids: Oid[]): Promise<CommitNode[]> {
    return (await this.#recall("commit", ids)).map((bytes, index) => parseCommit(ids[index] as Oid, bytes));
  }

  async commit(id: Oid): Promise<CommitNode> {
    return (await this.commits([id]))[0] as CommitNode;
  }

  /** What each of these commits says of who made it, and why. */
  async commitTexts(ids: Oid[]): Promise<CommitText[]> {
    return (await this.#recall("commit", ids)).map((bytes, index) => parseText(ids[index] as Oid, bytes));
  }

  async trees(ids: Oid[]): Promise<Map<Oid, Buffer>> {
    const found = await this.#recall("tree", ids);
    return new Map(ids.map((id, index) => [id, found[index] as Buffer]));
  }

  async tree(id: Oid): Promise<Tree> {
    return decodeTree((await this.trees([id])).get(id) as Buffer);
  }

  /** Null if it has more than `maxBytes`. */
  async blob(id: Oid, maxBytes: number): Promise<Buffer | null> {
    return (await unless(["too-large"], this.#read("blob", [id], maxBytes)))?.[0] ?? null;
  }

  /** Reads that are still waiting end first, since each could start git again. */
  async close(): Promise<void> {
    await this.#last;
    this.#stop();
  }

  #stop(): void {
    this.#batch?.close();
    this.#batch = null;
  }

  async #recall(type: "commit" | "tree", ids: Oid[]): Promise<Buffer[]> {
    const found = new Map(ids.map((id) => [id, this.#recent.get(type + id)]));
    const missing = [...found.keys()].filter((id) => !found.get(id));
    for (const [index, bytes] of (missing.length > 0 ? await this.#read(type, missing) : []).entries()) {
      const id = missing[index] as Oid;
      found.set(id, type === "tree" ? wellFormed(id, bytes) : bytes);
      this.#recent.set(type + id, bytes);
    }
    return ids.map((id) => found.get(id) as Buffer);
  }

  #read(type: ObjectType, ids: Oid[], maxBytes = Number.POSITIVE_INFINITY): Promise<Buffer[]> {
    const reading = this.#last.then(async () => {
      await this.#requireHeld(type, ids);
      this.#batch ??= new Batch(spawnGit(this.cwd, ["cat-file", "--batch"], this.seal));
      return this.#batch.read(type, ids, maxBytes).catch((error) => {
        // A failure leaves answers unread, or git dead, so the next read starts another.
        this.#stop();
        if (error instanceof Lacking && !this.#held.has(type)) this.#held.set(type, null);
        throw error;
      });
    });
    this.#last = reading.catch(() => {});
    return reading;
  }

  /** Git reads all of a partial clone each time that it is asked for something which that lacks. */
  async #requireHeld(type: ObjectType, ids: Oid[]): Promise<void> {
    if (!this.#held.has(type)) return;
    const held = this.#held.get(type) ?? (await this.#listAll(type));
    this.#held.set(type, held);
    const absent = ids.find((id) => !held.has(id));
    if (absent) throw lacking(type, absent);
  }

  async #listAll(type: ObjectType): Promise<Set<string>> {
    const git = spawnGit(this.cwd, ["cat-file", "--batch-check", "--batch-all-objects", "--unordered"], this.seal);
    git.stderr.resume();
    const all = new Set<string>();
    for await (const line of createInterface(git.stdout)) if (line.startsWith(type, 41)) all.add(line.slice(0, 40));
    return all;
  }
}

class Batch {
  readonly #output: AsyncIterator<Buffer>;
  #unread: Buffer = Buffer.alloc(0);

  constructor(private readonly git: ChildProcessWithoutNullStreams) {
    git.stderr.resume();
    // If git has died, `read` finds its output ended and reports that.
    git.stdin.on("error", () => {});
    this.#output = git.stdout[Symbol.asyncIterator]();
  }

  async read(type: ObjectType, ids: Oid[], maxBytes: number): Promise<Buffer[]> {
    this.git.stdin.write(ids.map((id) => `${id}\n`).join(""));
    const objects: Buffer[] = [];
    for (const id of ids) {
      const [, found, size] = (await this.#line()).split(" ");
      if (found === type && Number(size) > maxBytes) throw new TooLarge(maxBytes, "bytes in a file");
      if (found !== type || !(await this.#fill(Number(size) + 1))) throw lacking(type, id);
      const bytes = this.#take(Number(size));
      if (objectId(type, bytes) !== id) {
        throw new UserError(`What this clone holds as ${id} does not have that hash. Clone the repository again.`);
      }
      objects.push(bytes);
    }
    return objects;
  }

  close(): void {
    this.git.stdin.end();
    this.git.stdout.destroy();
  }

  /** Empty if the output has ended. */
  async #line(): Promise<string> {
    while (!this.#unread.includes(0x0a)) if (!(await this.#fill(this.#unread.length + 1))) return "";
    return this.#take(this.#unread.indexOf(0x0a)).toString();
  }

  /** So many bytes, less the line feed that follows them. */
  #take(length: number): Buffer {
    const bytes = this.#unread.subarray(0, length);
    this.#unread = this.#unread.subarray(length + 1);
    return bytes;
  }

  /** False if the output ends before so many bytes are unread. */
  async #fill(length: number): Promise<boolean> {
    const chunks = [this.#unread];
    for (let received = this.#unread.length; received < length; ) {
      const { done, value } = await this.#output.next();
      if (done) return false;
      chunks.push(value);
      received += value.length;
    }
    if (chunks.length > 1) this.#unread = Buffer.concat(chunks);
    return true;
  }
}

function parseCommit(id: Oid, bytes: Buffer): CommitNode {
  const [start = ""] = /^tree [0-9a-f]{40}\n(?:parent [0-9a-f]{40}\n)*/.exec(bytes.toString("latin1")) ?? [];
  const [tree, ...parents] = (start.match(/[0-9a-f]{40}/g) ?? []) as Oid[];
  if (!tree) throw malformed("commit", id);
  return { id, tree, parents };
}

function parseText(id: Oid, bytes: Buffer): CommitText {
  const text = bytes.toString();
  const end = text.includes("\n\n") ? text.indexOf("\n\n") : text.length;
  const signatures = ["author", "committer"].map((role) => {
    const [, name = "", email = ""] = new RegExp(`\\n${role} ([^<\\n]*)<([^>\\n]*)`).exec(text.slice(0, end)) ?? [];
    return { name: name.trim(), email };
  });
  return { ...parseCommit(id, bytes), signatures, message: text.slice(end + 2) };
}

/** Anyone may have written these bytes, and `decodeTree` trusts them. */
function wellFormed(id: Oid, bytes: Buffer): Buffer {
  const text = bytes.toString("latin1");
  const names = new Set<string>();
  for (let at = 0; at < text.length; ) {
    const [space, nul] = [text.indexOf(" ", at), text.indexOf("\0", at)];
    const name = text.slice(space + 1, nul);
    const whole = at < space && space < nul && nul + 21 <= text.length;
    // Two entries for one path would let the second hide behind the first.
    if (!whole || name === "" || name.includes("/") || names.has(name)) throw malformed("tree", id);
    names.add(name);
    at = nul + 21;
  }
  return bytes;
}

function malformed(type: ObjectType, id: Oid): UserError {
  return new UserError(`The ${type} ${id} is malformed, so it has no digest. Run \`git fsck\` to see how.`);
}

function lacking(type: ObjectType, id: Oid): Lacking {
  const clone = type === "tree" ? "a full clone, or one made with --filter=blob:none" : "a full clone";
  return new Lacking(`This clone lacks the ${type} ${id}, and this command never fetches. Use ${clone}.`);
}
