import { z } from "zod";
import { Account, Oid } from "../ids.ts";

export const Push = z.object({
  before: Oid,
  after: Oid,
  /** Null where nothing says who pushed. */
  by: Account.nullable(),
  at: z.number(),
  /** It was shown to be nothing but the same change on a newer base. */
  update: z.literal(true).optional(),
});
export type Push = z.infer<typeof Push>;

export const Trail = z.object({
  /** The head when the pull request was last read. */
  head: Oid,
  /** When it got there. */
  at: z.number(),
  /** Pushes that were learnt without their delivery, which may still come and is then no new push. */
  undelivered: z.array(Push),
});
export type Trail = z.infer<typeof Trail>;

export interface Pushes {
  trail: Trail;
  /** From the last head that was seen to the live one, in order. */
  chain: Push[];
  /** Pushes that fit nowhere in the chain: delivered late, or ahead of what GitHub shows. */
  stray: Push[];
  /** At first sight, what was pushed to the branch before the pull request was opened, newest first. */
  founding: Push[];
}

/** What GitHub shows of a pull request, and what the deliveries since the last pass say. */
interface Sighting {
  head: Oid;
  author: Account | null;
  createdAt: number;
  /** When the head was last force-pushed. */
  forcedAt?: number;
  delivered: Push[];
  /** The head with which it was opened, if that delivery is among them. */
  openedAt: Oid | null;
}

/** The same for one push however it was learnt of. */
export function pushKey({ before, after, by }: Push): string {
  return `${before}..${after}/${by?.id ?? ""}`;
}

/** What stands for the commit before a branch's creation, and after its deletion. */
export function isNoCommit(id: Oid): boolean {
  return /^0+$/.test(id);
}

/**
 * Accounts for every head since the last pass: by the deliveries if they form a chain, else by the branch's activity,
 * which comes newest first.
 */
export function followTrail(seen: Sighting, earlier: Trail | null, activity: () => Push[]): Pushes {
  const { trail, founding } = earlier ? { trail: earlier, founding: [] } : begin(seen, activity());
  const { fresh, attributed, undelivered } = matchDeliveries(trail, seen.delivered);
  let { chain, stray } = chainPushes(trail.head, seen.head, fresh);
  const { forcedAt = 0 } = seen;
  // A branch that was forced away and back has its old head, so only the force-push shows that it has moved.
  const returned = earlier !== null && chain?.length === 0 && forcedAt > trail.at;
  if (chain === null || earlier === null || returned) {
    const later = activity().filter((push) => (returned ? push.at > trail.at : !founding.includes(push)));
    const missing = missingPushes(later, trail, fresh);
    ({ chain, stray } = chainPushes(trail.head, seen.head, [...fresh, ...missing]));
    undelivered.push(...missing);
  }
  if (chain === null) {
    chain = [{ before: trail.head, after: seen.head, by: null, at: 0 }];
    undelivered.push(...chain);
  }
  const at = Math.max(trail.at, forcedAt, ...chain.map((push) => push.at));
  return { trail: { head: seen.head, at, undelivered }, chain, stray: [...stray, ...attributed], founding };
}

/** Where the pull request began, and who had pushed by then. */
function begin(seen: Sighting, activity: Push[]): Pick<Pushes, "trail" | "founding"> {
  const { createdAt, openedAt } = seen;
  const early = activity.filter(({ at }) => at <= createdAt);
  // Within the second in which it was opened, only the delivery can tell a push before from a push after.
  const last = openedAt
    ? (early.findLast(({ after, at }) => after === openedAt && at === createdAt) ??
      early.find(({ after }) => after === openedAt))
    : (early.find(({ at }) => at < createdAt) ?? early.at(-1));
  const head = openedAt ?? last?.after ?? activity.at(-1)?.before ?? seen.head;
  const trail = { head, at: last ? last.at - 1 : 0, undelivered: [] };
  if (last) return { trail, founding: activity.slice(activity.indexOf(last)) };
  // With no record of the branch, its opener answers for its first head. With no record of that either, nobody does.
  const by = openedAt || activity.length > 0 ? seen.author : null;
  return { trail, founding: [...early, { before: head, after: head, by, at: createdAt }] };
}

/** Takes out of the list its first push between the same two commits. */
function takeSameStep(pushes: Push[], { before, after }: Push): Push | undefined {
  const index = pushes.findIndex((other) => other.before === before && other.after === after);
  return index < 0 ? undefined : pushes.splice(index, 1)[0];
}

/** The deliveries that tell of a push not yet known, those that name who made one, and the pushes that still lack theirs. */
export function matchDeliveries(
  trail: Trail,
  delivered: Push[],
): Record<"fresh" | "attributed" | "undelivered", Push[]> {
  const fresh: Push[] = [];
  const attributed: Push[] = [];
  const undelivered = [...trail.undelivered];
  for (const push of delivered) {
    const known = takeSameStep(undelivered, push);
    if (!known) fresh.push(push);
    else if (known.by === null) attributed.push(push);
  }
  return { fresh, attributed, undelivered };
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
  return since.toReversed().filter((push) => !takeSameStep(unmatched, push));
}
