import { z } from "zod";
import { GitHubError, unless } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import type { BranchGuard } from "../core/policy/in-force.ts";
import { REQUIRED_CHECK } from "../core/verdict/standing.ts";
import { EVERY_PAGE, type RepositoryConnection } from "./connection.ts";
import { nodes } from "./shapes.ts";

const ruleParameters = z.object({
  required_status_checks: z.array(z.object({ context: z.string(), integration_id: z.number().nullish() })),
  strict_required_status_checks_policy: z.boolean(),
  do_not_enforce_on_create: z.boolean(),
});
const rule = z.object({ type: z.string(), parameters: ruleParameters.partial().optional() });
const activeRule = rule.extend({ ruleset_id: z.number() });
const bypassActor = z.object({
  actor_type: z.string(),
  actor_id: z.number().nullish(),
  bypass_mode: z.string().optional(),
});
const patterns = z.array(z.string()).default([]);
const targets = z.object({ include: patterns, exclude: patterns });
const ruleset = z.object({
  name: z.string(),
  target: z.string().default("branch"),
  enforcement: z.string(),
  bypass_actors: z.array(bypassActor).optional(),
  conditions: z.object({ ref_name: targets.optional() }).nullish(),
  rules: z.array(rule).default([]),
});
const classicChecks = z.object({
  enforcement_level: z.string().optional(),
  checks: z.array(z.object({ context: z.string(), app_id: z.number().nullable() })),
});
const protectedBranch = z.object({ protection: z.object({ required_status_checks: classicChecks.optional() }) });

export type Rule = z.infer<typeof rule>;
export type Ruleset = z.infer<typeof ruleset>;
export type Targets = z.infer<typeof targets>;
export type BypassActor = z.infer<typeof bypassActor>;
type ClassicCheck = RequiredCheck & { bindsAdmins: boolean };

export function checksOf({ parameters }: Rule): RequiredCheck[] {
  const checks = parameters?.required_status_checks ?? [];
  return checks.map((one) => ({ name: one.context, app: one.integration_id ?? null }));
}

/** What the active rulesets and classic protection say of a branch. */
export interface BranchRules {
  rules: z.infer<typeof activeRule>[];
  classic: ClassicCheck[];
  /** Each demand for a check of the App's name. */
  required: (ClassicCheck | (RequiredCheck & { ruleset: number }))[];
}

/** A branch with no tip does not exist yet. */
export async function readBranchRules(
  github: RepositoryConnection,
  { name: branch, tip }: { name: string; tip: Oid | null },
): Promise<BranchRules> {
  const [rules, classic] = await Promise.all([
    github.list("GET /repos/{owner}/{repo}/rules/branches/{branch}", { branch }, z.array(activeRule), EVERY_PAGE),
    tip ? readClassicChecks(github, branch) : [],
  ]);
  const checks = rules.flatMap((rule) => checksOf(rule).map((check) => ({ ...check, ruleset: rule.ruleset_id })));
  return { rules, classic, required: [...checks, ...classic].filter(({ name }) => name === REQUIRED_CHECK) };
}

/** What classic protection requires. The branch's own record says so to anyone who can read it. */
async function readClassicChecks(github: RepositoryConnection, branch: string): Promise<ClassicCheck[]> {
  const found = await github.find("GET /repos/{owner}/{repo}/branches/{branch}", { branch }, protectedBranch);
  const required = found?.protection.required_status_checks;
  if (!required || required.enforcement_level === "off") return [];
  return required.checks.map(({ context, app_id }) => ({
    name: context,
    app: app_id === -1 ? null : app_id,
    bindsAdmins: required.enforcement_level === "everyone",
  }));
}

/** Whether classic protection requires an up-to-date branch. GitHub tells only an admin: anyone else gets null. */
export async function readClassicStrict(admin: RepositoryConnection, branch: string): Promise<boolean | null> {
  const schema = z.object({ required_status_checks: z.object({ strict: z.boolean().optional() }).optional() });
  const route = "GET /repos/{owner}/{repo}/branches/{branch}/protection";
  const found = await unless([401, 403, 404], admin.rest(route, { branch }, schema));
  return found && found.required_status_checks?.strict === true;
}

/** Whether a branch has a merge queue. This is the only way to see one that classic protection requires. */
export async function readHasQueue(github: RepositoryConnection, branch: string): Promise<boolean> {
  const schema = z.object({ mergeQueue: z.object({ id: z.string() }).nullable() });
  const found = await github.query("mergeQueue(branch: $branch) { id }", { "branch: String!": branch }, schema);
  return found.mergeQueue !== null;
}

export function readRuleset(github: RepositoryConnection, id: number): Promise<Ruleset> {
  return github.rest("GET /repos/{owner}/{repo}/rulesets/{ruleset_id}", { ruleset_id: id }, ruleset);
}

/** The repository's rulesets, and those of its organization that apply to it. */
export async function readRulesets(github: RepositoryConnection): Promise<Ruleset[]> {
  const schema = z.array(z.object({ id: z.number() }));
  const rulesets: Ruleset[] = [];
  for (const { id } of await github.list("GET /repos/{owner}/{repo}/rulesets", {}, schema, EVERY_PAGE)) {
    rulesets.push(await readRuleset(github, id));
  }
  return rulesets;
}

const listedBranch = z
  .object({ name: z.string(), commit: z.object({ sha: Oid }), protected: z.boolean() })
  .transform(({ commit, ...branch }) => ({ ...branch, tip: commit.sha }));

/** `protected` says that a ruleset or a classic rule applies to it. */
export type ListedBranch = z.infer<typeof listedBranch>;

export function readBranches(github: RepositoryConnection): Promise<ListedBranch[]> {
  return github.list("GET /repos/{owner}/{repo}/branches", {}, z.array(listedBranch), EVERY_PAGE);
}

/** Creates a ruleset, and gives its id. */
export async function writeRuleset(github: RepositoryConnection, ruleset: object): Promise<number> {
  return (await github.rest("POST /repos/{owner}/{repo}/rulesets", ruleset, z.object({ id: z.number() }))).id;
}

/** A status check that a ruleset requires. `app` is null where any app, or anyone with write access, may post it. */
export interface RequiredCheck {
  name: string;
  app: number | null;
}

/** For a `Ref`. Classic branch protection does not tell an App which app a check is pinned to. */
export const REF_RULES = `name
  hintRules: rules(first: 100) { nodes { parameters {
    ... on RequiredStatusChecksParameters { requiredStatusChecks { context integrationId } }
    ... on PullRequestParameters { requiredApprovingReviewCount }
  } } }
  hintClassic: refUpdateRule { requiredStatusCheckContexts requiredApprovingReviewCount }`;

const reviews = { requiredApprovingReviewCount: z.number().nullish() };
const pinnedChecks = z.array(z.object({ context: z.string(), integrationId: z.number().nullable() })).default([]);
const refRule = z.object({ parameters: z.object({ ...reviews, requiredStatusChecks: pinnedChecks }).nullable() });
const classicRule = z.object({ ...reviews, requiredStatusCheckContexts: z.array(z.string().nullable()).nullable() });

const refRules = z
  .object({ name: z.string(), hintRules: nodes(refRule).nullable(), hintClassic: classicRule.nullable() })
  .transform(({ name, hintRules, hintClassic }) => {
    const rules = hintRules?.flatMap(({ parameters }) => parameters ?? []);
    const checks = rules?.flatMap((rule) => rule.requiredStatusChecks);
    return {
      branch: name,
      review: [...(rules ?? []), hintClassic].some((rule) => (rule?.requiredApprovingReviewCount ?? 0) > 0),
      rulesets: checks?.map(({ context, integrationId }): RequiredCheck => ({ name: context, app: integrationId })),
      classic: hintClassic?.requiredStatusCheckContexts?.filter((context) => context !== null) ?? [],
    };
  });

/** The checks that a branch requires. Null if GitHub would not say. */
export const requiredChecks = refRules.transform(({ rulesets, classic }) => (rulesets ? { rulesets, classic } : null));

export const guard = refRules.transform(
  ({ rulesets, classic, ...rest }): BranchGuard => ({
    ...rest,
    apps: rulesets?.flatMap(({ name, app }) => (name === REQUIRED_CHECK ? (app ?? []) : [])) ?? null,
    classic: classic.includes(REQUIRED_CHECK),
  }),
);

/** Whether the branch requires a review, or the check from this App. Only classic protection costs a request. */
export async function isGuarded(
  github: RepositoryConnection,
  found: BranchGuard | null,
  appId: number,
): Promise<boolean> {
  if (found === null) return false;
  if (found.review || found.apps?.includes(appId)) return true;
  const classic = found.classic ? await readClassicChecks(github, found.branch) : [];
  if (classic.some(({ name, app }) => name === REQUIRED_CHECK && app === appId)) return true;
  const { owner, name } = github.repository;
  if (found.apps === null) throw new GitHubError(`GitHub did not list the rules of ${owner}/${name}`);
  return false;
}
