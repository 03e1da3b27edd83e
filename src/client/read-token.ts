import { execFile } from "node:child_process";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { UserError } from "../core/errors.ts";
import { siteOfApi } from "../core/github-site.ts";
import { findOwnProgram } from "../git/find-program.ts";

/** A locked keyring can keep it waiting for a person. */
const GH_MILLISECONDS = 10_000;

/** The caller's own token for this API. */
export async function readToken(
  given: string | undefined,
  api: string,
  env: NodeJS.ProcessEnv,
  cwd: string,
): Promise<string> {
  const sources = {
    "`token`": given,
    GH_TOKEN: env.GH_TOKEN,
    GITHUB_TOKEN: env.GITHUB_TOKEN,
    GH_ENTERPRISE_TOKEN: enterpriseToken(api, env),
  };
  const [source, text] = Object.entries(sources).find(([, one]) => one) ?? ["gh's token", await askGh(api, env, cwd)];
  const token = text?.trim();
  if (!token) {
    throw new UserError(
      "There is no GitHub token. Set GH_TOKEN or GITHUB_TOKEN to your own, " +
        `or log in with \`gh auth login --hostname ${hostOf(api)}\`.`,
    );
  }
  // A header cannot hold these, and the request that then fails would be waited on as an outage.
  if (/[^ -~]/.test(token)) {
    throw new UserError(`${source} holds a character that no token has, such as a curly quote or a line break.`);
  }
  return token;
}

/** As for gh, this is only for an Enterprise Server, and never goes to github.com or GHE.com, however those are spelt. */
export function enterpriseToken(api: string, env: NodeJS.ProcessEnv): string | undefined {
  const isHosted = /(^|\.)(github|ghe)\.com\.?$/.test(new URL(api).hostname);
  return !isHosted && api.endsWith("/api/v3") ? env.GH_ENTERPRISE_TOKEN : undefined;
}

function hostOf(api: string): string {
  return new URL(siteOfApi(api).web).host;
}

async function askGh(api: string, env: NodeJS.ProcessEnv, cwd: string): Promise<string | undefined> {
  // A host's token goes only to that host's own API, so not to http://api.github.com.
  if (siteOfApi(api).api !== api) return undefined;
  const gh = findOwnProgram("gh", env, cwd);
  if (!gh) return undefined;
  // Were that one for this host, gh would not be asked.
  const options = { cwd: dirname(gh), env: { ...env, GH_ENTERPRISE_TOKEN: undefined }, timeout: GH_MILLISECONDS };
  const asked = promisify(execFile)(gh, ["auth", "token", "--hostname", hostOf(api)], options);
  return (await asked.catch(() => undefined))?.stdout;
}
