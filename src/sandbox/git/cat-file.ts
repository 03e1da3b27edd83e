import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { spawnGit } from "./run-git.ts";

export interface GitObject {
  oid: string;
  type: string;
  size: number;
  /** Empty in `--batch-check` mode. */
  content: Buffer;
}

interface Waiter {
  resolve(object: GitObject | undefined): void;
  reject(error: Error): void;
}

/** A long-lived `git cat-file`, started on first use. Requests are pipelined and answered in order. */
export class CatFile {
  readonly #gitDir: string;
  readonly #mode: "--batch" | "--batch-check";
  #child: ChildProcessWithoutNullStreams | undefined;
  #exited: Promise<void> = Promise.resolve();
  #closed = false;
  #waiters: Waiter[] = [];
  #answered = 0;
  #chunks: Buffer[] = [];
  #missingBytes = 0;

  constructor(gitDir: string, mode: "--batch" | "--batch-check") {
    this.#gitDir = gitDir;
    this.#mode = mode;
  }

  read(name: string): Promise<GitObject | undefined> {
    if (this.#closed) return Promise.reject(new Error("The sandbox is closed."));
    if (/[\s\0]/.test(name)) return Promise.resolve(undefined);
    this.#child ??= this.#start();
    const { stdin } = this.#child;
    if (!stdin.writableCorked) {
      stdin.cork();
      process.nextTick(() => stdin.uncork());
    }
    stdin.write(`${name}\n`);
    return new Promise((resolve, reject) => this.#waiters.push({ resolve, reject }));
  }

  close(): Promise<void> {
    this.#closed = true;
    this.#child?.stdin.end();
    return this.#exited;
  }

  #start(): ChildProcessWithoutNullStreams {
    const child = spawnGit(["cat-file", this.#mode], { GIT_DIR: this.#gitDir });
    child.stdout.on("data", (chunk: Buffer) => this.#receive(chunk));
    child.stderr.resume();
    let cause: Error | undefined;
    child.on("error", (error) => {
      cause = error;
    });
    this.#exited = new Promise((resolve) => {
      child.on("close", () => {
        for (const waiter of this.#waiters.slice(this.#answered))
          waiter.reject(cause ?? new Error("git cat-file exited"));
        this.#child = undefined;
        this.#waiters = [];
        this.#chunks = [];
        this.#answered = 0;
        this.#missingBytes = 0;
        resolve();
      });
    });
    return child;
  }

  #receive(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#missingBytes -= chunk.length;
    if (this.#missingBytes > 0) return;
    const buffer = Buffer.concat(this.#chunks);
    let start = 0;
    for (let end = buffer.indexOf(10); end !== -1; end = buffer.indexOf(10, start)) {
      const [oid = "", type = "", length] = buffer.toString("latin1", start, end).split(" ");
      const size = Number(length);
      const hasContent = length !== undefined && this.#mode === "--batch";
      const next = hasContent ? end + size + 2 : end + 1;
      this.#missingBytes = next - buffer.length;
      if (this.#missingBytes > 0) break;
      const content = Buffer.from(buffer.subarray(end + 1, hasContent ? next - 1 : end + 1));
      this.#waiters[this.#answered++]?.resolve(length === undefined ? undefined : { oid, type, size, content });
      start = next;
    }
    this.#chunks = [buffer.subarray(start)];
    if (this.#answered === this.#waiters.length) {
      this.#waiters = [];
      this.#answered = 0;
    }
  }
}
