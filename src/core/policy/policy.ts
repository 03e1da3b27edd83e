import { z } from "zod";
import { calls, commands } from "./calls.ts";
import {
  choice,
  deadline,
  distinct,
  duration,
  flag,
  glob,
  globs,
  hasScope,
  INCLUDES,
  integer,
  name,
  object,
  obligation,
  rules,
  scope,
  section,
  set,
  user,
} from "./fields.ts";
import { expand, isIncluding } from "./glob.ts";
import { keyHolders, merged } from "./keys.ts";
import { AGENT_NAMES, MARKED_AGENTS } from "./known-agents.ts";
import { MAX_APPROVALS, members, type Pool, withDefaultPermission } from "./pool.ts";

export const POLICY_PATH = ".github/countersign.yml";

const MAX_PATTERNS = 2000;

const branches = set(glob.transform((pattern) => pattern.replace(/^(!?)refs\/heads\//, "$1")));

const pool = {
  ...members,
  codeowners: flag.prefault(false).describe("Also require an approval from the code owners of each changed file."),
};

const agent = object({
  users: set(user).prefault([]).describe("The agent's accounts, by id or login. A built-in agent needs none."),
  branches: branches
    .prefault([])
    .describe("A pull request from such a branch is governed, and held to `may`. This grants nothing."),
  may: object({
    paths: globs.optional().describe("The only files that it may change."),
    workflows: globs.optional().describe("The only workflows that it may dispatch."),
    commands: commands.optional().describe("The only commands that it may propose: plain ones that start like these."),
    tools: globs.optional().describe("The only tools whose calls it may propose."),
    uses: integer(0).optional().describe("How many of its proposals may pass."),
    expires: deadline.optional().describe("The last day (UTC), or the time, until which its proposals may pass."),
  })
    .optional()
    .describe("Its capability, which no command can widen. Left out, the agent may propose anything."),
});

const agents = z.record(name, section(agent)).superRefine((all, context) => {
  for (const [key, { may, users, branches }] of Object.entries(all)) {
    const known = AGENT_NAMES.has(key.toLowerCase()) || MARKED_AGENTS.has(key.toLowerCase());
    if (!may || known || users.length + branches.length > 0) continue;
    const message = "capabilities attach to accounts: list the agent's users";
    context.addIssue({ code: "custom", path: [key, "may"], message });
  }
});

const approvals = (min: number) => integer(min, MAX_APPROVALS);

const riskRule = object({
  class: choice("low", "moderate", "high", "critical").describe(
    "The class of these files, unless a built-in pattern or another rule gives a higher one.",
  ),
  paths: globs
    .refine((list) => list.length > 0, "name at least one path")
    .meta({ minItems: 1, ...INCLUDES, description: "The files that the rule applies to." }),
  approvals: approvals(1).optional().describe("How many approvals a change to these files needs."),
  approvers: object(pool)
    .transform(withDefaultPermission)
    .optional()
    .describe("Who has to give them. Default: the policy's approvers."),
  override: flag
    .optional()
    .describe("Lower a built-in HIGH to this rule's class, low or moderate. It never lowers CRITICAL. Default: false."),
})
  .refine((rule) => !rule.override || rule.class === "low" || rule.class === "moderate", {
    path: ["override"],
    error: "it lowers a built-in HIGH, so the class has to be low or moderate",
  })
  // Left out at its default, so that it changes no policy's digest.
  .transform(({ override, ...rule }) => ({ ...rule, ...(override ? { override } : {}) }));

const criterion = object({
  ...scope,
  agents: set(user).optional().describe("The agents that it is for, by name, login or id. Default: all."),
})
  .refine(...hasScope)
  .meta({
    anyOf: ["paths", "workflows"].map((key) => ({
      required: [key],
      properties: { [key]: { type: "array", minItems: 1 } },
    })),
  });

export const EXTENDS = choice("organization");

export const policySchema = object({
  extends: EXTENDS.optional().describe(
    "Start from the organization's policy. This file's keys replace its keys, and its rules are added to.",
  ),
  required: flag
    .optional()
    .describe("In an organization's policy: it also holds in repositories that have their own. Default: false."),
  mode: choice("enforce", "observe")
    .prefault("enforce")
    .describe("observe reports each verdict and blocks nothing. Default: enforce."),
  govern: choice("agents", "everyone")
    .prefault("agents")
    .describe("Whose pull requests need an approval. Default: agents."),
  branches: branches
    .refine((list) => list.some(isIncluding), "name at least one branch")
    .optional()
    .meta({ ...INCLUDES, description: "The base branches that get the required check. Default: the default branch." }),
  objective: choice("optional", "required")
    .prefault("optional")
    .describe("Whether a proposal needs an accepted objective to pass. Default: optional."),
  outsiders: choice("govern", "pass")
    .optional()
    .describe("Whether a pull request from someone without write permission is governed. Default: govern."),
  trusted: rules(user).describe("Bots whose own work counts as a person's, by login or id. They can never approve."),
  agents: section(agents).describe("Agents by name, with their accounts and what each may do."),
  approvers: section(
    object({
      ...pool,
      exclude: set(choice("author", "pushers", "requester"))
        .prefault(["author", "pushers"])
        .describe("Whose approval does not count. Default: author and pushers."),
      reviews: flag
        .optional()
        .describe(
          "Whether Approve, Request changes and commands in a review count. An app can write one. Default: false.",
        ),
      keys: section(keyHolders).describe(
        "SSH public keys by login or id. Whoever has one lets things through only by signature.",
      ),
      self: choice("never", "signed")
        .optional()
        .describe("With signed, `exclude` does not rule out someone who has a key. Default: never."),
    })
      .refine(({ self, keys }) => self !== "signed" || !Array.isArray(keys) || keys.length > 0, {
        path: ["self"],
        error: "nobody can sign: list a key under `keys`",
      })
      .transform(withDefaultPermission),
  ).describe("Who may approve."),
  approvals: section(
    object({
      low: approvals(0).prefault(1).describe("For prose. Default: 1."),
      moderate: approvals(0)
        .prefault(1)
        .describe("For ordinary code. 0 holds only where a criterion covers the change. Default: 1."),
      high: approvals(0).prefault(1).describe("For deletions, dependencies, migrations, modes and links. Default: 1."),
      critical: approvals(1)
        .prefault(1)
        .describe("For workflows, CODEOWNERS, this policy and agents' instructions. Default: 1."),
    }),
  ).describe("How many people must approve a change of each class."),
  expires: section(
    object({
      pull_request: duration.prefault("14d").describe("For a pull request. Default: 14d."),
      dispatch: duration.prefault("1h").describe("For a workflow dispatch. Default: 1h."),
    }),
  ).describe("How long an approval lasts, such as 30m, 12h or 14d."),
  risk: rules(riskRule).describe("Classes and approvers for paths, on top of the built-in classes."),
  criteria: rules(criterion).describe(
    "Changes that are called for without an objective. HIGH and CRITICAL changes need a criterion.",
  ),
  calls: calls.describe("What commands, tool calls and an agent's own writing of files need."),
  obligations: rules(obligation)
    .refine(
      (list) => new Set(list.map(({ id }) => id.toLowerCase())).size === list.length,
      "two obligations have the same id",
    )
    .describe("Checks that must succeed on the head commit of every proposal."),
  carry_over: choice("never", "clean-merge")
    .prefault("never")
    .describe("With clean-merge, an approval survives an update from the base that merges cleanly. Default: never."),
  labels: flag.optional().describe("Whether pull requests that wait for an approval get a label. Default: false."),
})
  .refine((policy) => !(policy.extends && policy.required), {
    path: ["required"],
    error: "only an organization's policy can be required, and that one extends nothing",
  })
  .transform((policy) => {
    // An agent that Countersign knows by name needs no `users`.
    const agents = Object.entries(policy.agents).map(([key, one]) => {
      const known = AGENT_NAMES.get(key.toLowerCase());
      return [key, { ...one, users: one.users.length === 0 && known ? [known] : one.users }] as const;
    });
    const byName = new Map<string, readonly (string | number)[]>([
      ...[...AGENT_NAMES].map(([key, id]) => [key, [id]] as const),
      ...agents.map(([key, one]) => [key.toLowerCase(), one.users] as const),
    ]);
    const criteria = policy.criteria.map((criterion): typeof criterion => ({
      ...criterion,
      agents: criterion.agents && distinct(criterion.agents.flatMap((one) => byName.get(String(one)) ?? [one])),
    }));
    const { extends: _, required, outsiders, trusted, approvers, calls, labels, ...rest } = policy;
    const { reviews, keys, self, ...pool } = approvers;
    return {
      ...rest,
      agents: Object.fromEntries(agents),
      criteria,
      // These are left out at their defaults: a policy's digest is its meaning, and another digest voids approvals.
      approvers: {
        ...pool,
        ...(reviews ? { reviews } : {}),
        ...(keys.length > 0 ? { keys } : {}),
        ...(self === "signed" ? { self } : {}),
      },
      ...(outsiders === "pass" ? { outsiders } : {}),
      ...(trusted.length > 0 ? { trusted } : {}),
      ...(calls.length > 0 ? { calls } : {}),
      ...(labels ? { labels } : {}),
      ...(required ? { required } : {}),
    };
  })
  .refine((policy) => {
    const agents = Object.values(policy.agents);
    const patterns = [
      policy.branches,
      ...policy.risk.map(({ paths }) => paths),
      ...policy.criteria.flatMap(({ paths, workflows }) => [paths, workflows]),
      ...agents.flatMap(({ branches, may }) => [branches, may?.paths, may?.workflows, may?.tools]),
      ...(policy.calls ?? []).flatMap(({ tools, files }) => [tools, files]),
    ].flatMap((list) => list ?? []);
    const commands = [...(policy.calls ?? []), ...agents.map(({ may }) => may)].flatMap((one) => one?.commands ?? []);
    return patterns.reduce((sum, pattern) => sum + expand(pattern).length, commands.length) <= MAX_PATTERNS;
  }, `more than ${MAX_PATTERNS} patterns, counting each alternative in braces`);

/** One file's meaning: defaults filled in, lists sorted, agents' names replaced by their accounts, times in milliseconds. */
export type Layer = z.output<typeof policySchema> & {
  /** With `extends`, the names of the rules that came from the organization's policy. */
  inherited?: string[];
};

/**
 * What holds in a repository. `floor` is its organization's required policy, where it has its own too. If just one of
 * the two enforces, this is that one, and `observing` the other: see `layers.ts`.
 */
export type Policy = Layer & { floor?: Layer; observing?: Layer };

export const DEFAULT_POLICY: Policy = policySchema.parse({});

/** The same policy with each account, as the file gave it, passed through `replace`. */
export function mapUsers(policy: Policy, replace: (user: string | number) => string | number): Policy {
  const users = (list: Pool["users"]): Pool["users"] => distinct(list.map(replace));
  const within = <T extends Pick<Pool, "users">>(holder: T): T => ({ ...holder, users: users(holder.users) });
  const keys = policy.approvers.keys?.map((holder) => ({ ...holder, user: replace(holder.user) }));
  return {
    ...policy,
    ...(policy.floor && { floor: mapUsers(policy.floor, replace) }),
    ...(policy.observing && { observing: mapUsers(policy.observing, replace) }),
    agents: Object.fromEntries(Object.entries(policy.agents).map(([key, one]) => [key, within(one)])),
    approvers: { ...within(policy.approvers), ...(keys && { keys: merged(keys) }) },
    ...(policy.trusted && { trusted: users(policy.trusted) }),
    ...(policy.calls && {
      calls: distinct(policy.calls.map((one) => ({ ...one, approvers: one.approvers && within(one.approvers) }))),
    }),
    risk: distinct(policy.risk.map((rule) => ({ ...rule, approvers: rule.approvers && within(rule.approvers) }))),
    criteria: distinct(policy.criteria.map((one) => ({ ...one, agents: one.agents && users(one.agents) }))),
  };
}
