import { type Entry, type PullRequestAction, pathBytes, sameEntry } from "../core/action/action.ts";
import { compareActions } from "../core/action/compare-actions.ts";
import { type CleanMerge, isFile, isTextMerge, mergeEntries } from "../core/action/merge-entries.ts";
import type { Oid } from "../core/ids.ts";
import type { ObjectSource, TextSource } from "./object-source.ts";

export const MAX_TEXT_MERGES = 200;

/** `conflict` is git's own answer. `doubt` is none: the files were too many or too large to try. */
export type Merged = Entry | null | "conflict" | "doubt";

/** Three-way merges of single paths, up to a number of them. */
export class Merger {
  readonly #texts: TextSource;
  #merges = 0;

  constructor({ texts }: Pick<ObjectSource, "texts">) {
    this.#texts = texts;
  }

  async merge(base: Entry | null, ours: Entry | null, theirs: Entry | null): Promise<Merged> {
    const plain = mergeEntries(base, ours, theirs);
    if (!isTextMerge(plain)) return plain;
    const { mode, texts } = plain;
    if (++this.#merges > MAX_TEXT_MERGES || this.#texts.full) return "doubt";
    const [original, left, right] = await Promise.all(texts.map((oid) => this.#texts.read(oid)));
    if (!original || !left || !right) return "doubt";
    const merged = await this.#texts.merge(original, left, right);
    return merged === null ? "conflict" : { mode, oid: this.#texts.keep(merged) };
  }

  /** The merges by which `later` is nothing but `earlier` on a newer base, as after Update branch. Null if it is not. */
  async proveCleanUpdate(earlier: PullRequestAction, later: PullRequestAction): Promise<CleanMerge[] | null> {
    const { added, dropped, changed } = compareActions(earlier, later);
    const rebased = changed.every(
      ({ was, now }) =>
        [was.before, was.after, now.before, now.after].every(isFile) && !sameEntry(was.before, now.before),
    );
    if (added.length + dropped.length > 0 || !rebased || changed.length > MAX_TEXT_MERGES) return null;
    await this.#texts.preload(changed.flatMap(({ was, now }) => [was.before, was.after, now.before]));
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
}
