import { z } from "zod";
import { addTo } from "../lists.ts";
import { each, filterEach, groupEach, type Steps } from "../steps.ts";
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

/** The same mode and bytes make a pair, first where the name is kept. The namesakes are among the changes left over. */
function* pairUp(changes: Change[]): Steps<{ unchanged: Pair[]; namesakes: Pair[] }> {
  const unchanged: Pair[] = [];
  const namesakes: Pair[] = [];
  let deletions = yield* filterEach(changes, ({ after }) => after === null);
  let additions = deletions.length > 0 ? yield* filterEach(changes, ({ before }) => before === null) : [];
  for (const name of [nameOf, () => ""]) {
    if (deletions.length === 0 || additions.length === 0) return { unchanged, namesakes };
    const key = (change: Change): string => `${entryOf(change).mode} ${entryOf(change).oid} ${name(change)}`;
    const deleted = new Map<string, Change[]>();
    const paired = new Set<Change>();
    yield* each(deletions.toReversed(), (one) => addTo(deleted, key(one), one));
    additions = yield* filterEach(additions, (addition) => {
      const deletion = deleted.get(key(addition))?.pop();
      if (!deletion) return true;
      unchanged.push([deletion, addition]);
      paired.add(deletion);
      return false;
    });
    deletions = yield* filterEach(deletions, (one) => !paired.has(one));
  }
  const added = yield* groupEach(additions, nameOf);
  yield* each(yield* groupEach(deletions, nameOf), ([name, deleted]) => {
    const [from, to] = [deleted, added.get(name)].map((all) => (all?.length === 1 ? all[0] : undefined));
    if (from && to && namesakes.length < MAX_NAMESAKES && isComparable(from, to)) namesakes.push([from, to]);
  });
  return { unchanged, namesakes };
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
