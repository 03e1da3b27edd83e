import { type Edit, type Entry, sameEntry } from "../core/action/pull-request-action.ts";
import { isTextMerge, mergeEntries, type TextMerge } from "../core/action/tree.ts";
import type { ObjectSource, TextSource } from "./object-source.ts";
import { breathe, everyStep } from "./turns.ts";

export const MAX_TEXT_MERGES = 200;

/** `conflict` is git's own answer. `doubt` is none: the files were too many or too large to try. */
export type Merged = Entry | null | "conflict" | "doubt";

/** Three-way merges of single paths, up to a number of them. */
export class Merger {
  readonly #isDue = everyStep();
  #merges = 0;

  constructor(private readonly objects: ObjectSource) {}

  async merge(base: Entry | null, ours: Entry | null, theirs: Entry | null): Promise<Merged> {
    if (this.#isDue()) await breathe();
    const plain = mergeEntries(base, ours, theirs);
    if (!isTextMerge(plain)) return plain;
    const { texts } = this.objects;
    return ++this.#merges > MAX_TEXT_MERGES || texts.full ? "doubt" : mergeTexts(texts, plain);
  }

  /** Merges these changes onto an entry, one after another. */
  async apply(changes: Edit[], onto: Entry | null): Promise<Merged> {
    let entry: Merged = onto;
    for (const { before, after } of changes)
      if (typeof entry !== "string") entry = await this.merge(before, entry, after);
    return entry;
  }

  /** Whether that is shown to give this result. */
  async gives(changes: Edit[], onto: Entry | null, result: Entry | null): Promise<boolean> {
    const merged = await this.apply(changes, onto);
    return typeof merged !== "string" && sameEntry(merged, result);
  }
}

/** Git's merge of three blobs. */
export async function mergeTexts(source: TextSource, { mode, texts }: TextMerge): Promise<Merged> {
  const [base, ours, theirs] = await Promise.all(texts.map((oid) => source.read(oid)));
  if (!base || !ours || !theirs) return "doubt";
  const merged = await source.merge(base, ours, theirs);
  return merged === null ? "conflict" : { mode, oid: source.keep(merged) };
}
