/**
 * The adapter for GitHub. Each file holds the requests about one of GitHub's concepts, as functions of a connection,
 * with the schemas that their answers must fit. This one binds those that a job may make into its port.
 */

import { type Bound, bind } from "../core/bind.ts";
import type { Repository } from "../core/repository.ts";
import { readActivity, readBranchActivity, readForkPushes, readLatestPushes } from "./activity.ts";
import { overwriteCheckRuns, readGreens, writeCheck } from "./checks.ts";
import { createComment, react, readComment, readOwnComments, updateAndAdd, updateComment } from "./comments.ts";
import { findMergeBase, readAncestor, readComparison, readForkPoint } from "./comparison.ts";
import type { RepositoryConnection } from "./connection.ts";
import { createIssue, readIssue, readIssueText, readOpenIssuesBy } from "./issues.ts";
import { readLanded } from "./landed.ts";
import { readGroup } from "./merge-queue.ts";
import { hasCommit, readBlob, readObjectIds, readSources, resolveRef } from "./objects.ts";
import { readCommitsEverProposed, readMovesSince, readPullsSince } from "./past-heads.ts";
import { isTeamMember, readAccount, readCollaborator, readRequesters, readTeamMembers } from "./people.ts";
import { readProofs } from "./proofs.ts";
import { isGuarded } from "./protection.ts";
import {
  readLayersOn,
  readMergedHeads,
  readOpeningApp,
  readPullRequest,
  readRebaseable,
  readStackBranch,
  readStacker,
} from "./pull-request.ts";
import { readOpenPullRequests, readOverview, readPolicySource } from "./repository.ts";
import {
  cancelRun,
  readAttempt,
  readDispatchedRuns,
  readRecentRuns,
  readRun,
  readWaitingEnvironments,
  reviewDeployment,
  sendDispatch,
} from "./runs.ts";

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
