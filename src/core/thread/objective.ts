import { digest } from "../digest.ts";
import type { Account, Digest } from "../ids.ts";
import type { Recorder } from "../ledger/events.ts";
import type { BindingObjective, ObjectiveStatus, Terms } from "../policy/contract.ts";

/** An issue as GitHub has it now. */
export interface IssueText {
  number: number;
  title: string;
  body: string;
  editedAt: number | null;
  /** The id of the last reopening or renaming, which the text alone would not show once undone. */
  lastEvent: string | null;
  open: boolean;
}

/** What the App remembers of an issue that a person accepted. */
export interface Objective extends BindingObjective {
  by: Account;
  author: Account | null;
  comment: string;
  at: number;
  /** The `version` and the `wording` of the issue when it was accepted. */
  version: Digest;
  wording: Digest;
}

export function wording({ title, body }: Pick<IssueText, "title" | "body">): Digest {
  return digest([title, body]);
}

/** Differs after any edit, even one that was undone. */
export function version(issue: IssueText): Digest {
  return digest([wording(issue), issue.editedAt, issue.lastEvent]);
}

/** What `/accept` names: this version of this issue, and the terms that were read from it. */
export function draftDigest(repository: number, issue: IssueText, { criteria, obligations }: Terms): Digest {
  return digest({ v: 1, repository, issue: issue.number, version: version(issue), criteria, obligations });
}

/** The objective's status, given its issue as it is now. Null is an issue that was deleted or moved. */
export function statusNow(objective: Objective, issue: IssueText | null): ObjectiveStatus {
  if (objective.status === "completed" || objective.status === "suspended") return objective.status;
  if (issue === null) return "closed";
  if (version(issue) !== objective.version) return "suspended";
  return issue.open ? objective.status : "closed";
}

export function endObjective(
  objective: Objective,
  status: ObjectiveStatus,
  by: Account | null,
  record: Recorder,
): void {
  if (status === "active" || status === objective.status) return;
  objective.status = status;
  record({ type: "objective-ended", by, status });
}

export function bindingPart(objective: Objective, status: ObjectiveStatus): BindingObjective {
  const { issue, draft, acceptance, agents, criteria, obligations } = objective;
  return { issue, draft, acceptance, agents, criteria, obligations, status };
}
