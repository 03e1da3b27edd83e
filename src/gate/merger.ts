import { type Entry, type PullRequestAction, sameEntry } from "../core/action.ts";
import { compareActions } from "../core/compare-actions.ts";
import type { Oid } from "../core/ids.ts";
import { isTextMerge, mergeEntries } from "../core/merge-entries.ts";
import { objectId } from "../core/tree.ts";
import { mergeFile } from "../git/merge-file.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { readBlob } from "../github/read-blob.ts";

const MAX_FILE_BYTES = 8 * 1024 * 1024;
const MAX_TOTAL_BYTES = 64 * 1024 * 1024;
const MAX_TEXT_MERGES = 200;

/** `conflict` is git's own answer. `doubt` is none: the files were too many or too large to try. */
export type Merged = Entry | null | "conflict" | "doubt";

/** Three-way merges of single paths, within a budget for the texts that they need. */
export class Merger {
  readonly #github: RepositoryConnection;
  readonly #texts = new Map<Oid, Buffer>();
  #merges = 0;
  #bytes = 0;

  constructor(github: RepositoryConnection) {
    this.#github = github;
  }

  async merge(base: Entry | null, ours: Entry | null, theirs: Entry | null): Promise<Merged> {
    const plain = mergeEntries(base, ours, theirs);
    if (!isTextMerge(plain)) return plain;
    const { mode, texts } = plain;
    if (++this.#merges > MAX_TEXT_MERGES || this.#bytes > MAX_TOTAL_BYTES) return "doubt";
    const [original, left, right] = await Promise.all(texts.map((oid) => this.#text(oid)));
    if (!original || !left || !right) return "doubt";
    const merged = await mergeFile(original, left, right);
    return merged === null ? "conflict" : { mode, oid: this.#keep(merged) };
  }

  /** Whether `later` is nothing but `earlier` merged cleanly onto a newer base, as by Update branch. */
  async isCleanUpdate(earlier: PullRequestAction, later: PullRequestAction): Promise<boolean> {
    const { added, dropped, changed } = compareActions(earlier, later);
    if (added.length + dropped.length > 0) return false;
    for (const { was, now } of changed) {
      const merged = await this.merge(was.before, now.before, was.after);
      if (typeof merged === "string" || !sameEntry(merged, now.after)) return false;
    }
    return true;
  }

  async #text(oid: Oid): Promise<Buffer | undefined> {
    if (!this.#texts.has(oid)) {
      const blob = await readBlob(this.#github, oid, MAX_FILE_BYTES);
      if (typeof blob !== "string") this.#keep(blob);
    }
    return this.#texts.get(oid);
  }

  #keep(text: Buffer): Oid {
    const oid = objectId("blob", text);
    this.#texts.set(oid, text);
    this.#bytes += text.length;
    return oid;
  }
}
