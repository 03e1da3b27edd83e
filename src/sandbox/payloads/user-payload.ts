import type { Account } from "../accounts.ts";
import { roleOf } from "../model/permissions.ts";
import type { Repository, World } from "../world.ts";
import { nodeId } from "./node-id.ts";

export function userPayload(world: World, account: Account): object {
  const login = encodeURIComponent(account.login);
  const url = `${world.api}/users/${login}`;
  return {
    login: account.login,
    id: account.id,
    node_id: nodeId(account.type, account.id),
    type: account.type,
    site_admin: false,
    avatar_url: `${world.web}/avatars/${account.id}`,
    gravatar_id: "",
    url,
    html_url: `${world.web}/${login}`,
    followers_url: `${url}/followers`,
    following_url: `${url}/following{/other_user}`,
    gists_url: `${url}/gists{/gist_id}`,
    starred_url: `${url}/starred{/owner}{/repo}`,
    subscriptions_url: `${url}/subscriptions`,
    organizations_url: `${url}/orgs`,
    repos_url: `${url}/repos`,
    events_url: `${url}/events{/privacy}`,
    received_events_url: `${url}/received_events`,
  };
}

export function organizationPayload(world: World, organization: Account): object {
  const url = `${world.api}/orgs/${organization.login}`;
  return {
    login: organization.login,
    id: organization.id,
    node_id: nodeId(organization.type, organization.id),
    description: null,
    avatar_url: `${world.web}/avatars/${organization.id}`,
    url,
    repos_url: `${url}/repos`,
    events_url: `${url}/events`,
    hooks_url: `${url}/hooks`,
    issues_url: `${url}/issues`,
    members_url: `${url}/members{/member}`,
    public_members_url: `${url}/public_members{/member}`,
  };
}

export function authorAssociation(repo: Repository, account: Account): string {
  if (account.type === "Bot") return "NONE";
  return roleOf(repo, account) === "read" ? "CONTRIBUTOR" : "MEMBER";
}
