import type { Routes } from "./call.ts";

/** GitHub's description requires every one of these, whether or not the sandbox serves it. */
const INDEX = {
  current_user: "/user",
  current_user_repositories: "/user/repos",
  authorizations: "/authorizations",
  emails: "/user/emails",
  emojis: "/emojis",
  events: "/events",
  feeds: "/feeds",
  followers: "/user/followers",
  following: "/user/following{/target}",
  gists: "/gists{/gist_id}",
  issues: "/issues",
  keys: "/user/keys",
  notifications: "/notifications",
  organization: "/orgs/{org}",
  organization_repositories: "/orgs/{org}/repos",
  organization_teams: "/orgs/{org}/teams",
  public_gists: "/gists/public",
  rate_limit: "/rate_limit",
  repository: "/repos/{owner}/{repo}",
  starred: "/user/starred{/owner}{/repo}",
  starred_gists: "/gists/starred",
  user: "/users/{user}",
  user_organizations: "/user/orgs",
  user_repositories: "/users/{user}/repos",
  code_search: "/search/code?q={query}",
  commit_search: "/search/commits?q={query}",
  issue_search: "/search/issues?q={query}",
  label_search: "/search/labels?q={query}",
  repository_search: "/search/repositories?q={query}",
  user_search: "/search/users?q={query}",
};

export const metaRoutes: Routes = {
  // gh tries a token on this route.
  "GET /": ({ world }) => ({
    status: 200,
    body: {
      ...Object.fromEntries(Object.entries(INDEX).map(([name, path]) => [`${name}_url`, world.api + path])),
      current_user_authorizations_html_url: `${world.web}/settings/connections/applications{/client_id}`,
    },
  }),

  // As on a GitHub Enterprise Server. From the version, gh decides which fields and keys it may send.
  "GET /meta": ({ world }) => ({
    status: 200,
    body: {
      verifiable_password_authentication: false,
      installed_version: world.quirks.dispatchTakesRunDetails ? "3.21.0" : "3.19.0",
    },
  }),
};
