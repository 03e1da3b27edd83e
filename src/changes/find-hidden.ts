import { normalizing, pathKey, type RawChange, sameEntry } from "../core/action/pull-request-action.ts";
import { digest } from "../core/digest.ts";
import { TooLarge } from "../core/errors.ts";
import type { Digest, Oid } from "../core/ids.ts";
import { groupBy } from "../core/lists.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { Landing } from "../core/provenance/reading.ts";
import { each, indexEach, mapEach, type Steps } from "../core/steps.ts";
import { classifying } from "../core/verdict/risk.ts";
import { type ChangesAt, entriesAt, withChanges } from "./diff-trees.ts";
import type { ObjectSource } from "./object-source.ts";
import type { Step } from "./replay-commits.ts";
import { inTurns } from "./turns.ts";

const MAX_DRAFTS = 1000;

type Drafts = NonNullable<Landing["drafts"]>;

/** A commit gives a path a version that none of its parents has. `at` is the commit's place among the steps. */
type Write = RawChange & { at: number };

/**
 * Looks for a version of a CRITICAL file that would land in a commit, though the digest does not show it. At a path
 * that the digest has, such drafts are ordinary work. So they pass if they came with the digest, but none may be added
 * while it stays the same, because an approval would outlive that push.
 */
export async function findHidden(
  objects: ObjectSource,
  steps: Step[],
  proposed: { digest: Digest; net: ChangesAt },
  policy: Policy,
  earlier: Drafts | undefined,
): Promise<{ hidden: string | null; drafts: Drafts }> {
  const { net } = proposed;
  const kept = earlier?.of === proposed.digest ? earlier : null;
  const known = kept && new Set(kept.versions);
  const versions = new Set<string>();
  let hidden: string | null = null;
  for (const [key, writes] of await criticalWrites(objects, steps, policy, net)) {
    if (!net.has(key)) {
      if (hidden === null && !(await absorbed(objects, steps, writes))) hidden = key;
      continue;
    }
    for (const { after } of writes) {
      const version = digest([key, after]).slice(0, 32);
      if (known?.has(version) === false) hidden ??= key;
      if (versions.add(version).size > MAX_DRAFTS) throw new TooLarge(MAX_DRAFTS, "drafts of CRITICAL files");
    }
  }
  return { hidden, drafts: (hidden === null ? null : kept) ?? { of: proposed.digest, versions: [...versions] } };
}

/** By path key, what the commits write at CRITICAL paths, apart from the versions that the digest shows. */
async function criticalWrites(
  objects: ObjectSource,
  steps: Step[],
  policy: Policy,
  net: ChangesAt,
): Promise<Map<string, Write[]>> {
  const unshown = await inTurns(unshownWrites(steps, net));
  const critical = await inTurns(criticalPaths(unshown, policy));
  const suspects = unshown.filter(({ key }) => critical.has(key));
  const others = [...new Set(suspects.map(({ at }) => at))].flatMap((at) => {
    const { tree, otherParents } = steps[at] as Step;
    return otherParents.map((parent) => ({ at, trees: [parent, tree] as [Oid, Oid] }));
  });
  // What a merge takes from one of its parents is that parent's doing, and no write of its own.
  const differing = (await withChanges(objects, others, critical)).flatMap(({ at, changes }) =>
    changes.map(({ key }) => `${at} ${key}`),
  );
  const unlike = groupBy(differing, (write) => write);
  const writes = suspects.filter(
    ({ at, key }) => (unlike.get(`${at} ${key}`)?.length ?? 0) >= (steps[at] as Step).otherParents.length,
  );
  return groupBy(writes, ({ key }) => key);
}

function* unshownWrites(steps: Step[], net: ChangesAt): Steps<Write[]> {
  const writes: Write[] = [];
  for (const [at, { changes }] of steps.entries()) {
    yield* each(changes, ({ key, before, after }) => {
      const shown = net.get(key);
      if (!shown || !sameEntry(after, shown.after)) writes.push({ key, before, after, at });
    });
  }
  return writes;
}

/** Each path is classed as if it were added, so that none takes the class of a file that was moved from or to it. */
function* criticalPaths(changes: RawChange[], policy: Policy): Steps<Set<string>> {
  const last = yield* indexEach(changes, ({ key }) => key);
  const added = yield* mapEach(last.values(), ({ key, before, after }) => ({
    key,
    before: null,
    after: after ?? before,
  }));
  const classified = yield* classifying((yield* normalizing("", added)).changes, policy);
  return new Set(classified.filter((one) => one.class === "critical").map(({ change }) => pathKey(change)));
}

/** Whether the path left the digest only because a later merge from the base brought the very same version. */
async function absorbed(objects: ObjectSource, steps: Step[], [write, second]: Write[]): Promise<boolean> {
  if (!write || second) return false;
  const { key } = write;
  for (const tree of new Set(steps.slice(write.at + 1).flatMap(({ fromBase }) => fromBase ?? []))) {
    if (sameEntry((await entriesAt(objects, tree, new Set([key]))).get(key) ?? null, write.after)) return true;
  }
  return false;
}
