// What gh asks of every issue and pull request, and nothing in the sandbox has: assignees, milestones, projects,
// sub-issues, review requests, auto-merge and commit statuses. The answer is that there are none.
import { PAGE } from "./connection.ts";

const PLANNED = `
  assignees(${PAGE}): UserConnection!
  milestone: Milestone
  projectCards(${PAGE}): ProjectCardConnection!
  projectItems(${PAGE}): ProjectV2ItemConnection`;

export const ABSENT_SCHEMA = `
extend type Issue {
  ${PLANNED}
  isPinned: Boolean
  issueType: IssueType
  parent: Issue
  subIssues(${PAGE}): IssueConnection!
  subIssuesSummary: SubIssuesSummary!
  blockedBy(${PAGE}): IssueConnection!
  blocking(${PAGE}): IssueConnection!
}
extend type PullRequest {
  ${PLANNED}
  autoMergeRequest: AutoMergeRequest
  reviewRequests(${PAGE}): ReviewRequestConnection
}

type Milestone { number: Int! title: String! description: String dueOn: DateTime }
type Project { name: String! }
type ProjectColumn { name: String! }
type ProjectCard { project: Project! column: ProjectColumn }
type ProjectV2 { id: ID! title: String! }
type ProjectV2Item { id: ID! project: ProjectV2! fieldValueByName(name: String!): ProjectV2ItemFieldValue }
union ProjectV2ItemFieldValue = ProjectV2ItemFieldSingleSelectValue
type ProjectV2ItemFieldSingleSelectValue { optionId: String name: String }
enum IssueTypeColor { GRAY }
type IssueType { id: ID! name: String! description: String color: IssueTypeColor! }
type SubIssuesSummary { total: Int! completed: Int! percentCompleted: Int! }
type AutoMergeRequest {
  authorEmail: String
  commitBody: String
  commitHeadline: String
  mergeMethod: PullRequestMergeMethod!
  enabledAt: DateTime
  enabledBy: Actor
}
type ReviewRequest { requestedReviewer: RequestedReviewer }
union RequestedReviewer = Bot | Team | User
type Team { name: String! slug: String! organization: Organization! }
type StatusContext {
  context: String!
  state: StatusState!
  targetUrl: URI
  createdAt: DateTime!
  description: String
  isRequired(pullRequestId: ID, pullRequestNumber: Int): Boolean!
}
`;

const NONE = { totalCount: 0, nodes: [], edges: [], pageInfo: { hasNextPage: false, hasPreviousPage: false } };

/** A field that is left out here is null. */
export const ABSENT_FIELDS = {
  assignees: NONE,
  projectCards: NONE,
  projectItems: NONE,
  isPinned: false,
  subIssues: NONE,
  subIssuesSummary: { total: 0, completed: 0, percentCompleted: 0 },
  blockedBy: NONE,
  blocking: NONE,
  reviewRequests: NONE,
};
