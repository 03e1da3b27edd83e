/**
 * This folder says what a branch changes, whether a merge would land just that, and whether a new head is an old one on
 * a newer base. It reads git's objects only through an `ObjectSource`. The App's source asks GitHub and the CLI's reads
 * a clone, so both get the same answers. Work past a stated limit throws `TooLarge`.
 */
import type { Entry } from "../core/action/pull-request-action.ts";
import { objectId } from "../core/action/tree.ts";
import type { Oid } from "../core/ids.ts";

/** The most commits that one pull request may have. */
export const MAX_COMMITS = 10_000;
export const MAX_FILE_BYTES = 8 * 1024 * 1024;
const MAX_TOTAL_BYTES = 64 * 1024 * 1024;

export interface ObjectSource {
  trees: TreeSource;
  texts: TextSource;
  history: HistorySource;
  /** Asked before a diff holds very many changes. It may wait for memory. */
  makeRoom?(): Promise<void>;
}

export interface TreeSource {
  /** Each of these trees, whole and well formed, in git's encoding. It throws if one cannot be had. */
  load(ids: Iterable<Oid>, walk?: Walk): Promise<Map<Oid, Buffer>>;
}

/** A hint of what will be loaded next. */
export interface Walk {
  /** How far below their roots the trees lie. */
  depth: number;
  /** The paths within one of them that the walk is bound for, where those are known. */
  pathsIn(tree: Oid): string[];
  /** Everything below them will be read. */
  whole?: boolean;
}

/** A hint of what will be read of a range, besides the difference from its merge base to its head. */
export interface Outlook {
  /** Some of the paths that the branch is said to change. */
  paths: string[];
  /** Whether the base's tip will be compared with the merge base. */
  base?: boolean;
  /** Whether each commit will be compared with its parent. */
  commits?: boolean;
  /** An earlier head. The texts that have changed since will be shown. */
  since?: Oid;
}

/** The contents of the files that one job has read or merged, within a budget, and git's own work on them. */
export abstract class TextSource {
  protected readonly held = new Map<Oid, Buffer>();
  #bytes = 0;

  /** Null if it is too large: past `MAX_FILE_BYTES`, unless the source was told otherwise. */
  abstract read(oid: Oid): Promise<Buffer | null>;
  /** Git's three-way merge. Null if it conflicts or is binary. */
  abstract merge(base: Buffer, ours: Buffer, theirs: Buffer): Promise<Buffer | null>;
  /** What a patch id takes from an edit. */
  abstract patch(before: Buffer, after: Buffer): Promise<string>;
  /** A hint that these will be read now. */
  async preload(_entries: (Entry | null)[]): Promise<void> {}
  /** A hint that these will be read later, so that they can come with an earlier request. */
  expect(_entries: (Entry | null)[]): void {}

  get full(): boolean {
    return this.#bytes > MAX_TOTAL_BYTES;
  }

  /** Holds a text, so that `read` finds it, and gives its id. */
  keep(text: Buffer, oid: Oid = objectId("blob", text)): Oid {
    if (!this.held.has(oid)) this.#bytes += text.length;
    this.held.set(oid, text);
    return oid;
  }

  /** An entry with its text, if that is at hand. */
  show(entry: Entry | null): (Entry & { text: Buffer | null }) | null {
    return entry && { ...entry, text: this.held.get(entry.oid) ?? null };
  }
}

export interface HistorySource {
  /** It throws `TooLarge` if the head has more than `limit` commits that the base lacks. */
  compare(base: Oid, head: Oid, limit: number): Promise<CommitRange>;
  /** The commit `ancestor`, if it is an ancestor of `descendant`. */
  ancestor(ancestor: Oid, descendant: Oid): Promise<CommitNode | null>;
  /** For each of these commits but the merges, its parent's tree and its own. */
  steps(ids: Oid[]): Promise<Map<Oid, TreePair>>;
  /** It may save requests, and changes no answer. */
  readAhead(range: CommitRange, outlook: Outlook): Promise<void>;
  /** The spans that are known to end at a commit. A source is free to forget any. */
  spansUpTo(after: Oid): Promise<Span[]>;
  keepSpan(span: Span): Promise<void>;
}

export type TreePair = [before: Oid | null, after: Oid];

export interface CommitNode {
  id: Oid;
  tree: Oid;
  parents: Oid[];
}

export interface CommitRange<C extends CommitNode = CommitNode> {
  base: C;
  /** One merge base, even where there are several. */
  mergeBase: C;
  head: C;
  /** The commits that the head has and the base lacks. */
  commits: C[];
  /** The base's commits that those build on. Given only where all are known to lead to the merge base. */
  forkPoints?: C[];
}

/** The commits that `after` has and its ancestor `before` lacks. That is true for good, on any branch. */
export interface Span {
  before: Oid;
  after: Oid;
  /** The tree of `after`. */
  tree: Oid;
  commits: BaseCommit[];
}

export interface BaseCommit {
  id: Oid;
  /** Its `commitShape`. */
  shape: string;
  /** Its parent's tree and its own, where they are known. */
  trees?: TreePair;
}
