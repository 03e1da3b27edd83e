import { z } from "zod";
import { unless } from "../core/errors.ts";
import type { Account } from "../core/ids.ts";
import { ROLES, type Role } from "../core/policy/approver.ts";
import { type Connection, EVERY_PAGE, type RepositoryConnection } from "./connection.ts";
import { restAccount } from "./shapes.ts";

const permission = z.object({
  permission: z.enum(ROLES),
  role_name: z.string().optional(),
  user: z.object({ id: z.number() }).nullable(),
});

type Collaborator = { id: number; role: Role };

/** Whoever has this login now, and their role in the repository. */
export async function readCollaborator(github: RepositoryConnection, login: string): Promise<Collaborator | null> {
  const route = "GET /repos/{owner}/{repo}/collaborators/{username}/permission";
  const reply = await github.find(route, { username: login }, permission);
  if (!reply?.user) return null;
  // `permission` folds maintain into write, and stands in for a custom role.
  return { id: reply.user.id, role: ROLES.find((role) => role === reply.role_name) ?? reply.permission };
}

/** `team` is `organization/slug`. An invitation that is still pending is no membership. */
export async function isTeamMember(github: Connection, team: string, login: string): Promise<boolean> {
  const [org, slug] = team.split("/");
  const route = "GET /orgs/{org}/teams/{team_slug}/memberships/{username}";
  const found = await github.find(route, { org, team_slug: slug, username: login }, z.object({ state: z.string() }));
  return found?.state === "active";
}

const COPILOT_REVIEW = "copilot-pull-request-reviewer";

const timelineEvent = z.object({
  event: z.string().optional(),
  actor: restAccount.nullish(),
  performed_via_github_app: z.object({ slug: z.string().optional() }).nullish(),
  requested_reviewer: restAccount.nullish(),
});

/**
 * Those who set Copilot to work on a pull request. Its code review starts with the same event, which is known by its
 * app, or if it names none by coming straight after the same person's request for that review.
 */
export async function readRequesters(github: RepositoryConnection, number: number): Promise<Account[]> {
  const route = "GET /repos/{owner}/{repo}/issues/{issue_number}/timeline";
  const events = await github.list(route, { issue_number: number }, z.array(timelineEvent), EVERY_PAGE);
  return events.flatMap(({ event, actor, performed_via_github_app: app }, index) => {
    if (event !== "copilot_work_started" || !actor) return [];
    const before = events[index - 1];
    const asked = before?.event === "review_requested" && before.actor?.id === actor.id;
    const reviewer = asked ? before.requested_reviewer : null;
    const review = app?.slug ? app.slug === COPILOT_REVIEW : reviewer?.bot && /^copilot\b/i.test(reviewer.login);
    return review ? [] : [actor];
  });
}

export function readAccount(github: Connection, login: string): Promise<Account | null> {
  return github.find("GET /users/{username}", { username: login }, restAccount);
}

/**
 * The first hundred members of `organization/slug`, those of its child teams included. Null unless the repository's
 * owner has such a team: no other's can be given access to it.
 */
export async function readTeamMembers(github: RepositoryConnection, team: string): Promise<Account[] | null> {
  const [org, slug] = team.toLowerCase().split("/");
  if (org !== github.repository.owner.toLowerCase()) return null;
  const route = "GET /orgs/{org}/teams/{team_slug}/members";
  return unless([404], github.list(route, { org, team_slug: slug }, z.array(restAccount), 1));
}
