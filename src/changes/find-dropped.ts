import { commitShape } from "../core/action/paths.ts";
import type { Entry, RawChange } from "../core/action/pull-request-action.ts";
import { SUBMODULE } from "../core/action/tree.ts";
import { TooLarge } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { withChanges } from "./diff-trees.ts";
import { MAX_TEXT_MERGES } from "./merger.ts";
import type { BaseCommit, CommitRange, ObjectSource, Span, TextSource, TreePair } from "./object-source.ts";
import { MAX_FILE_BYTES } from "./object-source.ts";

const MAX_PAIRS = 1000;
const MAX_BEHIND = 1000;

/** A commit of the branch and one of the base that change the same paths, with their changes side by side. */
export interface Pair {
  commit: RawChange[];
  /** Without those that are the same on both sides. Null if the paths agree only once white space is ignored. */
  files: [ours: RawChange, theirs: RawChange][] | null;
}

export function pairCommits(own: RawChange[][], onBase: RawChange[][]): Pair[] {
  const shaped = onBase.map((changes) => ({ changes, shape: shapeOf(changes) }));
  const pairs: Pair[] = [];
  for (const commit of own) {
    const wanted = shapeOf(commit);
    for (const { changes } of shaped.filter(({ shape }) => shape === wanted)) {
      if (changes.length !== commit.length) continue;
      if (squeezedPaths(changes).join("\n") !== squeezedPaths(commit).join("\n")) continue;
      if (pairs.push({ commit, files: sideBySide(commit, changes) }) > MAX_PAIRS)
        throw new TooLarge(MAX_PAIRS, "commits to compare");
    }
  }
  return pairs;
}

function squeezedPaths(changes: RawChange[]): string[] {
  return changes.map(({ key }) => key.replace(/[ \t\r\n]/g, "")).sort();
}

/** Short paths come first, which tends to put a manifest before its much larger lock file. */
function sideBySide(ours: RawChange[], theirs: RawChange[]): Pair["files"] {
  const byPath = new Map(theirs.map((change) => [change.key, change]));
  if (new Set(squeezedPaths(ours)).size < ours.length || ours.some(({ key }) => !byPath.has(key))) return null;
  return ours
    .toSorted((a, b) => a.key.length - b.key.length)
    .map((change): [RawChange, RawChange] => [change, byPath.get(change.key) as RawChange])
    .filter(([a, b]) => versionsOf(a) !== versionsOf(b));
}

function versionsOf({ before, after }: RawChange): string {
  return [before?.mode, before?.oid, after?.mode, after?.oid].join();
}

/** The texts that tell most pairs apart. */
export function firstTexts(pairs: Pair[]): (Entry | null)[] {
  return pairs.flatMap(({ files }) => files?.[0] ?? []).flatMap(({ before, after }) => [before, after]);
}

/**
 * The commits that `git rebase` would drop, because one on the base has the same patch id. Null where that depends on
 * git's version: the patches agree but for modes, a binary file or white space in a path.
 */
export async function findDropped(texts: TextSource, pairs: Pair[]): Promise<Set<RawChange[]> | null> {
  const patches = new Patches(texts);
  const dropped = new Set<RawChange[]>();
  for (const { commit, files } of pairs) {
    if (dropped.has(commit)) continue;
    const alike = files ? await patches.compare(files) : "unclear";
    if (alike === "unclear") return null;
    if (alike === "same") dropped.add(commit);
  }
  return dropped;
}

/** The patches of single files, each made once, up to a number of them. */
class Patches {
  readonly #made = new Map<string, { text: string; binary: boolean }>();

  constructor(private readonly texts: TextSource) {}

  async compare(files: [RawChange, RawChange][]): Promise<"same" | "other" | "unclear"> {
    let clear = true;
    for (const [ours, theirs] of files) {
      const [a, b] = [await this.#of(ours), await this.#of(theirs)];
      if (a.text !== b.text) return "other";
      clear &&= !a.binary && !b.binary && ours.before?.mode === theirs.before?.mode;
      clear &&= ours.after?.mode === theirs.after?.mode;
    }
    return clear ? "same" : "unclear";
  }

  async #of(change: RawChange): Promise<{ text: string; binary: boolean }> {
    const known = this.#made.get(versionsOf(change));
    if (known) return known;
    if (this.#made.size >= MAX_TEXT_MERGES || this.texts.full) throw new TooLarge(MAX_TEXT_MERGES, "patches");
    await this.texts.preload([change.before, change.after]);
    const [before, after] = [await this.#read(change.before), await this.#read(change.after)];
    const patch = { text: await this.texts.patch(before, after), binary: before.includes(0) || after.includes(0) };
    this.#made.set(versionsOf(change), patch);
    return patch;
  }

  async #read(entry: Entry | null): Promise<Buffer> {
    if (entry === null) return Buffer.alloc(0);
    if (entry.mode === SUBMODULE) return Buffer.from(`Subproject commit ${entry.oid}\n`);
    const text = await this.texts.read(entry.oid);
    if (text === null) throw new TooLarge(MAX_FILE_BYTES, "bytes in a file");
    return text;
  }
}

export function shapeOf(changes: RawChange[]): string {
  return commitShape(changes.map(({ key }) => key));
}

/**
 * What each of the base's commits since the merge base does, of those that have one of these shapes. The base's tree
 * cannot tell, since a later commit may have undone it. Where the App has seen the pushes, GitHub is not asked.
 */
export async function baseCommitsShaped(
  objects: ObjectSource,
  range: CommitRange,
  shapes: Set<string>,
): Promise<RawChange[][]> {
  if (range.base.id === range.mergeBase.id) return [];
  const commits = (await recall(objects, range)) ?? (await readBaseCommits(objects, range));
  const alike = commits.filter(({ shape }) => shapes.has(shape));
  if (alike.length > MAX_BEHIND) throw new TooLarge(MAX_BEHIND, "commits on the base branch");
  return (await readChanges(objects, alike)).map(({ changes }) => changes);
}

/** The commits of recorded spans that lead from the merge base to the tip. Null if there is a gap. */
async function recall(objects: ObjectSource, { base, mergeBase }: CommitRange): Promise<BaseCommit[] | null> {
  // Each commit that is known to lead to the tip, with the span that starts at it.
  const reached = new Map<Oid, Span | null>([[base.id, null]]);
  for (const commit of reached.keys()) {
    for (const span of await objects.history.spansUpTo(commit)) {
      if (!reached.has(span.before)) reached.set(span.before, span);
    }
    if (reached.has(mergeBase.id) || reached.size > MAX_BEHIND) break;
  }
  if (!reached.has(mergeBase.id)) return null;
  const found: BaseCommit[] = [];
  let tree = mergeBase.tree;
  for (let span = reached.get(mergeBase.id); span; span = reached.get(span.after)) {
    const [only, second] = span.commits;
    if (only?.id === span.after && !second) only.trees ??= [tree, span.tree];
    found.push(...span.commits);
    tree = span.tree;
  }
  return found;
}

async function readBaseCommits(objects: ObjectSource, { base, mergeBase }: CommitRange): Promise<BaseCommit[]> {
  const { commits: listed } = await objects.history.compare(mergeBase.id, base.id, MAX_BEHIND);
  const treeOf = new Map([mergeBase, ...listed].map(({ id, tree }) => [id, tree]));
  const steps = listed
    .filter(({ parents }) => parents.length < 2)
    .map(({ id, tree, parents: [parent] }): Omit<BaseCommit, "shape"> => {
      const before = parent ? treeOf.get(parent) : null;
      return { id, trees: before === undefined ? undefined : [before, tree] };
    });
  const changed = await readChanges(objects, steps);
  const commits = changed.map(({ changes, ...one }) => ({ ...one, shape: shapeOf(changes) }));
  await objects.history.keepSpan({ before: mergeBase.id, after: base.id, tree: base.tree, commits });
  return commits;
}

/** Merge commits are left out, as they have no patch id. */
async function readChanges(
  objects: ObjectSource,
  commits: Omit<BaseCommit, "shape">[],
): Promise<{ id: Oid; trees: TreePair; changes: RawChange[] }[]> {
  const asked = await objects.history.steps(commits.filter(({ trees }) => !trees).map(({ id }) => id));
  const steps = commits.flatMap(({ id, trees = asked.get(id) }) => (trees ? [{ id, trees }] : []));
  return withChanges(objects, steps);
}
