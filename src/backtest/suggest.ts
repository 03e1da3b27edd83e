/**
 * Lines of policy that would have spared work. None loosens what is CRITICAL: `override` never lowers that, and a
 * criterion only lets files that are HIGH be modified, each by its whole path. So no criterion is suggested for a folder,
 * and no bot for `trusted`: either would let through the CRITICAL changes that are yet to come.
 */

import { isDeepStrictEqual } from "node:util";
import type { Oid } from "../core/ids.ts";
import { matchPaths } from "../core/policy/glob.ts";
import type { Policy } from "../core/policy/policy.ts";
import { toPath } from "../core/verdict/risk.ts";
import type { Addition } from "./additions.ts";
import { approvalsOf, type JudgedChange, pathOf, type RuledFile, unpermitted } from "./ruling.ts";
import { ranked } from "./totals.ts";

/** What happened once is no pattern. */
const LEAST_CHANGES = 2;
const MAX_PATHS = 8;
/** A path that stands for itself as a pattern, and on a terminal. */
const PLAIN = /^[\w.@+/-]{1,200}$/;
/** The outermost folder whose name says that what it holds is not shipped. */
const SAMPLES =
  /^(?:[^/]+\/)*?(?:(?:__)?(?:tests?|fixtures?)(?:__)?|testdata|e2e|examples?|samples?|playground|benchmarks?)\//;

/** The policy in force once its file has these additions. Null if the file would then pass a limit. */
export type Amend = (additions: Addition[]) => Policy | null;

/** The changes that would have needed something else. */
export interface Effect {
  noPermission: Oid[];
  noApproval: Oid[];
  /** Those that would still have needed one. */
  fewerApprovals: Oid[];
  /** A rule that makes a folder MODERATE raises its prose too. */
  moreApprovals: Oid[];
}

export interface Suggestion {
  what: string;
  addition: Addition;
  /** Of this addition alone. */
  effect: Effect;
}

export interface Suggestions {
  suggestions: Suggestion[];
  /** Of all of them, where there are several. */
  together: Effect | null;
}

interface Idea extends Omit<Suggestion, "effect"> {
  /** False for a file of which it says nothing. */
  reaches(file: RuledFile): boolean;
}

/** Every effect comes from judging again the changes that an addition reaches. */
export async function suggest(
  changes: JudgedChange[],
  amend: Amend,
  judge: (changes: JudgedChange[], policy: Policy) => Promise<JudgedChange[]>,
): Promise<Suggestions> {
  const effectOf = async (ideas: Idea[]): Promise<Effect | null> => {
    const policy = amend(ideas.map(({ addition }) => addition));
    if (!policy) return null;
    const reached = (file: RuledFile): boolean => ideas.some(({ reaches }) => reaches(file));
    // A change of no files needs the least that any class does.
    const before = changes.filter(({ ruling }) => ruling.changes.length === 0 || ruling.changes.some(reached));
    const after = await judge(before, policy);
    // A pattern also stands for a folder of that name, which may have taken a file's place.
    return isDeepStrictEqual(criticalIn(after), criticalIn(before)) ? compare(before, after) : null;
  };
  const kept: (Idea & Suggestion)[] = [];
  for (const idea of [routineFiles(changes), samples(changes), prose(changes)].flatMap((one) => one ?? [])) {
    const effect = await effectOf([idea]);
    if (effect && gain(effect) >= LEAST_CHANGES) kept.push({ ...idea, effect });
  }
  return { suggestions: kept, together: kept.length > 1 ? await effectOf(kept) : null };
}

function gain({ moreApprovals, ...less }: Effect): number {
  return new Set(Object.values(less).flat()).size - moreApprovals.length;
}

function criticalIn(changes: JudgedChange[]): RuledFile[] {
  return changes.flatMap(({ ruling }) => ruling.changes.filter((file) => file.class === "critical"));
}

function compare(before: JudgedChange[], after: JudgedChange[]): Effect {
  const effect: Effect = { noPermission: [], noApproval: [], fewerApprovals: [], moreApprovals: [] };
  for (const [at, { commit, ruling: was }] of before.entries()) {
    const now = (after[at] as JudgedChange).ruling;
    if (was.allow !== null && now.allow === null) effect.noPermission.push(commit);
    if (approvalsOf(now) > approvalsOf(was)) effect.moreApprovals.push(commit);
    if (approvalsOf(now) < approvalsOf(was))
      effect[approvalsOf(now) === 0 ? "noApproval" : "fewerApprovals"].push(commit);
  }
  return effect;
}

function routineFiles(changes: JudgedChange[]): Idea | null {
  const paths = mostFreeing(changes, (file) => (file.kind === "modify" ? pathOf(file) : undefined));
  const addition = { criteria: [{ id: "routine-files", paths, changes: ["modify"] }] };
  const what = "Permit edits to these files in advance. They stay HIGH.";
  return paths.length > 0 ? { what, addition, reaches: among(paths) } : null;
}

function samples(changes: JudgedChange[]): Idea | null {
  const paths = mostFreeing(changes, (file) => SAMPLES.exec(pathOf(file))?.[0]).map((folder) => `${folder}**`);
  const addition = { risk: [{ class: "moderate", paths, override: true }] };
  const what = "Treat manifests and deletions in these folders as ordinary code.";
  return paths.length > 0 ? { what, addition, reaches: among(paths) } : null;
}

function prose(changes: JudgedChange[]): Idea | null {
  const asked = changes.some(({ ruling }) => ruling.class === "low" && approvalsOf(ruling) > 0);
  const what = "Let LOW changes, such as prose, land unread.";
  return asked ? { what, addition: { approvals: { low: 0 } }, reaches: (file) => file.class === "low" } : null;
}

/** As loosely as any rule matches. */
function among(patterns: string[]): Idea["reaches"] {
  const matches = matchPaths(patterns, "restricts");
  return (file) => matches(toPath(pathOf(file)));
}

/**
 * The names that would free the most changes from needing permission. A change is freed only once all its files are, so
 * names are taken in the sets in which they changed, and each has to recur.
 */
function mostFreeing(changes: JudgedChange[], nameOf: (file: RuledFile) => string | undefined): string[] {
  const named = changes.map(({ ruling }) =>
    unpermitted(ruling).map((file) => (file.class === "high" && nameOf(file)) || ""),
  );
  const recurring = ranked(named).filter(([name, count]) => count >= LEAST_CHANGES && PLAIN.test(name));
  const usable = new Set(recurring.map(([name]) => name));
  const sets = named
    .filter((names) => names.length > 0 && names.every((name) => usable.has(name)))
    .map((names) => [[...new Set(names)].sort().join(" ")]);
  let chosen = new Set<string>();
  for (const [set] of ranked(sets)) {
    const more = new Set([...chosen, ...set.split(" ")]);
    if (more.size <= MAX_PATHS) chosen = more;
  }
  return [...chosen].sort();
}
