import type { Entry } from "../core/action/pull-request-action.ts";
import { isTextMerge, mergeEntries, type TextMerge } from "../core/action/tree.ts";
import type { ObjectSource, TextSource } from "./object-source.ts";

export const MAX_TEXT_MERGES = 200;

/** `conflict` is git's own answer. `doubt` is none: the files were too many or too large to try. */
export type Merged = Entry | null | "conflict" | "doubt";

/** Three-way merges of single paths, up to a number of them. */
export class Merger {
  readonly #texts: TextSource;
  #merges = 0;

  constructor({ texts }: ObjectSource) {
    this.#texts = texts;
  }

  async merge(base: Entry | null, ours: Entry | null, theirs: Entry | null): Promise<Merged> {
    const plain = mergeEntries(base, ours, theirs);
    if (!isTextMerge(plain)) return plain;
    return ++this.#merges > MAX_TEXT_MERGES || this.#texts.full ? "doubt" : mergeTexts(this.#texts, plain);
  }
}

/** Git's merge of three blobs. */
export async function mergeTexts(source: TextSource, { mode, texts }: TextMerge): Promise<Merged> {
  const [base, ours, theirs] = await Promise.all(texts.map((oid) => source.read(oid)));
  if (!base || !ours || !theirs) return "doubt";
  const merged = await source.merge(base, ours, theirs);
  return merged === null ? "conflict" : { mode, oid: source.keep(merged) };
}
