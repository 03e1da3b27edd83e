import { z } from "zod";
import type { RepositoryConnection } from "./connection.ts";
import { unless } from "./github-error.ts";
import type { RequiredCheck } from "./read-required.ts";

const EVERY_PAGE = Number.POSITIVE_INFINITY;

const rule = z.object({
  parameters: z
    .object({
      required_status_checks: z
        .array(z.object({ context: z.string(), integration_id: z.number().nullish() }))
        .optional(),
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

export type Ruleset = z.infer<typeof ruleset>;
export type BypassActor = z.infer<typeof bypassActor>;

export function checksOf({ parameters }: z.infer<typeof rule>): RequiredCheck[] {
  return (parameters?.required_status_checks ?? []).map((one) => ({
    name: one.context,
    app: one.integration_id ?? null,
  }));
}

/** What the active rulesets require on a branch, which need not exist. */
export async function readRulesetChecks(
  github: RepositoryConnection,
  branch: string,
): Promise<(RequiredCheck & { ruleset: number })[]> {
  const schema = z.array(rule.extend({ ruleset_id: z.number() }));
  const rules = await github.list("GET /repos/{owner}/{repo}/rules/branches/{branch}", { branch }, schema, EVERY_PAGE);
  return rules.flatMap((one) => checksOf(one).map((check) => ({ ...check, ruleset: one.ruleset_id })));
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

export async function readBranchNames(github: RepositoryConnection): Promise<string[]> {
  const schema = z.array(z.object({ name: z.string() }));
  return (await github.list("GET /repos/{owner}/{repo}/branches", {}, schema, EVERY_PAGE)).map(({ name }) => name);
}
