import { all, type Bounds, either, known } from "./bounds.ts";
import { ancestry, type Facts, type Files, type Method } from "./facts.ts";
import { isCritical } from "./policies.ts";
import { applyInTurn, type Changes, diff, mergeText, type ProposedChange, textAt } from "./proposed-change.ts";

/** One push to `main` by a merge or by the queue, whether it has happened or the agent only weighs it. */
export interface Landing {
  method: Method;
  queued: boolean;
  /** In the order in which they land, each with the commit that it builds on and the last that it makes. */
  pulls: { number: number; onto: string; commit: string }[];
}

/** Whether every allowed method would land what the digest shows. Otherwise the check has to say `rebase-needed`. */
export function landsAsShown(change: ProposedChange, facts: Facts): Bounds {
  const tip = facts.commit(facts.tips[change.base] as string).files;
  const since = diff(facts.commit(change.mergeBase).files, tip);
  const moved = [...change.changes].some(
    ([path, { after }]) => since.has(path) && (after === null) !== (since.get(path)?.after === null),
  );
  return all(
    known(!moved),
    facts.methods.some((method) => method !== "squash") ? hidesNothing(change, facts) : known(true),
    facts.methods.includes("rebase") ? rebasesAlike(change, tip, facts) : known(true),
  );
}

/** The versions of CRITICAL files that these commits bring, and that are not the ones in `changes`. */
function unshownVersions(commits: string[], changes: Changes, facts: Facts): { path: string; text: string | null }[] {
  return commits.flatMap((id) => {
    const { files, parents } = facts.commit(id);
    const [first = files, ...others] = parents.map((parent) => facts.commit(parent).files);
    return [...diff(first, files)]
      .map(([path, { after }]) => ({ path, text: after }))
      .filter(({ path, text }) => isCritical(path) && others.every((other) => textAt(other, path) !== text))
      .filter(({ path, text }) => changes.get(path)?.after !== text);
  });
}

/** A draft of a file that the digest shows passes if the App first saw it with that digest. */
function hidesNothing({ commits, changes, mergeBase }: ProposedChange, facts: Facts): Bounds {
  const unshown = unshownVersions(commits, changes, facts);
  const unlisted = unshown.filter(({ path }) => !changes.has(path));
  const older = [...ancestry(facts, mergeBase)].map((id) => facts.commit(id).files);
  const absorbed = unlisted.every(({ path, text }) => older.some((files) => textAt(files, path) === text));
  return { may: absorbed, must: unshown.length === 0 };
}

function rebasesAlike({ commits, changes, base }: ProposedChange, tip: Files, facts: Facts): Bounds {
  const ownParents = (id: string): string[] => facts.commit(id).parents.filter((parent) => commits.includes(parent));
  // GitHub does not say in which order it replays two side branches.
  if (commits.some((id) => ownParents(id).length > 1)) return either();
  const patchOf = (id: string): Changes => {
    const { files, parents } = facts.commit(id);
    return parents.length === 1 ? diff(facts.commit(parents[0] as string).files, files) : new Map();
  };
  const replayed = commits.filter((id) => patchOf(id).size > 0);
  replayed.sort((a, b) => ancestry(facts, a).size - ancestry(facts, b).size);
  // Nor whether it drops a commit that the base may have had.
  const onBase = [...ancestry(facts, facts.tips[base] as string)];
  const shapeOf = (id: string): string => [...patchOf(id).keys()].join();
  const droppable = (id: string): boolean =>
    onBase.some((other) => shapeOf(other) === shapeOf(id) && !ancestry(facts, id).has(other));
  const [rebased, merged] = [applyInTurn(tip, replayed.map(patchOf)), applyInTurn(tip, [changes])];
  if (rebased && merged && diff(rebased, merged).size > 0) return known(false);
  return (replayed.length > 1 && replayed.some(droppable)) || (rebased && !merged) ? either() : known(true);
}

/** A path at which one pull request's part of a landing is not its change. `below` is the head of a layer that lands below it. */
export function strayPath(
  { onto, commit }: Landing["pulls"][number],
  { changes, commits }: ProposedChange,
  below: string | null,
  facts: Facts,
): string | undefined {
  const [from, to] = [facts.commit(below ? (facts.tips.main as string) : onto).files, facts.commit(commit).files];
  const beside = below ? facts.commit(onto).files : from;
  // GitHub merges only a linear stack, and the sandbox any. What the layer below has changed since they parted is its own.
  const shared = below ? [...ancestry(facts, below)].filter((id) => commits.includes(id)) : [];
  const parting = shared.find((id) => shared.every((other) => ancestry(facts, id).has(other)));
  const since = below && parting ? diff(facts.commit(parting).files, facts.commit(below).files) : new Map();
  const wrong = [...new Set([...diff(from, to).keys(), ...changes.keys()])].find((path) => {
    const { before = null, after = null } = changes.get(path) ?? {};
    if (since.has(path) && textAt(to, path) === mergeText(since.get(path).before, textAt(beside, path), after))
      return false;
    return [from, beside].every((files) => {
      const text = textAt(files, path);
      return textAt(to, path) !== (changes.has(path) ? mergeText(before, text, after) : text);
    });
  });
  if (wrong) return wrong;
  const had = ancestry(facts, onto);
  const brought = [...ancestry(facts, commit)].filter((id) => !had.has(id));
  const older = [...had].map((id) => facts.commit(id).files);
  return unshownVersions(brought, changes, facts).find(
    ({ path, text }) => !changes.has(path) && !older.some((files) => textAt(files, path) === text),
  )?.path;
}
