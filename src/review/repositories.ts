import { z } from "zod";
import { type Client, connect, readAccess, readAppId, readRepository, type TargetOptions } from "../client/connect.ts";
import { UserError } from "../core/errors.ts";
import { ROLES, type Role } from "../core/policy/approver.ts";
import { REQUIRED_CHECK } from "../core/verdict/standing.ts";
import { nodes, PAGE_INFO, page } from "../github/shapes.ts";
import { query, queryInPart, refusal } from "./query.ts";

/** A repository whose App is known. `role` is the caller's. */
export interface Gated {
  name: string;
  role: Role;
  client: Client;
}

export interface Failure {
  repository: string;
  error: string;
}

/** Who asks, and where to look. */
export interface Desk {
  viewer: { id: number; login: string };
  repositories: Gated[];
  failures: Failure[];
  /** Those that are left out because nothing says which App to believe there. */
  unpinned: string[];
}

const VIEWER = "viewer { databaseId login }";
const FIELDS = `name nameWithOwner viewerPermission defaultBranchRef { rules(first: 100) { nodes {
  repositoryRuleset { enforcement }
  parameters { ... on RequiredStatusChecksParameters { requiredStatusChecks { context integrationId } } }
} } }`;
const ONE = `query($owner: String!, $repo: String!) { ${VIEWER} repository(owner: $owner, name: $repo) { ${FIELDS} } }`;
const ALL = `query($owner: String!, $after: String) { ${VIEWER} repositoryOwner(login: $owner) {
  repositories(first: 50, after: $after, isArchived: false, ownerAffiliations: [OWNER]) { ${PAGE_INFO} nodes { ${FIELDS} } }
} }`;

const viewer = z
  .object({ databaseId: z.number(), login: z.string() })
  .transform(({ databaseId: id, login }) => ({ id, login }));
const required = z.object({ context: z.string(), integrationId: z.number().nullish() });
const rule = z.object({
  repositoryRuleset: z.object({ enforcement: z.string() }).nullable(),
  parameters: z.object({ requiredStatusChecks: z.array(required).optional() }).nullable(),
});
const repository = z.object({
  name: z.string(),
  nameWithOwner: z.string(),
  viewerPermission: z.string().nullable(),
  defaultBranchRef: z.object({ rules: nodes(rule.nullable()).nullable() }).nullable(),
});
type Repository = z.infer<typeof repository>;

const GIVE_ID = "Give --app-id or set COUNTERSIGN_APP_ID";

/** With `org` every repository of that account, and otherwise the one that the caller means. */
export async function openDesk(
  options: TargetOptions & { org?: string },
  env = process.env,
  cwd = process.cwd(),
): Promise<Desk> {
  const { org } = options;
  if (org !== undefined && !/^[\w-]+$/.test(org))
    throw new UserError(`${JSON.stringify(org)} is not the name of an organization.`);
  const given = readAppId(options, env);
  const access = await readAccess(options, env, cwd);
  const asked = org ? { owner: org, repo: "" } : await readRepository(options, env, cwd);
  const { octokit } = connect({ ...access, repository: asked, appId: 0 });
  const gate = (found: Repository): Gated | null => {
    const appId = given ?? pinnedApp(found);
    if (appId === null) return null;
    const role = ROLES.find((one) => one === found.viewerPermission?.toLowerCase()) ?? "none";
    const client = connect({ ...access, repository: { ...asked, repo: org ? found.name : asked.repo }, appId });
    return { name: found.nameWithOwner, role, client };
  };

  if (!org) {
    const found = await query(octokit, ONE, asked, z.object({ viewer, repository }));
    const gated = gate(found.repository);
    if (gated) return { viewer: found.viewer, repositories: [gated], failures: [], unpinned: [] };
    throw new UserError(
      `No ruleset on the default branch of ${asked.owner}/${asked.repo} pins the check to an App, and anyone can name a check countersign. ${GIVE_ID}.`,
    );
  }

  const desk: Omit<Desk, "viewer"> = { repositories: [], failures: [], unpinned: [] };
  const shape = z.object({
    viewer,
    repositoryOwner: z.object({ repositories: page(repository.nullable()) }).nullable(),
  });
  for (let after: string | null = null; ; ) {
    const { data, errors }: Awaited<ReturnType<typeof queryInPart<z.infer<typeof shape>>>> = await queryInPart(
      octokit,
      ALL,
      { owner: org, after },
      shape,
    );
    if (!data.repositoryOwner)
      throw errors[0] ? refusal(errors[0]) : new UserError(`GitHub knows no organization or user ${org}.`);
    for (const [index, found] of data.repositoryOwner.repositories.nodes.entries()) {
      const name = found?.nameWithOwner ?? `a repository of ${org}`;
      try {
        const error = errors.find(({ path }) => path?.[3] === index);
        if (error || !found) throw refusal(error ?? { message: "nothing" });
        const gated = gate(found);
        if (gated) desk.repositories.push(gated);
        else desk.unpinned.push(name);
      } catch (error) {
        desk.failures.push(failureOf(name, error));
      }
    }
    after = data.repositoryOwner.repositories.next;
    if (after === null) return { ...desk, viewer: data.viewer };
  }
}

/** Only an admin can edit a ruleset, so an agent cannot put its own App there. */
function pinnedApp({ defaultBranchRef }: Repository): number | null {
  const pins = (defaultBranchRef?.rules ?? [])
    .filter((one) => (one?.repositoryRuleset?.enforcement ?? "ACTIVE") === "ACTIVE")
    .flatMap((one) => one?.parameters?.requiredStatusChecks ?? [])
    .flatMap(({ context, integrationId }) => (context === REQUIRED_CHECK && integrationId) || []);
  const apps = [...new Set(pins)];
  if (apps.length > 1) throw new UserError(`Rulesets pin the check to the Apps ${apps.join(" and ")}. ${GIVE_ID}.`);
  return apps[0] ?? null;
}

export function failureOf(repository: string, error: unknown): Failure {
  return { repository, error: (error as Error).message };
}
