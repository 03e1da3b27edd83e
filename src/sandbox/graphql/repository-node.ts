import type { Caller } from "../caller.ts";
import { canSee } from "../model/installations.ts";
import { roleOf } from "../model/permissions.ts";
import { repositoryById } from "../model/repositories.ts";
import { findIssue, findPull } from "../model/threads.ts";
import { nodeId } from "../payloads/node-id.ts";
import { sshUrl, webUrl } from "../payloads/urls.ts";
import { type IssueRecord, isPull } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { actorNode } from "./actor-node.ts";
import { type CollaboratorArguments, collaboratorConnection } from "./collaborator-connection.ts";
import { objectNode, refNode } from "./git-nodes.ts";
import { QueryError, resolved } from "./query-error.ts";
import { queueNode } from "./queue-nodes.ts";
import { type IssueArguments, issueConnection, type PullArguments, pullConnection } from "./thread-lists.ts";
import { threadNode } from "./thread-node.ts";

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
    owner: () => actorNode(repo.record.owner),
    parent: (_: unknown, viewer: Caller) => {
      const parent = repositoryById(world, repo.record.parent ?? 0);
      return parent && canSee(parent, viewer) ? repositoryNode(world, parent) : undefined;
    },
    hasIssuesEnabled: true,
    hasWikiEnabled: false,
    url: webUrl(world, repo),
    sshUrl: () => sshUrl(world, repo),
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
    issues: (args: IssueArguments, viewer: Caller) => issueConnection(world, repo, viewer, args),
    pullRequests: (args: PullArguments) => pullConnection(world, repo, args),
  };
}
