import type { Account, Oid } from "../ids.ts";

export interface Push {
  before: Oid;
  after: Oid;
  /** Null where nothing says who pushed. */
  by: Account | null;
  at: number;
  /** It was shown to be nothing but the same change on a newer base. */
  update?: true;
}

/** The same for one push however it was learnt of. */
export function pushKey({ before, after, by }: Push): string {
  return `${before}..${after}/${by?.id ?? ""}`;
}

/** What stands for the commit before a branch's creation, and after its deletion. */
export function isNoCommit(id: Oid): boolean {
  return /^0+$/.test(id);
}

export interface Trail {
  /** The head when the pull request was last read. */
  head: Oid;
  /** When it got there. */
  at: number;
  /** Pushes that were learnt without their delivery, which may still come and is then no new push. */
  undelivered: Push[];
}

const sameStep = (a: Push, b: Push): boolean => a.before === b.before && a.after === b.after;

/** The deliveries that tell of a push not yet known, or that name who made one. Strikes the rest off the trail. */
export function claimDeliveries(trail: Trail, delivered: Push[]): { fresh: Push[]; attributed: Push[] } {
  const fresh: Push[] = [];
  const attributed: Push[] = [];
  for (const push of delivered) {
    const index = trail.undelivered.findIndex((known) => sameStep(known, push));
    if (index < 0) fresh.push(push);
    else if (trail.undelivered.splice(index, 1)[0]?.by === null) attributed.push(push);
  }
  return { fresh, attributed };
}

/** Orders pushes into the longest run from one head to another. `chain` is null if none leads there. */
export function chainPushes(from: Oid, to: Oid, pushes: Push[]): { chain: Push[] | null; stray: Push[] } {
  const left = pushes.toSorted((a, b) => a.at - b.at);
  const run: Push[] = [];
  for (;;) {
    const head = run.at(-1)?.after ?? from;
    const next = left.filter(({ before }) => before === head);
    // Pushes within one second have no order. A detour that returns must be taken before the way on.
    const step = next.find(({ after }) => after !== to && left.some(({ before }) => before === after)) ?? next[0];
    if (!step) break;
    run.push(...left.splice(left.indexOf(step), 1));
  }
  const length = run.findLastIndex(({ after }) => after === to) + 1;
  if (length === 0 && from !== to) return { chain: null, stray: pushes };
  return { chain: run.slice(0, length), stray: [...run.slice(length), ...left] };
}

/** The pushes in a branch's activity (newest first) since the trail ended, less those that `known` has. */
export function missingPushes(activity: Push[], trail: Trail, known: Push[]): Push[] {
  const left = ({ before }: Push): boolean => before === trail.head;
  // The branch may have left that head, come back and left it again.
  const first = Math.max(
    activity.findIndex(left),
    activity.findLastIndex((push) => left(push) && push.at > trail.at),
  );
  const since = activity.slice(0, first + 1);
  const unmatched = [...known];
  return since.toReversed().filter((push) => {
    const index = unmatched.findIndex((other) => sameStep(other, push));
    if (index >= 0) unmatched.splice(index, 1);
    return index < 0;
  });
}
