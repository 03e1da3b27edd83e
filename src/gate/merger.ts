import { type Entry, type PullRequestAction, pathBytes, sameEntry } from "../core/action.ts";
import { compareActions } from "../core/compare-actions.ts";
import type { Oid } from "../core/ids.ts";
import { type CleanMerge, isFile, isTextMerge, mergeEntries } from "../core/merge-entries.ts";
import { objectId } from "../core/tree.ts";
import { mergeFile } from "../git/merge-file.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { readBlob, readTexts } from "../github/read-blob.ts";

const MAX_FILE_BYTES = 8 * 1024 * 1024;
const MAX_TOTAL_BYTES = 64 * 1024 * 1024;
const MAX_TEXT_MERGES = 200;
const BATCH = 32;
const SUBMODULE = "160000";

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

  /** The merges by which `later` is nothing but `earlier` on a newer base, as after Update branch. Null if it is not. */
  async proveCleanUpdate(earlier: PullRequestAction, later: PullRequestAction): Promise<CleanMerge[] | null> {
    const { added, dropped, changed } = compareActions(earlier, later);
    const rebased = changed.every(
      ({ was, now }) =>
        [was.before, was.after, now.before, now.after].every(isFile) && !sameEntry(was.before, now.before),
    );
    if (added.length + dropped.length > 0 || !rebased || changed.length > MAX_TEXT_MERGES) return null;
    await this.preload(changed.flatMap(({ was, now }) => [was.before, was.after, now.before]));
    const merges: CleanMerge[] = [];
    for (const { was, now } of changed) {
      const merged = await this.merge(was.before, now.before, was.after);
      if (typeof merged === "string" || !sameEntry(merged, now.after)) return null;
      const [base, ours, theirs, result] = [was.before, now.before, was.after, now.after].map(
        (entry) => entry?.oid,
      ) as [Oid, Oid, Oid, Oid];
      merges.push({ path: pathBytes(now).toString(), base, ours, theirs, result });
    }
    return merges;
  }

  /** Fetches in few requests the texts that will be needed. One that GraphQL cuts or spoils is left for `merge` to get. */
  async preload(entries: (Entry | null)[]): Promise<void> {
    const ids = [
      ...new Set(
        entries.flatMap((entry) =>
          entry && entry.mode !== SUBMODULE && !this.#texts.has(entry.oid) ? [entry.oid] : [],
        ),
      ),
    ];
    for (let start = 0; start < ids.length && this.#bytes < MAX_TOTAL_BYTES; start += BATCH) {
      for (const text of await readTexts(this.#github, ids.slice(start, start + BATCH))) this.#keep(text);
    }
  }

  /** An entry with its text, if that has been preloaded or merged. */
  show(entry: Entry | null): (Entry & { text: Buffer | null }) | null {
    return entry && { ...entry, text: this.#texts.get(entry.oid) ?? null };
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
