import { ABSENT_SCHEMA } from "./absent-features.ts";
import { PAGE } from "./connection.ts";
import { MUTATION_SCHEMA } from "./mutation-schema.ts";

const WRITTEN =
  "id: ID! fullDatabaseId: BigInt url: URI! body: String! createdAt: DateTime! updatedAt: DateTime! " +
  "lastEditedAt: DateTime author: Actor editor: Actor authorAssociation: CommentAuthorAssociation! " +
  "includesCreatedEdit: Boolean! viewerDidAuthor: Boolean! reactionGroups: [ReactionGroup!]";
const REACTIONS = `reactions(${PAGE}): ReactionConnection!`;
const THREAD =
  `${WRITTEN} number: Int! title: String! closed: Boolean! closedAt: DateTime repository: Repository! ` +
  `labels(${PAGE}): LabelConnection comments(${PAGE}): IssueCommentConnection!`;
const OWNER = `id: ID! login: String! repositories(isArchived: Boolean, ownerAffiliations: [RepositoryAffiliation], ${PAGE}): RepositoryConnection!`;
const EVENT = "id: ID! createdAt: DateTime! actor: Actor";

const CONNECTIONS = [
  "CheckRun",
  "CheckSuite",
  "Commit",
  "GitActor",
  "Issue",
  "IssueComment",
  "IssueTimelineItems",
  "Label",
  "MergeQueueEntry",
  "ProjectCard",
  "ProjectV2Item",
  "PullRequestChangedFile",
  "PullRequestCommit",
  "PullRequestReview",
  "PullRequestStackEntry",
  "PullRequestTimelineItems",
  "Reaction",
  "Repository",
  "RepositoryRule",
  "ReviewRequest",
  "StatusCheckRollupContext",
  "User",
  "UserContentEdit",
].map((node) => `type ${node}Connection { nodes: [${node}] pageInfo: PageInfo! totalCount: Int! }`);

/** The part of GitHub's schema that the sandbox serves. A test holds it against the published one. */
export const SCHEMA = `
scalar Base64String
scalar BigInt
scalar DateTime
scalar GitObjectID
scalar GitSSHRemote
scalar GitTimestamp
scalar URI

type Query {
  repository(owner: String!, name: String!): Repository
  repositoryOwner(login: String!): RepositoryOwner
  node(id: ID!): Node
  search(query: String!, type: SearchType!, ${PAGE}): SearchResultItemConnection!
  viewer: User!
}
${MUTATION_SCHEMA}
${ABSENT_SCHEMA}

enum SearchType { ISSUE }
union SearchResultItem = Issue | PullRequest
type SearchResultItemEdge { cursor: String! node: SearchResultItem }
type SearchResultItemConnection {
  edges: [SearchResultItemEdge]
  nodes: [SearchResultItem]
  pageInfo: PageInfo!
  issueCount: Int!
}

interface Node { id: ID! }
type PageInfo { hasNextPage: Boolean! hasPreviousPage: Boolean! startCursor: String endCursor: String }
${CONNECTIONS.join("\n")}

interface Actor { login: String! }
enum RepositoryAffiliation { OWNER }
interface RepositoryOwner { ${OWNER} }
type Organization implements RepositoryOwner { ${OWNER} }
type User implements Actor & Node & RepositoryOwner { ${OWNER} databaseId: Int name: String }
type Bot implements Actor & Node { id: ID! login: String! databaseId: Int }
type App { databaseId: Int slug: String! }

type Repository implements Node {
  id: ID!
  databaseId: Int
  name: String!
  nameWithOwner: String!
  owner: RepositoryOwner!
  parent: Repository
  description: String
  hasIssuesEnabled: Boolean!
  hasWikiEnabled: Boolean!
  url: URI!
  sshUrl: GitSSHRemote!
  isFork: Boolean!
  isPrivate: Boolean!
  viewerPermission: RepositoryPermission
  pushedAt: DateTime
  mergeQueue(branch: String): MergeQueue
  collaborators(login: String, ${PAGE}): RepositoryCollaboratorConnection
  mergeCommitAllowed: Boolean!
  squashMergeAllowed: Boolean!
  rebaseMergeAllowed: Boolean!
  defaultBranchRef: Ref
  ref(qualifiedName: String!): Ref
  object(oid: GitObjectID, expression: String): GitObject
  issue(number: Int!): Issue
  pullRequest(number: Int!): PullRequest
  issueOrPullRequest(number: Int!): IssueOrPullRequest
  issues(states: [IssueState!], filterBy: IssueFilters, orderBy: IssueOrder, ${PAGE}): IssueConnection!
  pullRequests(states: [PullRequestState!], baseRefName: String, headRefName: String, orderBy: IssueOrder, ${PAGE}): PullRequestConnection!
}

type PullRequestEdge { cursor: String! node: PullRequest }
type PullRequestConnection { edges: [PullRequestEdge] nodes: [PullRequest] pageInfo: PageInfo! totalCount: Int! }
input IssueFilters { assignee: String createdBy: String mentioned: String }
enum OrderDirection { ASC DESC }
enum IssueOrderField { CREATED_AT UPDATED_AT }
input IssueOrder { field: IssueOrderField! direction: OrderDirection! }

enum RepositoryPermission { ADMIN MAINTAIN WRITE TRIAGE READ }
type RepositoryCollaboratorEdge { cursor: String! permission: RepositoryPermission! node: User! }
type RepositoryCollaboratorConnection {
  edges: [RepositoryCollaboratorEdge]
  nodes: [User]
  pageInfo: PageInfo!
  totalCount: Int!
}

enum RepositoryRuleType { DELETION MERGE_QUEUE NON_FAST_FORWARD PULL_REQUEST REQUIRED_STATUS_CHECKS }
enum RuleEnforcement { DISABLED ACTIVE EVALUATE }
type RepositoryRule { id: ID! type: RepositoryRuleType! parameters: RuleParameters repositoryRuleset: RepositoryRuleset }
type RepositoryRuleset { id: ID! databaseId: Int name: String! enforcement: RuleEnforcement! }
union RuleParameters = MergeQueueParameters | PullRequestParameters | RequiredStatusChecksParameters
enum MergeQueueMergeMethod { MERGE SQUASH REBASE }
type MergeQueueParameters { mergeMethod: MergeQueueMergeMethod! }
enum PullRequestAllowedMergeMethods { MERGE SQUASH REBASE }
type PullRequestParameters { allowedMergeMethods: [PullRequestAllowedMergeMethods!] requiredApprovingReviewCount: Int! }
type StatusCheckConfiguration { context: String! integrationId: Int }
type RequiredStatusChecksParameters {
  requiredStatusChecks: [StatusCheckConfiguration!]!
  strictRequiredStatusChecksPolicy: Boolean!
  doNotEnforceOnCreate: Boolean!
}

type Ref {
  name: String!
  prefix: String!
  target: GitObject
  compare(headRef: String!): Comparison
  rules(${PAGE}): RepositoryRuleConnection
  refUpdateRule: RefUpdateRule
  branchProtectionRule: BranchProtectionRule
}
type BranchProtectionRule { requiresStrictStatusChecks: Boolean! }
type RefUpdateRule { requiredStatusCheckContexts: [String] requiredApprovingReviewCount: Int }
enum ComparisonStatus { DIVERGED AHEAD BEHIND IDENTICAL }
type CommitHistoryConnection { nodes: [Commit] }
type ComparisonCommitConnection { nodes: [Commit] pageInfo: PageInfo! totalCount: Int! }
type Comparison {
  status: ComparisonStatus!
  aheadBy: Int!
  behindBy: Int!
  baseTarget: GitObject!
  headTarget: GitObject!
  commits(${PAGE}): ComparisonCommitConnection!
}
type GitActor { name: String email: String date: GitTimestamp user: User }
interface GitObject { oid: GitObjectID! }
type Tag implements GitObject { oid: GitObjectID! name: String! target: GitObject! }
type Blob implements GitObject { oid: GitObjectID! byteSize: Int! isBinary: Boolean isTruncated: Boolean! text: String }
type Tree implements GitObject { oid: GitObjectID! entries: [TreeEntry!] }
type TreeEntry { name: String! nameRaw: Base64String! mode: Int! type: String! oid: GitObjectID! object: GitObject }
type Commit implements GitObject {
  oid: GitObjectID!
  tree: Tree!
  message: String!
  messageHeadline: String!
  messageBody: String!
  author: GitActor
  authors(${PAGE}): GitActorConnection!
  authoredDate: DateTime!
  committer: GitActor
  committedDate: DateTime!
  parents(${PAGE}): CommitConnection!
  history(first: Int): CommitHistoryConnection!
  associatedPullRequests(${PAGE}): PullRequestConnection
  checkSuites(filterBy: CheckSuiteFilter, ${PAGE}): CheckSuiteConnection
  statusCheckRollup: StatusCheckRollup
}

enum StatusState { FAILURE PENDING SUCCESS }
union StatusCheckRollupContext = CheckRun | StatusContext
type StatusCheckRollup { state: StatusState! contexts(${PAGE}): StatusCheckRollupContextConnection! }
type Workflow { name: String! }
type WorkflowRun { event: String! workflow: Workflow! }
input CheckSuiteFilter { appId: Int checkName: String }
input CheckRunFilter { appId: Int checkName: String checkType: CheckRunType }
enum CheckRunType { ALL LATEST }
enum CheckStatusState { QUEUED IN_PROGRESS COMPLETED }
enum CheckConclusionState { ACTION_REQUIRED TIMED_OUT CANCELLED FAILURE SUCCESS NEUTRAL SKIPPED }
type CheckSuite {
  databaseId: Int
  app: App
  workflowRun: WorkflowRun
  checkRuns(filterBy: CheckRunFilter, ${PAGE}): CheckRunConnection
}
type CheckRun {
  databaseId: Int
  name: String!
  status: CheckStatusState!
  conclusion: CheckConclusionState
  externalId: String
  detailsUrl: URI
  title: String
  summary: String
  text: String
  url: URI!
  startedAt: DateTime
  completedAt: DateTime
  checkSuite: CheckSuite!
  isRequired(pullRequestId: ID, pullRequestNumber: Int): Boolean!
}

union IssueOrPullRequest = Issue | PullRequest
enum IssueState { OPEN CLOSED }
enum IssueStateReason { REOPENED NOT_PLANNED COMPLETED DUPLICATE }
type Issue implements Node {
  ${THREAD}
  state: IssueState!
  stateReason: IssueStateReason
  userContentEdits(${PAGE}): UserContentEditConnection
  timelineItems(itemTypes: [IssueTimelineItemsItemType!], ${PAGE}): IssueTimelineItemsConnection!
}

type UserContentEdit { editedAt: DateTime! diff: String }

enum PullRequestState { OPEN CLOSED MERGED }
enum MergeableState { MERGEABLE CONFLICTING UNKNOWN }
enum MergeStateStatus { DIRTY UNKNOWN BLOCKED BEHIND DRAFT CLEAN }
enum PullRequestReviewDecision { CHANGES_REQUESTED APPROVED REVIEW_REQUIRED }
type PullRequest implements Node {
  ${THREAD}
  state: PullRequestState!
  isDraft: Boolean!
  isCrossRepository: Boolean!
  baseRefName: String!
  baseRefOid: GitObjectID!
  baseRef: Ref
  headRefName: String!
  headRefOid: GitObjectID!
  headRef: Ref
  headRepository: Repository
  headRepositoryOwner: RepositoryOwner
  maintainerCanModify: Boolean!
  additions: Int!
  deletions: Int!
  changedFiles: Int!
  mergeable: MergeableState!
  mergeStateStatus: MergeStateStatus!
  closingIssuesReferences(${PAGE}): IssueConnection
  reviewDecision: PullRequestReviewDecision
  merged: Boolean!
  mergedAt: DateTime
  mergedBy: Actor
  mergeCommit: Commit
  isInMergeQueue: Boolean!
  isMergeQueueEnabled: Boolean!
  mergeQueue: MergeQueue
  mergeQueueEntry: MergeQueueEntry
  stack: PullRequestStack
  stackEntry: PullRequestStackEntry
  commits(${PAGE}): PullRequestCommitConnection!
  files(${PAGE}): PullRequestChangedFileConnection
  reviews(${PAGE}): PullRequestReviewConnection
  latestReviews(${PAGE}): PullRequestReviewConnection
  timelineItems(itemTypes: [PullRequestTimelineItemsItemType!], ${PAGE}): PullRequestTimelineItemsConnection!
}
enum PatchStatus { ADDED DELETED RENAMED MODIFIED CHANGED }
type PullRequestChangedFile { path: String! additions: Int! deletions: Int! changeType: PatchStatus! }
type PullRequestCommit { commit: Commit! }
type PullRequestStack {
  id: ID!
  number: Int!
  size: Int!
  baseRefName: String!
  entries(${PAGE}): PullRequestStackEntryConnection!
}
type PullRequestStackEntry { id: ID! position: Int! pullRequest: PullRequest stack: PullRequestStack }

enum PullRequestMergeMethod { MERGE SQUASH REBASE }
enum MergeQueueEntryState { QUEUED AWAITING_CHECKS MERGEABLE UNMERGEABLE }
type MergeQueue { id: ID! configuration: MergeQueueConfiguration entries(${PAGE}): MergeQueueEntryConnection }
type MergeQueueConfiguration { mergeMethod: PullRequestMergeMethod }
type MergeQueueEntry {
  id: ID!
  position: Int!
  state: MergeQueueEntryState!
  enqueuedAt: DateTime!
  enqueuer: Actor!
  baseCommit: Commit
  headCommit: Commit
  pullRequest: PullRequest
}

type Label { id: ID! name: String! color: String! description: String }

enum IssueTimelineItemsItemType { CLOSED_EVENT REOPENED_EVENT RENAMED_TITLE_EVENT }
enum PullRequestTimelineItemsItemType {
  CLOSED_EVENT REOPENED_EVENT RENAMED_TITLE_EVENT BASE_REF_CHANGED_EVENT MERGED_EVENT HEAD_REF_FORCE_PUSHED_EVENT
  REVIEW_DISMISSED_EVENT ADDED_TO_STACK_EVENT
}
union IssueTimelineItems = ClosedEvent | ReopenedEvent | RenamedTitleEvent
union PullRequestTimelineItems =
  ClosedEvent | ReopenedEvent | RenamedTitleEvent | BaseRefChangedEvent | MergedEvent | HeadRefForcePushedEvent
  | ReviewDismissedEvent | AddedToStackEvent
type ClosedEvent implements Node { ${EVENT} }
type ReopenedEvent implements Node { ${EVENT} }
type RenamedTitleEvent implements Node { ${EVENT} }
type BaseRefChangedEvent implements Node { ${EVENT} }
type MergedEvent implements Node { ${EVENT} }
type HeadRefForcePushedEvent implements Node { ${EVENT} beforeCommit: Commit }
type AddedToStackEvent implements Node { ${EVENT} }
type ReviewDismissedEvent implements Node {
  ${EVENT}
  previousReviewState: PullRequestReviewState!
  review: PullRequestReview
}

interface Reactable { id: ID! ${REACTIONS} }
enum ReactionContent { THUMBS_UP THUMBS_DOWN LAUGH HOORAY CONFUSED HEART ROCKET EYES }
type Reaction { id: ID! content: ReactionContent! user: User }
type ReactingUserConnection { nodes: [User] pageInfo: PageInfo! totalCount: Int! }
type ReactionGroup { content: ReactionContent! users(${PAGE}): ReactingUserConnection! }

enum CommentAuthorAssociation { MEMBER CONTRIBUTOR NONE }
type IssueComment implements Node & Reactable {
  ${WRITTEN}
  ${REACTIONS}
  databaseId: Int
  isMinimized: Boolean!
  minimizedReason: String
}
enum PullRequestReviewState { COMMENTED APPROVED CHANGES_REQUESTED DISMISSED }
type PullRequestReview implements Node & Reactable {
  ${WRITTEN}
  ${REACTIONS}
  databaseId: Int
  state: PullRequestReviewState!
  submittedAt: DateTime
  commit: Commit
}
`;
