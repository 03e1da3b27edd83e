import { z } from "zod";
import { globProblem } from "./glob.ts";

export const POLICY_PATH = ".github/countersign.yml";

const MAX_LIST = 1000;
const UNITS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

const lowerCase = (value: unknown): unknown => (typeof value === "string" ? value.trim().toLowerCase() : value);

const choice = <const T extends readonly [string, ...string[]]>(...values: T) =>
  z.preprocess(lowerCase, z.enum(values));

/** Order and repeats mean nothing in any list of the policy, so they are no change of meaning either. */
const set = <T extends z.ZodType<string | number>>(item: T) =>
  z
    .array(item)
    .max(MAX_LIST)
    .transform((items) => [...new Set(items)].sort());

/** A key with nothing after it, as when its lines are commented out, is an empty section. */
const section = <T extends z.ZodType>(schema: T) => z.preprocess((value) => value ?? {}, schema).prefault({});

const glob = z.string().superRefine((pattern, context) => {
  const problem = globProblem(pattern);
  if (problem) context.addIssue({ code: "custom", message: `the pattern ${problem}` });
});

const branches = set(glob.transform((pattern) => pattern.replace(/^(!?)refs\/heads\//, "$1")));

const user = z
  .union([z.int().positive(), z.string().regex(/^@?[\w-]{1,100}(\[bot\])?$/i)], "expected an account's id or login")
  .transform((value) =>
    /^\d{1,15}$/.test(String(value)) ? Number(value) : String(value).replace("@", "").toLowerCase(),
  );

const DURATION = "expected a duration such as 30m, 12h or 14d";
const duration = z
  .string(DURATION)
  .regex(/^[1-9]\d{0,5} ?[smhdwSMHDW]$/, DURATION)
  .transform((text) => Number.parseInt(text, 10) * UNITS[text.slice(-1).toLowerCase() as keyof typeof UNITS]);

export const policySchema = z.strictObject({
  mode: choice("enforce", "observe").prefault("enforce"),
  govern: choice("agents", "everyone").prefault("agents"),
  branches: branches
    .refine((list) => list.some((pattern) => !pattern.startsWith("!")), "name at least one branch")
    .optional(),
  agents: section(
    z.record(
      z.string().regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "an agent's name has letters, digits, dots and dashes"),
      z.strictObject({ users: set(user).prefault([]), branches: branches.prefault([]) }),
    ),
  ),
  approvers: section(
    z.strictObject({
      permission: choice("write", "maintain", "admin").prefault("write"),
      exclude: set(choice("author", "pushers")).prefault(["author", "pushers"]),
    }),
  ),
  expires: section(z.strictObject({ pull_request: duration.prefault("14d"), dispatch: duration.prefault("1h") })),
});

/** A policy's meaning: defaults filled in, lists sorted, durations in milliseconds. */
export type Policy = z.output<typeof policySchema>;

export const DEFAULT_POLICY: Policy = policySchema.parse({});

/** The same policy with each account, as the file gave it, passed through `replace`. */
export function mapUsers(policy: Policy, replace: (user: string | number) => string | number): Policy {
  const users = (list: (string | number)[]): (string | number)[] => [...new Set(list.map(replace))].sort();
  const agents = Object.entries(policy.agents).map(([name, agent]) => [name, { ...agent, users: users(agent.users) }]);
  return { ...policy, agents: Object.fromEntries(agents) };
}
