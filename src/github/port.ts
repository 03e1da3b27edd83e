import { type Bound, bind } from "../core/bind.ts";
import type { Repository } from "../core/repository.ts";
import type { RepositoryConnection } from "./connection.ts";
import { findMergeBase } from "./find-merge-base.ts";
import { createIssue, readOpenIssuesBy } from "./gate-issues.ts";
import { overwriteCheckRuns } from "./overwrite-check-runs.ts";
import { readActivity, readForkPushes, readLatestPushes } from "./read-activity.ts";
import { readBlob, readObjectIds } from "./read-blob.ts";
import { readBranchActivity } from "./read-branch-activity.ts";
import { readAncestor, readComparison } from "./read-comparison.ts";
import { readGreens } from "./read-greens.ts";
import { isGuarded } from "./read-guard.ts";
import { readIssue, readIssueText } from "./read-issue.ts";
import { readLanded } from "./read-landed.ts";
import { readGroup } from "./read-merge-queue.ts";
import { readMergedHeads, readOpeningApp } from "./read-opening.ts";
import { readOverview } from "./read-overview.ts";
import { readCommitsEverProposed, readMovesSince, readPullsSince } from "./read-past-heads.ts";
import { isTeamMember, readAccount, readCollaborator, readRequesters } from "./read-people.ts";
import { readProofs } from "./read-proofs.ts";
import { readPullRequest, readRebaseable } from "./read-pull-request.ts";
import { readOpenPullRequests, readPolicySource } from "./read-repository.ts";
import { readAttempt, readDispatchedRuns, readRecentRuns, readRun, readWaitingEnvironments } from "./read-runs.ts";
import { readForkPoint, readSources } from "./read-sources.ts";
import { readLayersOn, readStackBranch, readStacker } from "./read-stack.ts";
import { readTeamMembers } from "./read-team.ts";
import { readComment, readOwnComments } from "./read-thread.ts";
import { hasCommit, resolveRef } from "./resolve-ref.ts";
import { writeCheck } from "./write-check.ts";
import { cancelRun, reviewDeployment, sendDispatch } from "./write-runs.ts";
import { createComment, react, updateAndAdd, updateComment } from "./write-thread.ts";

/** Everything that a job may ask of GitHub. Each function takes the connection first. */
const REQUESTS = {
  cancelRun,
  createComment,
  createIssue,
  findMergeBase,
  hasCommit,
  isGuarded,
  isTeamMember,
  overwriteCheckRuns,
  react,
  readAccount,
  readActivity,
  readAncestor,
  readAttempt,
  readBlob,
  readBranchActivity,
  readCollaborator,
  readComment,
  readCommitsEverProposed,
  readComparison,
  readDispatchedRuns,
  readForkPoint,
  readForkPushes,
  readGreens,
  readGroup,
  readIssue,
  readIssueText,
  readLanded,
  readLatestPushes,
  readLayersOn,
  readMergedHeads,
  readMovesSince,
  readObjectIds,
  readOpenIssuesBy,
  readOpenPullRequests,
  readOpeningApp,
  readOverview,
  readOwnComments,
  readPolicySource,
  readProofs,
  readPullRequest,
  readPullsSince,
  readRebaseable,
  readRecentRuns,
  readRequesters,
  readRun,
  readSources,
  readStackBranch,
  readStacker,
  readTeamMembers,
  readWaitingEnvironments,
  resolveRef,
  reviewDeployment,
  sendDispatch,
  updateAndAdd,
  updateComment,
  writeCheck,
};

export interface GitHubPort extends Bound<typeof REQUESTS, [RepositoryConnection]> {
  repository: Repository;
  /** Another repository of the same owner. */
  sibling(id: number, name: string): GitHubPort;
}

export function githubPort(connection: RepositoryConnection): GitHubPort {
  return {
    ...bind(REQUESTS, connection),
    repository: connection.repository,
    sibling: (id, name) => githubPort(connection.beside(id, name)),
  };
}
