const PULL = "pullRequest: PullRequest";
const ISSUE = "issue: Issue";
const ENTRY = "mergeQueueEntry: MergeQueueEntry";
const MERGE =
  "pullRequestId: ID! mergeMethod: PullRequestMergeMethod expectedHeadOid: GitObjectID " +
  "commitHeadline: String commitBody: String";

/** The fields of each mutation's input, and those of its payload. */
const MUTATIONS: Record<string, [input: string, payload: string]> = {
  addComment: ["subjectId: ID! body: String!", "subject: Node commentEdge: IssueCommentEdge"],
  updateIssueComment: ["id: ID! body: String!", "issueComment: IssueComment"],
  addReaction: ["subjectId: ID! content: ReactionContent!", "reaction: Reaction subject: Reactable"],
  createIssue: ["repositoryId: ID! title: String! body: String", ISSUE],
  updateIssue: ["id: ID! title: String body: String", ISSUE],
  closeIssue: ["issueId: ID! stateReason: IssueClosedStateReason", ISSUE],
  reopenIssue: ["issueId: ID!", ISSUE],
  createPullRequest: [
    "repositoryId: ID! baseRefName: String! headRefName: String! title: String! body: String draft: Boolean " +
      "maintainerCanModify: Boolean",
    PULL,
  ],
  updatePullRequest: ["pullRequestId: ID! title: String body: String baseRefName: String", PULL],
  updatePullRequestBranch: [
    "pullRequestId: ID! expectedHeadOid: GitObjectID updateMethod: PullRequestBranchUpdateMethod",
    PULL,
  ],
  closePullRequest: ["pullRequestId: ID!", PULL],
  reopenPullRequest: ["pullRequestId: ID!", PULL],
  convertPullRequestToDraft: ["pullRequestId: ID!", PULL],
  markPullRequestReadyForReview: ["pullRequestId: ID!", PULL],
  addPullRequestReview: [
    "pullRequestId: ID! event: PullRequestReviewEvent body: String commitOID: GitObjectID",
    "pullRequestReview: PullRequestReview",
  ],
  mergePullRequest: [MERGE, PULL],
  enablePullRequestAutoMerge: [MERGE, PULL],
  enqueuePullRequest: ["pullRequestId: ID! expectedHeadOid: GitObjectID", ENTRY],
  dequeuePullRequest: ["id: ID!", ENTRY],
};

const declared = Object.entries(MUTATIONS).map(([name, [input, payload]]) => {
  const type = name.charAt(0).toUpperCase() + name.slice(1);
  return `
extend type Mutation { ${name}(input: ${type}Input!): ${type}Payload }
input ${type}Input { ${input} clientMutationId: String }
type ${type}Payload { ${payload} clientMutationId: String }`;
});

export const MUTATION_SCHEMA = `
type Mutation
${declared.join("")}
type IssueCommentEdge { node: IssueComment }
enum PullRequestBranchUpdateMethod { MERGE }
enum IssueClosedStateReason { COMPLETED NOT_PLANNED }
enum PullRequestReviewEvent { COMMENT APPROVE REQUEST_CHANGES }
`;
