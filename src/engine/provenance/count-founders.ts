import { proveUpdate } from "../../changes/prove-update.ts";
import type { Oid } from "../../core/ids.ts";
import { isAgent } from "../../core/policy/agents.ts";
import { historyOf } from "../../core/provenance/attribute-commits.ts";
import type { Push } from "../../core/provenance/trail.ts";
import { enlist } from "../../core/thread/proposal.ts";
import { type Commit, readAncestor } from "../../github/read-comparison.ts";
import { readMergedHeads } from "../../github/read-opening.ts";
import type { Passage } from "../threads/advance.ts";
import type { Provenance } from "../threads/pull-request-state.ts";
import { unlessUnreadable } from "./heads.ts";
import { addsNothing, onlyAdds } from "./prove-push.ts";

/** The pushes from before it was opened, newest first, back to the last whose commits had landed by then. */
export async function unlandedFounding(
  passage: Passage,
  provenance: Provenance,
  all: Map<Oid, Commit>,
): Promise<Push[]> {
  const { pass, live, heads, pushes } = passage;
  const { github } = pass.gate;
  const { mergeBase, base } = await heads.comparison(live.head);
  let merged: Oid[] | undefined;
  const mergedHeads = async (): Promise<Oid[]> => (merged ??= await readMergedHeads(github, live));
  // A branch that goes on after a squash keeps its old commits, and has to merge the base to get them out of its change.
  const mayGoOn =
    [...all.values()].some(({ parents }) => parents.length > 1) &&
    pushes.founding.some(({ after }) => after !== live.head && all.has(after));
  const shipped = mayGoOn ? await findShipped(passage, await mergedHeads()) : new Set<Oid>();
  provenance.carried = [...provenance.carried, ...shipped];
  const commits = new Map([...all].filter(([id]) => !shipped.has(id)));
  const landed = new Set([mergeBase.id, ...[...commits.values()].flatMap(({ parents }) => parents)]);
  const since = (): Push[] => {
    // A push that goes nowhere stands for those of which there is no record.
    const last = pushes.founding.findIndex(
      ({ before, after }) => before !== after && landed.has(after) && !commits.has(after),
    );
    return last < 0 ? pushes.founding : pushes.founding.slice(0, last);
  };
  const gone = (): Push[] => since().filter(({ before, after }) => before !== after && !commits.has(after));
  const suspect = (): Push | undefined => gone().find(({ by }) => by === null || isAgent(by, pass.inForce.policy));

  // A squash or a rebase lands other commits than were pushed.
  if (gone().length > 0) for (const head of await mergedHeads()) landed.add(head);
  const after = suspect()?.after;
  if (after && (await readAncestor(github, after, base.id))) landed.add(after);
  return since();
}

/** The commits of the last of these heads that the branch still has, if the merge base has all of that head's change. */
async function findShipped({ pass, live, heads }: Passage, merged: Oid[]): Promise<Set<Oid>> {
  const { commits, mergeBase } = await heads.comparison(live.head);
  const [last] = merged
    .map((head) => ({ head, history: historyOf(head, commits) }))
    .filter(({ history }) => history.size > 0)
    .sort((a, b) => b.history.size - a.history.size);
  const digest = last && (await heads.pastDigest(last.head));
  if (!last || !digest) return new Set();
  const change = await heads.action(digest);
  const absorbed = await unlessUnreadable(proveUpdate(pass.gate, change, { ...change, changes: [] }, mergeBase));
  return absorbed ? last.history : new Set();
}

/** Takes note of those who pushed its commits before it was opened, or the commits that these replace. */
export function noteFounders(
  { pass, pushes, hearing: { proposal: state } }: Passage,
  { doubtful }: Provenance,
  commits: Map<Oid, Commit>,
): void {
  const first = pushes.chain[0]?.before;
  let replaced = false;
  for (const push of pushes.founding) {
    const { by, before, after, update } = push;
    const own = commits.has(after) || after === first;
    const agent = by !== null && isAgent(by, pass.inForce.policy);
    const adds = onlyAdds(push, commits);
    // An agent that once used the branch lends nothing to commits that are not its own.
    if (by && !update && (own || (replaced && !agent))) {
      if (agent || adds) enlist(state.pushers, by);
      else doubtful.push(push);
    }
    replaced ||= own && !adds && !commits.has(before);
  }
}

/** Rules out those of the doubtful pushes' makers who did add something. */
export async function settleDoubts(
  { pass, heads, hearing: { proposal: state } }: Passage,
  { doubtful }: Provenance,
): Promise<void> {
  for (const push of doubtful.splice(0)) {
    const { by } = push;
    if (!by || state.pushers.some(({ id }) => id === by.id)) continue;
    if (!(await addsNothing(pass.gate, heads, push))) enlist(state.pushers, by);
  }
}
