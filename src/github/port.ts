/**
 * The adapter for GitHub. Each file holds the requests about one of GitHub's concepts, as functions of a connection,
 * with the schemas that their answers must fit. This one binds those that a job may make into its port.
 */

import { type Bound, bind } from "../core/bind.ts";
import type { Repository } from "../core/repository.ts";
import * as activity from "./activity.ts";
import * as checks from "./checks.ts";
import * as comments from "./comments.ts";
import * as comparison from "./comparison.ts";
import type { RepositoryConnection } from "./connection.ts";
import * as issues from "./issues.ts";
import * as labels from "./labels.ts";
import * as landed from "./landed.ts";
import * as mergeQueue from "./merge-queue.ts";
import * as objects from "./objects.ts";
import * as people from "./people.ts";
import { isGuarded } from "./protection.ts";
import * as pullRequest from "./pull-request.ts";
import * as repository from "./repository.ts";
import * as runs from "./runs.ts";

/** A job may call each function of these files that takes the connection first. */
const REQUESTS = {
  ...activity,
  ...checks,
  ...comments,
  ...comparison,
  ...issues,
  ...labels,
  ...landed,
  ...mergeQueue,
  ...objects,
  ...people,
  ...pullRequest,
  ...repository,
  ...runs,
  isGuarded,
};

export interface GitHubPort extends Bound<typeof REQUESTS, [RepositoryConnection]> {
  repository: Repository;
  /** Another repository of the same owner. */
  sibling(id: number, name: string): GitHubPort;
}

export function githubPort(connection: RepositoryConnection): GitHubPort {
  return bind(REQUESTS, [connection], {
    repository: connection.repository,
    sibling: (id: number, name: string) => githubPort(connection.beside(id, name)),
  });
}
