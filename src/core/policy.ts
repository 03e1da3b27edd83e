import { z } from "zod";
import {
  choice,
  deadline,
  distinct,
  duration,
  flag,
  glob,
  globs,
  hasScope,
  integer,
  name,
  object,
  obligation,
  rules,
  scope,
  section,
  set,
  team,
  user,
} from "./fields.ts";
import { AGENT_NAMES } from "./known-agents.ts";

export const POLICY_PATH = ".github/countersign.yml";

const MAX_APPROVALS = 20;
const MAX_PATTERNS = 2000;

const branches = set(glob.transform((pattern) => pattern.replace(/^(!?)refs\/heads\//, "$1")));

const pool = {
  permission: choice("write", "maintain", "admin").optional(),
  users: set(user).prefault([]),
  teams: set(team).prefault([]),
  codeowners: flag.prefault(false),
};

/** Naming nobody means everyone with write permission. */
function withDefaultPermission<T extends { permission?: string | undefined; users: unknown[]; teams: unknown[] }>(
  given: T,
) {
  const nobody = given.users.length + given.teams.length === 0;
  return { ...given, permission: (given.permission ?? (nobody ? "write" : null)) as Pool["permission"] };
}

/** Those who have the permission, are among the users, or are in one of the teams. */
export interface Pool {
  permission: "write" | "maintain" | "admin" | null;
  users: (string | number)[];
  teams: string[];
}

const agent = object({
  users: set(user).prefault([]),
  branches: branches.prefault([]),
  may: object({
    paths: globs.optional(),
    workflows: globs.optional(),
    uses: integer(0).optional(),
    expires: deadline.optional(),
  }).optional(),
});

const approvals = (min: number) => integer(min, MAX_APPROVALS);

export const policySchema = object({
  mode: choice("enforce", "observe").prefault("enforce"),
  govern: choice("agents", "everyone").prefault("agents"),
  branches: branches
    .refine((list) => list.some((pattern) => !pattern.startsWith("!")), "name at least one branch")
    .optional(),
  objective: choice("optional", "required").prefault("optional"),
  agents: section(z.record(name, agent)),
  approvers: section(
    object({
      ...pool,
      exclude: set(choice("author", "pushers", "requester")).prefault(["author", "pushers"]),
    }).transform(withDefaultPermission),
  ),
  approvals: section(
    object({
      low: approvals(0).prefault(1),
      moderate: approvals(0).prefault(1),
      high: approvals(0).prefault(1),
      critical: approvals(1).prefault(1),
    }),
  ),
  expires: section(object({ pull_request: duration.prefault("14d"), dispatch: duration.prefault("1h") })),
  risk: rules(
    object({
      class: choice("low", "moderate", "high", "critical"),
      paths: globs.refine((list) => list.length > 0, "name at least one path"),
      approvals: approvals(1).optional(),
      approvers: object(pool).transform(withDefaultPermission).optional(),
    }),
  ),
  criteria: rules(object({ ...scope, agents: set(user).optional() }).refine(...hasScope)),
  obligations: rules(obligation),
  carry_over: choice("never", "clean-merge").prefault("never"),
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
    const criteria = policy.criteria.map((criterion) => ({
      ...criterion,
      agents: criterion.agents && distinct(criterion.agents.flatMap((one) => byName.get(String(one)) ?? [one])),
    }));
    return { ...policy, agents: Object.fromEntries(agents), criteria };
  })
  .superRefine((policy, context) => {
    const refuse = (path: string[], message: string): void => context.addIssue({ code: "custom", path, message });
    for (const [key, { may, users }] of Object.entries(policy.agents)) {
      if (may && users.length === 0)
        refuse(["agents", key, "may"], "capabilities attach to accounts: list the agent's users");
    }
    if (new Set(policy.obligations.map(({ id }) => id.toLowerCase())).size < policy.obligations.length) {
      refuse(["obligations"], "two obligations have the same id");
    }
    const lists = [...policy.risk, ...policy.criteria, ...Object.values(policy.agents).map(({ may }) => may)];
    if (lists.flatMap((one) => one?.paths ?? []).length > MAX_PATTERNS)
      refuse([], `more than ${MAX_PATTERNS} path patterns`);
  });

/** A policy's meaning: defaults filled in, lists sorted, agents' names replaced by their accounts, times in milliseconds. */
export type Policy = z.output<typeof policySchema>;

export const DEFAULT_POLICY: Policy = policySchema.parse({});

/** The same policy with each account, as the file gave it, passed through `replace`. */
export function mapUsers(policy: Policy, replace: (user: string | number) => string | number): Policy {
  const users = (list: (string | number)[]): (string | number)[] => distinct(list.map(replace));
  const within = <T extends { users: (string | number)[] }>(holder: T): T => ({
    ...holder,
    users: users(holder.users),
  });
  return {
    ...policy,
    agents: Object.fromEntries(Object.entries(policy.agents).map(([key, one]) => [key, within(one)])),
    approvers: within(policy.approvers),
    risk: distinct(policy.risk.map((rule) => ({ ...rule, approvers: rule.approvers && within(rule.approvers) }))),
    criteria: distinct(
      policy.criteria.map((criterion) => ({ ...criterion, agents: criterion.agents && users(criterion.agents) })),
    ),
  };
}
