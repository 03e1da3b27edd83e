import { hidesNothing, landAlike, proveCarryOver, proveUpdate } from "../../changes/carry-over.ts";
import { readForkPoints } from "../../changes/check-landing.ts";
import type { UpdateProof } from "../../core/action/tree.ts";
import { UNREADABLE, unless } from "../../core/errors.ts";
import type { Digest, Oid } from "../../core/ids.ts";
import type { Policy } from "../../core/policy/policy.ts";
import type { Push } from "../../core/provenance/trail.ts";
import { isSameChange, isUpdate, type UpdateLookups } from "../../core/provenance/updates.ts";
import { fetching, lookup } from "../lookups.ts";
import type { Ports } from "../ports.ts";
import type { Heads } from "./heads.ts";

export function provesUpdate(ports: Ports, heads: Heads, push: Push): Promise<boolean> {
  return prove(ports, heads, (ask) => isUpdate(push, ask));
}

/** Whether a push adds no byte of its own: it is an update, or the very same change in other commits. */
export function addsNothing(ports: Ports, heads: Heads, push: Push): Promise<boolean> {
  return prove(ports, heads, (ask) => isSameChange(push, ask));
}

/** The proof by which an approval of `from` holds for `to`, or null if a person has to approve again. `head` is the live one. */
export async function proveCarried(
  { objects }: Ports,
  heads: Heads,
  { head, from, to }: { head: Oid; from: Digest; to: Digest },
  policy: Policy,
): Promise<UpdateProof | null> {
  if (policy.carry_over !== "clean-merge") return null;
  const [earlier, later] = [await heads.action(from), await heads.action(to)];
  const onto = heads.mergeBase(to);
  const proof = await proveCarryOver(objects, policy, earlier, later, onto);
  if (!proof) return null;
  const { base } = await heads.comparison(head);
  return onto?.id === base.id || (await landAlike(objects, earlier, later, base.tree)) ? proof : null;
}

/** Whether the merge base of `live` has all of the change that an earlier head made. */
export async function isAbsorbed({ objects }: Ports, heads: Heads, earlier: Oid, live: Oid): Promise<boolean> {
  const digest = await heads.pastDigest(earlier);
  if (!digest) return false;
  const [change, { mergeBase }] = [await heads.action(digest), await heads.comparison(live)];
  return (await unless(UNREADABLE, proveUpdate(objects, change, { ...change, changes: [] }, mergeBase))) !== null;
}

/** What cannot be read is not proved. */
async function prove({ objects }: Ports, heads: Heads, rule: (ask: UpdateLookups) => boolean): Promise<boolean> {
  const ask: UpdateLookups = {
    comparison: lookup((head) => heads.pastComparison(head)),
    digest: lookup((head) => heads.pastDigest(head)),
    mergeBase: lookup((head) => heads.pastMergeBase(head)),
    action: lookup((digest) => heads.action(digest)),
    forkPoints: lookup(async (head) => readForkPoints(objects, await heads.comparison(head))),
    isAncestor: lookup(async (older, newer) => (await objects.history.ancestor(older, newer)) !== null),
    isCleanMerge: lookup(async (from, to, head) => {
      const [earlier, later] = [await heads.action(from), await heads.action(to)];
      const { mergeBase, base } = await heads.comparison(head);
      if (!(await proveUpdate(objects, earlier, later, mergeBase))) return false;
      return mergeBase.id === base.id || landAlike(objects, earlier, later, base.tree);
    }),
    hidesNothing: lookup(async (push, to) =>
      hidesNothing(objects, push, await heads.action(to), (head) => heads.comparison(head)),
    ),
  };
  const proving = fetching(() => rule(ask));
  return (await unless(UNREADABLE, proving)) ?? false;
}
