import type { Account, Oid } from "../ids.ts";
import { isAgent } from "../policy/agents.ts";
import type { Policy } from "../policy/policy.ts";
import type { Linked } from "./attribute-commits.ts";
import { historyOf, onlyAdds } from "./attribute-commits.ts";
import type { ProvenanceFacts, ProvenanceLookups } from "./provenance.ts";
import type { Push, Pushes } from "./trail.ts";

/**
 * The pushes from before it was opened, newest first, back to the last whose commits had landed by then. `shipped` are
 * the commits that the branch still has, though a squash has landed their change.
 */
export function unlandedFounding(
  { live, policy, pushes: { founding } }: ProvenanceFacts,
  ask: ProvenanceLookups,
): { founding: Push[]; shipped: Set<Oid> } {
  const { commits: all, mergeBase, base } = ask.comparison();
  const ids = new Set(all.map(({ id }) => id));
  // A branch that goes on after a squash keeps its old commits, and has to merge the base to get them out of its change.
  const mayGoOn =
    all.some(({ parents }) => parents.length > 1) &&
    founding.some(({ after }) => after !== live.head && ids.has(after));
  const shipped = mayGoOn ? findShipped(all, ask) : new Set<Oid>();
  const parents = all.flatMap((commit) => (shipped.has(commit.id) ? [] : commit.parents));
  const landed = new Set([mergeBase.id, ...parents]);
  // A push that goes nowhere stands for those of which there is no record.
  const isGone = ({ before, after }: Push): boolean => before !== after && (!ids.has(after) || shipped.has(after));
  const since = (): Push[] => {
    const last = founding.findIndex((push) => isGone(push) && landed.has(push.after));
    return last < 0 ? founding : founding.slice(0, last);
  };

  // A squash or a rebase lands other commits than were pushed.
  if (since().some(isGone)) for (const head of ask.mergedHeads()) landed.add(head);
  const suspect = since().find((push) => isGone(push) && (push.by === null || isAgent(push.by, policy)));
  if (suspect && ask.isAncestor(suspect.after, base.id)) landed.add(suspect.after);
  return { founding: since(), shipped };
}

/** The commits of the last merged head that the branch still has, if the merge base has all of that head's change. */
function findShipped(commits: Linked[], ask: ProvenanceLookups): Set<Oid> {
  const [last] = ask
    .mergedHeads()
    .map((head) => ({ head, history: historyOf(head, commits) }))
    .filter(({ history }) => history.size > 0)
    .sort((a, b) => b.history.size - a.history.size);
  return last && ask.isAbsorbed(last.head) ? last.history : new Set();
}

/** Who pushed its commits before it was opened, or the commits that these replace, and the pushes that may be updates. */
export function findFounders(
  { founding, chain }: Pushes,
  commits: Map<Oid, Linked>,
  policy: Policy,
): { pushers: Account[]; doubtful: Push[] } {
  const pushers: Account[] = [];
  const doubtful: Push[] = [];
  let replaced = false;
  for (const push of founding) {
    const { by, before, after, update } = push;
    const own = commits.has(after) || after === chain[0]?.before;
    const agent = by !== null && isAgent(by, policy);
    const adds = onlyAdds(push, commits);
    // An agent that once used the branch lends nothing to commits that are not its own.
    if (by && !update && (own || (replaced && !agent))) {
      if (agent || adds) pushers.push(by);
      else doubtful.push(push);
    }
    replaced ||= own && !adds && !commits.has(before);
  }
  return { pushers, doubtful };
}
