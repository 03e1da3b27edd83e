import type { Oid } from "./ids.ts";
import type { Report } from "./report.ts";
import type { Publication } from "./resolve-reference.ts";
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
}

/** A place of its own for one dispatch, command or tool call. Their checks are required by nobody, so none is shared. */
export function ownPlace(commit: Oid, check: string, proposal: string): Place {
  return { commit, name: `${check}#${proposal}` };
}

export function checkRunName({ name }: Place): string {
  return name.split("#")[0] as string;
}
