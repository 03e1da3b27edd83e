import type { Caller } from "../caller.ts";
import { roleOf } from "../model/permissions.ts";
import { findIssue, findPull, pullsOf, threadState } from "../model/threads.ts";
import { nodeId } from "../payloads/node-id.ts";
import { webUrl } from "../payloads/urls.ts";
import { type IssueRecord, isPull } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { type CollaboratorArguments, collaboratorConnection } from "./collaborator-connection.ts";
import { connection, type PageArguments } from "./connection.ts";
import { objectNode, refNode } from "./git-nodes.ts";
import { QueryError, resolved } from "./query-error.ts";
import { queueNode } from "./queue-nodes.ts";
import { threadNode } from "./thread-node.ts";

interface PullFilter extends PageArguments {
  states?: string[] | null;
  baseRefName?: string | null;
  headRefName?: string | null;
  orderBy?: { field: "CREATED_AT" | "UPDATED_AT"; direction: "ASC" | "DESC" } | null;
}

export function repositoryNode(world: World, repo: Repository): object {
  const { id, name, allows, defaultBranch } = repo.record;
  const thread = (issue: IssueRecord | undefined, kind: string, number: number): object =>
    threadNode(world, repo, resolved(issue, `${kind} with the number of ${number}`));
  let objects = 0;
  return {
    __typename: "Repository",
    id: nodeId("Repository", id),
    databaseId: id,
    name,
    nameWithOwner: repo.fullName,
    url: webUrl(world, repo),
    isFork: repo.record.parent !== undefined,
    isPrivate: repo.record.private,
    viewerPermission: (_: unknown, viewer: Caller) =>
      viewer.credential === "installation" ? null : roleOf(repo, viewer.account).toUpperCase(),
    pushedAt: () => world.store.activity.of(id).at(-1)?.timestamp,
    mergeQueue: ({ branch }: { branch?: string | null }) => queueNode(world, repo, branch ?? defaultBranch),
    collaborators: (args: CollaboratorArguments, viewer: Caller) => collaboratorConnection(world, repo, viewer, args),
    mergeCommitAllowed: allows.merge,
    squashMergeAllowed: allows.squash,
    rebaseMergeAllowed: allows.rebase,
    defaultBranchRef: () => refNode(world, repo, `refs/heads/${defaultBranch}`),
    ref: ({ qualifiedName }: { qualifiedName: string }) => refNode(world, repo, qualifiedName),
    object: ({ oid, expression }: { oid?: string | null; expression?: string | null }) => {
      if (oid && !/^[0-9a-f]{40}$/.test(oid)) throw new QueryError("INVALID", `${oid} is not a GitObjectID.`);
      if (++objects > world.limits.objectsPerQuery)
        throw new QueryError("RESOURCE_LIMITS_EXCEEDED", "Resource limits for this query exceeded.");
      return objectNode(world, repo, oid ?? expression ?? "");
    },
    issue: ({ number }: { number: number }) => {
      const issue = findIssue(world, repo, number);
      return thread(issue && !isPull(issue) ? issue : undefined, "an Issue", number);
    },
    pullRequest: ({ number }: { number: number }) => thread(findPull(world, repo, number), "a PullRequest", number),
    issueOrPullRequest: ({ number }: { number: number }) =>
      thread(findIssue(world, repo, number), "an issue or pull request", number),
    pullRequests: (args: PullFilter) => {
      const pulls = pullsOf(world, repo)
        .filter((pull) => args.states?.includes(threadState(pull).toUpperCase()) ?? true)
        .filter(
          ({ base, head }) =>
            base.ref === (args.baseRefName ?? base.ref) && head.ref === (args.headRefName ?? head.ref),
        );
      if (args.orderBy?.field === "UPDATED_AT") pulls.sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
      if (args.orderBy?.direction === "DESC") pulls.reverse();
      return connection(world, args, pulls, (pull) => threadNode(world, repo, pull));
    },
  };
}
