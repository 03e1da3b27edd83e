import { z } from "zod";
import { unless } from "../core/errors.ts";
import type { Account } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";
import { restAccount } from "./shapes.ts";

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
