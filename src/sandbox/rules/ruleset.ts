import { z } from "zod";

export const ADMIN_ROLE = 5;

const RequiredChecks = z.object({
  required_status_checks: z.array(z.object({ context: z.string(), integration_id: z.int().optional() })),
  strict_required_status_checks_policy: z.boolean(),
  do_not_enforce_on_create: z.boolean().default(false),
});
const PullRequest = z.object({
  required_approving_review_count: z.int().min(0).max(10),
  dismiss_stale_reviews_on_push: z.boolean(),
  require_code_owner_review: z.boolean(),
  require_last_push_approval: z.boolean(),
  required_review_thread_resolution: z.boolean(),
  allowed_merge_methods: z
    .array(z.enum(["merge", "squash", "rebase"]))
    .min(1)
    .default(["merge", "squash", "rebase"]),
});
/** Only the method has an effect. Group sizes and time limits are stored and ignored. */
const MergeQueue = z.object({
  merge_method: z.enum(["MERGE", "SQUASH", "REBASE"]),
  grouping_strategy: z.enum(["ALLGREEN", "HEADGREEN"]),
  check_response_timeout_minutes: z.int(),
  max_entries_to_build: z.int(),
  max_entries_to_merge: z.int(),
  min_entries_to_merge: z.int(),
  min_entries_to_merge_wait_minutes: z.int(),
});
const Rule = z.discriminatedUnion("type", [
  z.object({ type: z.literal("required_status_checks"), parameters: RequiredChecks }),
  z.object({ type: z.literal("pull_request"), parameters: PullRequest }),
  z.object({ type: z.literal("merge_queue"), parameters: MergeQueue }),
  z.object({ type: z.literal("deletion") }),
  z.object({ type: z.literal("non_fast_forward") }),
]);
const BypassActor = z.object({
  actor_type: z.enum(["Integration", "OrganizationAdmin", "RepositoryRole", "Team", "DeployKey", "User"]),
  actor_id: z.int().nullable().default(null),
  bypass_mode: z.enum(["always", "pull_request", "exempt"]).default("always"),
});
const Patterns = z
  .array(z.string().regex(/^(~ALL$|~DEFAULT_BRANCH$|refs\/heads\/.)/, "Invalid target pattern"))
  .default([]);

export const RULE_TYPES: string[] = Rule.options.map(({ shape }) => shape.type.value);

/** A ruleset in the form that the REST API takes. */
export const Ruleset = z.object({
  name: z.string().min(1),
  target: z.literal("branch").default("branch"),
  enforcement: z.enum(["disabled", "active", "evaluate"]),
  bypass_actors: z.array(BypassActor).default([]),
  conditions: z.object({ ref_name: z.object({ include: Patterns, exclude: Patterns }).prefault({}) }).prefault({}),
  rules: z.array(Rule).default([]),
});

export type Ruleset = z.infer<typeof Ruleset>;
export type Rule = z.infer<typeof Rule>;
