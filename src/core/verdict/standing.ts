import type { Oid } from "../ids.ts";
import type { Publication } from "../thread/resolve-reference.ts";
import type { Report } from "./report.ts";
import type { Conclusion } from "./verdict.ts";

export const REQUIRED_CHECK = "countersign";
export const OTHER_BASE_CHECK = "countersign/other-base";
export const APPROVE_BUTTON = "approve";

/** Where a check run goes. A check belongs to a commit, so several proposals can stand at one place. */
export interface Place {
  commit: Oid;
  name: string;
}

export interface CheckOutput {
  conclusion: Conclusion;
  title: string;
  summary: string;
  text?: string;
  detailsUrl?: string;
  /** The digest and revision that it shows. */
  shows?: Publication;
  /** It has a button that approves what it shows. */
  button?: boolean;
}

/** What one proposal wants GitHub to show. */
export interface Standing extends CheckOutput {
  statusComment?: string;
  /** A status comment that exists is kept up to date, but none is created: that would notify people too early. */
  quiet?: boolean;
  report: Omit<Report, "thread">;
  /** For a merge group, the pull requests that it rests on. */
  members?: number[];
  /** For a pull request, the branch that it lands on, when it came to this commit, and whether its author cannot write. */
  base?: string;
  since?: number;
  outsider?: true;
}

/**
 * Those whose verdicts make the check at a commit that they share. Anyone can open a pull request at any head, so an
 * outsider's gives way to an earlier one into the same branch: the two have one digest, and would land the same bytes.
 * A low number is no way round that, if it came to the commit after an insider's.
 */
export function contenders<T extends { number: number; standing: Standing }>(sharers: T[]): T[] {
  const precedes = (other: T, { number, standing: { since = 0 } }: T): boolean =>
    other.number < number || (!other.standing.outsider && (other.standing.since ?? 0) < since);
  return sharers.filter(
    (one) =>
      !one.standing.outsider ||
      !sharers.some((other) => other.standing.base === one.standing.base && precedes(other, one)),
  );
}

/** A place of its own for one dispatch, command or tool call. Their checks are required by nobody, so none is shared. */
export function ownPlace(commit: Oid, check: string, proposal: string): Place {
  return { commit, name: `${check}#${proposal}` };
}

export function checkRunName({ name }: Place): string {
  return name.split("#")[0] as string;
}
