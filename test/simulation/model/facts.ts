import type { Bounds } from "./bounds.ts";
import type { Meaning } from "./policies.ts";

export type Method = "merge" | "squash" | "rebase";

/** The text at each path. */
export type Files = ReadonlyMap<string, string>;

export interface CommitFacts {
  parents: string[];
  /** An agent wrote it, under whatever name. */
  byAgent: boolean;
  files: Files;
}

export interface PullFacts {
  number: number;
  author: string;
  merged: boolean;
  open: boolean;
  /** The branch that it lands on. In a stack that is not its `target`. */
  base: string;
  target: string;
  /** The open or closed pull request below it in its stack. */
  below: number | null;
  head: string;
  fromPrivateFork: boolean;
  /** Its body says that it closes the objective's issue. */
  links: boolean;
}

export interface GroupFacts {
  commit: string;
  /** Its own pull request and those ahead of it. */
  members: number[];
}

/** What is true on GitHub at one moment, whether or not the App knows it. */
export interface Facts {
  now: number;
  /** The last valid policy. */
  policy: Meaning;
  policyBroken: boolean;
  methods: Method[];
  writers: string[];
  tips: Record<string, string>;
  pulls: PullFacts[];
  groups: GroupFacts[];
  /** The commits whose newest `test` check succeeded. */
  proved: string[];
  /** The objective's issue. `version` differs after each edit and each reopening. */
  issue: { open: boolean; version: string } | null;
  commit(id: string): CommitFacts;
}

/** The facts now, and what else has been true since the App last caught up, which it may still be going by. */
export interface Outlook extends Facts {
  recentWriters: Set<string>;
  /** Someone has lost or gained write permission. */
  rightsChanged: boolean;
  recentPolicies: Map<string, Meaning>;
  recentlyProved: Set<string>;
}

export function outlookOf(facts: Facts, earlier?: Outlook): Outlook {
  return {
    ...facts,
    recentWriters: new Set([...(earlier?.recentWriters ?? []), ...facts.writers]),
    rightsChanged: earlier !== undefined && (earlier.rightsChanged || `${earlier.writers}` !== `${facts.writers}`),
    recentPolicies: new Map([...(earlier?.recentPolicies ?? []), [facts.policy.name, facts.policy]]),
    recentlyProved: new Set([...(earlier?.recentlyProved ?? []), ...facts.proved]),
  };
}

export function writes(person: string, { writers, recentWriters }: Outlook): Bounds {
  return { may: recentWriters.has(person), must: writers.includes(person) };
}

export function ancestry(facts: Pick<Facts, "commit">, ...heads: string[]): Set<string> {
  const found = new Set(heads);
  for (const id of found) for (const parent of facts.commit(id).parents) found.add(parent);
  return found;
}
