import { z } from "zod";
import { unless } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";
import type { RequiredCheck } from "./read-required.ts";

const EVERY_PAGE = Number.POSITIVE_INFINITY;

const rule = z.object({
  type: z.string(),
  parameters: z
    .object({
      required_status_checks: z
        .array(z.object({ context: z.string(), integration_id: z.number().nullish() }))
        .optional(),
      strict_required_status_checks_policy: z.boolean().optional(),
      do_not_enforce_on_create: z.boolean().optional(),
    })
    .optional(),
});
const bypassActor = z.object({
  actor_type: z.string(),
  actor_id: z.number().nullish(),
  bypass_mode: z.string().optional(),
});
const patterns = z.array(z.string()).default([]);
const ruleset = z.object({
  name: z.string(),
  target: z.string().default("branch"),
  enforcement: z.string(),
  bypass_actors: z.array(bypassActor).optional(),
  conditions: z.object({ ref_name: z.object({ include: patterns, exclude: patterns }).optional() }).nullish(),
  rules: z.array(rule).default([]),
});
const classicChecks = z.object({
  enforcement_level: z.string().optional(),
  checks: z.array(z.object({ context: z.string(), app_id: z.number().nullable() })),
});
const protectedBranch = z.object({ protection: z.object({ required_status_checks: classicChecks.optional() }) });

export type Rule = z.infer<typeof rule>;
export type Ruleset = z.infer<typeof ruleset>;
export type BypassActor = z.infer<typeof bypassActor>;

export function checksOf({ parameters }: Rule): RequiredCheck[] {
  return (parameters?.required_status_checks ?? []).map((one) => ({
    name: one.context,
    app: one.integration_id ?? null,
  }));
}

/** The active rulesets' rules for a branch, which need not exist. */
export function readBranchRules(
  github: RepositoryConnection,
  branch: string,
): Promise<(Rule & { ruleset_id: number })[]> {
  const schema = z.array(rule.extend({ ruleset_id: z.number() }));
  return github.list("GET /repos/{owner}/{repo}/rules/branches/{branch}", { branch }, schema, EVERY_PAGE);
}

/** What classic protection requires. The branch's own record says so to anyone who can read it. */
export async function readClassicChecks(
  github: RepositoryConnection,
  branch: string,
): Promise<(RequiredCheck & { bindsAdmins: boolean })[]> {
  const found = await unless(
    [404],
    github.rest("GET /repos/{owner}/{repo}/branches/{branch}", { branch }, protectedBranch),
  );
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
