/** The addresses of github.com, of an enterprise on GHE.com, or of a GitHub Enterprise Server. */
interface GitHubSite {
  /** The root of the REST API. */
  api: string;
  web: string;
  /** Who issues the OIDC tokens of workflow runs. */
  issuer: string;
}

/** `host` is that of the site's pages or of its API. */
export function githubSite(host = "github.com", protocol = "https"): GitHubSite {
  const hosted = /^(?:api\.)?(github\.com|[a-z0-9-]+\.ghe\.com)$/.exec(host.toLowerCase())?.[1];
  if (hosted) {
    const issuer = `https://token.actions.${hosted === "github.com" ? "githubusercontent.com" : hosted}`;
    return { api: `https://api.${hosted}`, web: `https://${hosted}`, issuer };
  }
  const web = `${protocol}://${host}`;
  return { api: `${web}/api/v3`, web, issuer: `${web}/_services/token` };
}

export function siteOfApi(api: string): GitHubSite {
  const { host, protocol } = new URL(api);
  return githubSite(host, protocol.slice(0, -1));
}

/** A request to GitHub is given up after so many milliseconds. */
export const TIMEOUT = 30_000;

export function isFromFork(pull: { repositoryUrl: string; headRepository: string | null }): boolean {
  return !pull.repositoryUrl.endsWith(`/${pull.headRepository}`);
}

/** The repository whose policy stands in for those of its owner's that have none. */
export const SHARED_REPOSITORY = ".github";
