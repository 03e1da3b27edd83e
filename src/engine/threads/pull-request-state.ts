import type { Oid } from "../../core/ids.ts";
import type { Policy } from "../../core/policy/policy.ts";
import type { Provenance } from "../../core/provenance/provenance.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import type { Push } from "../../core/provenance/trail.ts";
import type { Trail } from "../../core/provenance/trail.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import type { Proposal } from "../../core/thread/proposal.ts";
import { newProposal } from "../../core/thread/proposal.ts";
import type { LivePullRequest } from "../ports.ts";
import type { Thread } from "./docket.ts";

export interface PullRequestState extends Proposal {
  number: number;
  base: string;
  mode: Policy["mode"];
  trail: Trail | null;
  /** Pushes whose digests have not been computed, because the pull request was not governed then. */
  unexamined: Push[];
  reading: Reading | null;
  /** Undefined until a pass has looked for it. */
  provenance?: Provenance & { unclaimed?: Oid[] };
  /** The ids of the last such events in the timeline. */
  reopened: string | null;
  retargeted: string | null;
  /** The issues that its body says it closes, and those of them that were accepted for another agent. */
  claims: number[];
  foreignClaims: number[];
  /** The ids of the obligations that are open. */
  unproved: string[];
  /** By account id, the comment of the last lost approval that they were told of, and whether it was their first. */
  told: Record<number, { comment: string; first: boolean }>;
  /** Its merge has been judged and recorded. */
  merged?: boolean;
}

export function pullRequestId(repository: number, number: number): string {
  return `${repository}/pull/${number}`;
}

/** Whether a pull request that targets this branch may land on another: it last did, or it has been stacked since. */
export function mayLeave(branch: string, state: PullRequestState | null, notices: ThreadNotice[]): boolean {
  return (state !== null && state.base !== branch) || notices.some(({ kind }) => kind === "redirected");
}

export function newPullRequestState(repository: number, live: LivePullRequest): PullRequestState {
  return {
    ...newProposal(pullRequestId(repository, live.number), live.author),
    number: live.number,
    base: live.base,
    mode: "enforce",
    trail: null,
    unexamined: [],
    reading: null,
    reopened: live.lastReopened?.id ?? null,
    retargeted: null,
    claims: [],
    foreignClaims: [],
    unproved: [],
    told: {},
  };
}

/** The pull request as the place where dispatches, commands and tool calls are answered. */
export function threadOf(repository: number, live: LivePullRequest): Omit<Thread, "objectives"> {
  return {
    job: { kind: "pull-request", repository, number: live.number },
    open: live.state === "OPEN",
    reopened: live.lastReopened?.id ?? null,
    url: live.url,
    repositoryUrl: live.repositoryUrl,
    defaultBranch: live.defaultBranch.name,
    defaultTip: live.defaultBranch.tip,
  };
}
