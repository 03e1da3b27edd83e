import { z } from "zod";
import type { Account, Oid } from "../ids.ts";
import { isAgent, isMergeQueue } from "../policy/agents.ts";
import type { Policy } from "../policy/policy.ts";
import { Trace } from "./governance.ts";
import { isNoCommit, Push, pushKey } from "./trail.ts";

export interface Linked {
  id: Oid;
  parents: Oid[];
}

export type CommitsById = Map<Oid, Linked>;

/** A head's own commits, the tip of its base, and where the two parted. */
export interface Compared {
  commits: Linked[];
  base: { id: Oid };
  mergeBase: { id: Oid };
}

/** With `inherits` it stands for a pull request's merge, whose commits carry on that pull request's traces. */
export const RecordedPush = Push.extend({ inherits: z.array(Trace).optional() });
export type RecordedPush = z.infer<typeof RecordedPush>;

/** The record that a push brought a commit to the repository, or only had it as its head. */
export interface PushedCommit {
  commit: Oid;
  push: RecordedPush;
  brought: boolean;
}

/**
 * The push that first brought each of these commits to the repository, or null for one that was there before any of
 * them. `pushes` come oldest first, and `known` are heads whose history needs no attributing.
 */
export function attributeCommits(commits: Linked[], pushes: Push[], known: Oid[] = []): Map<Oid, Push | null> {
  const parentsOf = new Map(commits.map(({ id, parents }) => [id, parents]));
  const firstPush = new Map<Oid, Push | null>();
  const reach = (head: Oid, push: Push | null): void => {
    const due = [head];
    for (const id of due) {
      const parents = firstPush.has(id) ? undefined : parentsOf.get(id);
      if (!parents) continue;
      firstPush.set(id, push);
      due.push(...parents);
    }
  };
  for (const head of known) reach(head, null);
  for (const push of pushes) {
    if (push.before !== push.after) reach(push.before, null);
    reach(push.after, push);
  }
  return firstPush;
}

/** Those of the commits that a head has, itself included. */
export function historyOf(head: Oid, commits: Linked[]): Set<Oid> {
  return new Set(attributeCommits(commits, [], [head]).keys());
}

/** Tells from the commits at hand that a push is no update: it only added commits, and none of them merges anything. */
export function onlyAdds({ before, after }: Push, commits: CommitsById): boolean {
  if (isNoCommit(before) || before === after) return true;
  for (let commit = commits.get(after); commit?.parents.length === 1; commit = commits.get(commit.parents[0] as Oid)) {
    if (commit.parents[0] === before) return true;
  }
  return false;
}

/** Whether this record says that its commits are an agent's. It can come after a pull request with one of them has passed. */
export function isAgentsPush({ by, inherits }: RecordedPush, policy: Policy): boolean {
  return inherits !== undefined || (by !== null && isAgent(by, policy));
}

export function anyByAgent(records: PushedCommit[], policy: Policy): boolean {
  return records.some(({ brought, push }) => brought && isAgentsPush(push, policy));
}

/** A merge queue brings a fork's commits to the repository when it builds their group. They are not its work. */
export function buildsGroup(branch: string, by: Account | null): boolean {
  return by !== null && isMergeQueue(by) && /^(refs\/heads\/)?gh-readonly-queue\//.test(branch);
}

/** Whether to ask what a push brought, if no delivery says. A trusted bot's are read too, for the day when it no longer is. */
export function isWorthReading(by: Account, policy: Policy): boolean {
  return by.bot || isAgent(by, policy);
}

/** Those of the commits that neither another of the `pushes`, oldest first, nor an older one on record had before this one. */
export function broughtBy(push: Push, commits: Linked[], pushes: Push[], records: PushedCommit[]): Oid[] {
  const isThis = (other: Push | null): boolean => other !== null && pushKey(other) === pushKey(push);
  const earlier = records.filter((one) => one.brought && one.push.at < push.at && !isThis(one.push));
  const older = new Set(earlier.map(({ commit }) => commit));
  return [...attributeCommits(commits, pushes)].flatMap(([id, first]) => (isThis(first) && !older.has(id) ? [id] : []));
}

/** Those of the commits that a push at the time `since`, or later, may have brought: no record says that they are older. */
export function notBroughtBefore(since: number, commits: Oid[], records: PushedCommit[]): Oid[] {
  const older = new Set(records.filter(({ brought, push }) => brought && push.at < since).map(({ commit }) => commit));
  return commits.filter((id) => !older.has(id));
}
