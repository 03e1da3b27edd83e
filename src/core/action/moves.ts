import { z } from "zod";
import { addTo } from "../lists.ts";
import { each, filterEach, findEach, indexEach, type Steps } from "../steps.ts";
import { type Change, type Entry, pathBytes } from "./pull-request-action.ts";

/** The most pairs of one pull request whose texts are compared. The deletions of the rest stay deletions. */
export const MAX_NAMESAKES = 256;

/** A file that was moved and edited, by its two paths. The digest has it as a deletion and an addition. */
export interface Move {
  from: string;
  to: string;
}

/** A deletion and an addition that alone share a file's name. They are a move if they share most of their lines too. */
export interface Namesakes extends Move {
  before: Entry;
  after: Entry;
}

/** What comparing texts has shown, by their two ids. `cost` is what that took of the budget for reading. */
export const Likenesses = z.record(z.string(), z.object({ alike: z.boolean(), cost: z.number() }));
export type Likenesses = z.infer<typeof Likenesses>;

type Pair = [deletion: Change, addition: Change];

/** Pairs deletions with additions, one to one. `moved` are the namesakes that were found to share most of their lines. */
export function* pairMoves(changes: Change[], moved: Move[]): Steps<{ unchanged: Pair[]; edited: Pair[] }> {
  const { unchanged, namesakes } = yield* pairUp(changes);
  const targets = new Map(moved.map(({ from, to }) => [from, to]));
  return { unchanged, edited: namesakes.filter(([from, to]) => targets.get(pathOf(from)) === pathOf(to)) };
}

export function* namesakesAmong(changes: Change[]): Steps<Namesakes[]> {
  return (yield* pairUp(changes)).namesakes.map(([from, to]) => ({
    from: pathOf(from),
    to: pathOf(to),
    before: entryOf(from),
    after: entryOf(to),
  }));
}

/** Whether more than half of the lines of each text are in the other. Indentation and blank lines do not count. */
export function* shareMostLines(before: string, after: string): Steps<boolean> {
  const unmatched = new Map<string, number>();
  let [old, now, shared] = [0, 0, 0];
  yield* each(linesOf(before), (line) => {
    old += 1;
    unmatched.set(line, (unmatched.get(line) ?? 0) + 1);
  });
  yield* each(linesOf(after), (line) => {
    now += 1;
    const left = unmatched.get(line) ?? 0;
    if (left === 0) return;
    shared += 1;
    unmatched.set(line, left - 1);
  });
  return 2 * shared > Math.max(old, now);
}

function* linesOf(text: string): Iterable<string> {
  for (const [line] of text.matchAll(/\S[^\n]*/g)) yield line.trimEnd();
}

/** The namesakes are among the changes that no unchanged file accounts for. */
function* pairUp(changes: Change[]): Steps<{ unchanged: Pair[]; namesakes: Pair[] }> {
  const deletions = yield* filterEach(changes, ({ after }) => after === null);
  const additions = deletions.length > 0 ? yield* filterEach(changes, ({ before }) => before === null) : [];
  if (additions.length === 0) return { unchanged: [], namesakes: [] };
  const paired = new Set<Change>();
  const unchanged = yield* pairUnchanged(deletions, additions, paired);
  const added = yield* aloneByName(additions, paired);
  const namesakes: Pair[] = [];
  yield* findEach(yield* aloneByName(deletions, paired), ([name, from]) => {
    const to = added.get(name);
    if (from && to && isComparable(from, to)) namesakes.push([from, to]);
    return namesakes.length === MAX_NAMESAKES;
  });
  return { unchanged, namesakes };
}

/** The same mode and bytes make a pair, first where the name is kept. Both halves are added to `paired`. */
function* pairUnchanged(deletions: Change[], additions: Change[], paired: Set<Change>): Steps<Pair[]> {
  const gone = yield* indexEach(deletions, (one) => entryOf(one).oid);
  const copies = yield* filterEach(additions, (one) => gone.has(entryOf(one).oid));
  const pairs: Pair[] = [];
  for (const name of [nameOf, () => ""]) {
    if (pairs.length === copies.length) break;
    const key = (change: Change): string => `${entryOf(change).mode} ${entryOf(change).oid} ${name(change)}`;
    const deleted = new Map<string, Change[]>();
    yield* each(deletions.toReversed(), (one) => paired.has(one) || addTo(deleted, key(one), one));
    yield* each(copies, (addition) => {
      const deletion = !paired.has(addition) && deleted.get(key(addition))?.pop();
      if (!deletion) return;
      pairs.push([deletion, addition]);
      paired.add(deletion).add(addition);
    });
  }
  return pairs;
}

/** Null for a name that several have. */
function* aloneByName(changes: Change[], paired: Set<Change>): Steps<Map<string, Change | null>> {
  const named = new Map<string, Change | null>();
  yield* each(changes, (one) => {
    if (paired.has(one)) return;
    const name = nameOf(one);
    named.set(name, named.has(name) ? null : one);
  });
  return named;
}

/** A change of mode is HIGH in its own right, and a link has no lines. The facts hold only paths that are text. */
function isComparable(from: Change, to: Change): boolean {
  const { mode } = entryOf(from);
  return "path" in from && "path" in to && mode.startsWith("100") && mode === entryOf(to).mode;
}

function entryOf({ before, after }: Change): Entry {
  return (before ?? after) as Entry;
}

function pathOf(change: Change): string {
  return "path" in change ? change.path : pathBytes(change).toString();
}

function nameOf(change: Change): string {
  const path = pathOf(change);
  return path.slice(path.lastIndexOf("/") + 1);
}
