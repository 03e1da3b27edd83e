import { z } from "zod";
import { globProblem, isIncluding } from "./glob.ts";

/** The id of the GitHub Actions app, whose checks are the usual proof. */
export const GITHUB_ACTIONS = 15368;

const MAX_LIST = 1000;
const DIGITS = /^\s*\d+\s*$/;
const FLAGS = new Map<unknown, boolean>([
  ["true", true],
  ["yes", true],
  ["on", true],
  ["false", false],
  ["no", false],
  ["off", false],
]);
const UNITS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

const lowerCase = (value: unknown): unknown => (typeof value === "string" ? value.trim().toLowerCase() : value);

/** An unknown key is an error, whose message lists the known ones for `parseYaml` to choose the nearest from. */
export const object = <T extends z.ZodRawShape>(shape: T) =>
  z.strictObject(shape, {
    error: ({ code }) => (code === "unrecognized_keys" ? Object.keys(shape).join() : undefined),
  });

/** A key with nothing after it, as when its lines are commented out, is an empty section. */
export const section = <T extends z.ZodType>(schema: T) =>
  z
    .preprocess((value) => value ?? {}, schema)
    .prefault({})
    .meta({ type: ["object", "null"] });

export const choice = <const T extends readonly [string, ...string[]]>(...values: T) =>
  z.preprocess(lowerCase, z.enum(values));

/** Order and repeats mean nothing in any list here, so they are no change of meaning either. */
export const set = <T extends z.ZodType>(item: T) => z.array(item).max(MAX_LIST).transform(distinct);

export function distinct<T>(items: T[]): T[] {
  const byText = new Map(items.map((item) => [JSON.stringify(item), item]));
  return [...byText.keys()].sort().map((text) => byText.get(text) as T);
}

/** A list of rules, which may be left empty like a section. */
export const rules = <T extends z.ZodType>(item: T) =>
  z
    .preprocess((value) => value ?? [], set(item))
    .prefault([])
    .meta({ type: ["array", "null"] });

export const integer = (min: number, max = Number.MAX_SAFE_INTEGER) =>
  z.preprocess(
    (value) => (typeof value === "string" && DIGITS.test(value) ? Number(value) : value),
    z
      .int()
      .min(min)
      .max(max)
      .meta({ type: ["integer", "string"], pattern: DIGITS.source }),
  );

export const flag = z.preprocess(
  (value) => FLAGS.get(lowerCase(value)) ?? value,
  z.boolean().meta({ type: ["boolean", "string"], enum: [true, false, ...FLAGS.keys()] }),
);

const wellFormed = z.string().refine((text) => text.isWellFormed(), "the text holds a lone surrogate");

export const name = z.preprocess(
  (value) => (typeof value === "number" ? String(value) : value),
  z.string().regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "a name has up to 64 letters, digits, dots and dashes"),
);

export const glob = wellFormed
  .superRefine((pattern, context) => {
    const problem = globProblem(pattern);
    if (problem) context.addIssue({ code: "custom", message: `the pattern ${problem}` });
  })
  .meta({ minLength: 1 });

/** How JSON Schema says that a list holds a pattern without `!`. */
export const INCLUDES = { contains: { type: "string", pattern: "^[^!]" } };

export const globs = set(glob)
  .refine(
    (list) => list.length === 0 || list.some(isIncluding),
    'patterns that start with ! only take away: add one that matches, such as "**"',
  )
  .meta({ anyOf: [{ maxItems: 0 }, INCLUDES] });

/** An account's id, or its login in lower case. */
export const user = z
  .union(
    [z.int().positive(), z.string().regex(/^@?[\w.-]{1,100}(\[[Bb][Oo][Tt]\])?$/)],
    "expected an account's id or login",
  )
  .transform((value) =>
    /^\d{1,15}$/.test(String(value)) ? Number(value) : String(value).replace("@", "").toLowerCase(),
  );

export const team = z
  .string()
  .regex(/^@?[\w-]+\/[\w.-]+$/, "expected a team as organization/slug")
  .transform((text) => text.replace("@", "").toLowerCase());

const DURATION = "expected a duration such as 30m, 12h or 14d";

/** In milliseconds. */
export const duration = z
  .string(DURATION)
  .regex(/^[1-9]\d{0,4} ?[smhdwSMHDW]$/, DURATION)
  .transform((text) => Number.parseInt(text, 10) * UNITS[text.slice(-1).toLowerCase() as keyof typeof UNITS]);

/** The first moment after it, in milliseconds since 1970. A date lasts to its end in UTC. */
export const deadline = z
  .union(
    [z.iso.date(), z.iso.datetime({ offset: true })],
    "expected a date such as 2027-06-30, or a time such as 2027-06-30T12:00:00Z",
  )
  .transform((text) => Date.parse(text) + (text.includes("T") ? 0 : UNITS.d));

const id = name.meta({ type: ["string", "number"] });

export const scope = {
  id: id.describe("The name that the check shows beside each change that this covers."),
  paths: globs.prefault([]).describe("The files that it covers."),
  workflows: globs.prefault([]).describe("The workflows whose dispatch it covers."),
  changes: set(choice("add", "modify", "delete"))
    .prefault(["add", "modify"])
    .describe("The kinds of change that it covers. Default: add and modify."),
};

export const hasScope = [
  ({ paths, workflows }: { paths: string[]; workflows: string[] }): boolean => paths.length + workflows.length > 0,
  "a criterion needs paths or workflows",
] as const;

export const obligation = object({
  id: id.describe("The name to use with /waive."),
  check: wellFormed.min(1).max(200).describe("The exact name of the check run."),
  app: integer(1)
    .prefault(GITHUB_ACTIONS)
    .describe(`The id of the app that must report it. Default: ${GITHUB_ACTIONS}, GitHub Actions.`),
});
