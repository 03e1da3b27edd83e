import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { parsedOnceInSteps } from "../parsed-once.ts";
import { atOnce, type Steps } from "../steps.ts";
import { extend } from "./extend.ts";
import { inheritedRules } from "./origin.ts";
import { parseYaml } from "./parse-yaml.ts";
import { EXTENDS, type Policy, policySchema } from "./policy.ts";
import type { Problem } from "./problem.ts";

export const MAX_POLICY_BYTES = 128 * 1024;

export type ParsedPolicy = { policy: Policy } | { problems: Problem[] };

export function wholeFileProblem(message: string): { problems: Problem[] } {
  return { problems: [{ line: 1, column: 1, message }] };
}

/** A reader that would not give the file's bytes says why in their place. */
export type PolicyFile = Uint8Array | "not-a-file" | "too-large";

/** A file that says `extends` means nothing by itself, so it has a problem until `parseExtending` has read it. */
export type ParsedAlone = ParsedPolicy & { extending?: true };

const EXTENDING = z.looseObject({ extends: EXTENDS });
const ALONE = z.looseObject({ extends: z.never("it takes the organization's policy, and there is none") });
const VALUES = z.record(z.string(), z.unknown());

export const parsePolicy = (file: PolicyFile): ParsedAlone => atOnce(parsePolicyInSteps(file));

export const parsePolicyInSteps = parsedOnceInSteps(function* (file: PolicyFile): Steps<ParsedAlone> {
  let extending = false;
  const noting = (value: unknown): unknown => {
    extending = EXTENDING.safeParse(value).success;
    return value;
  };
  const parsed = yield* parseFile(file, z.preprocess(noting, policySchema));
  if (extending) return { ...((yield* parseFile(file, ALONE)) as { problems: Problem[] }), extending };
  return "value" in parsed ? { policy: parsed.value } : parsed;
});

/** A file that says `extends`, on top of the organization's, which is valid. */
export function* parseExtending(file: PolicyFile, organization: PolicyFile): Steps<ParsedPolicy> {
  const base = yield* parseFile(organization, VALUES);
  if ("problems" in base) return base;
  const parsed = yield* parseFile(
    file,
    z.preprocess((own) => extend(base.value, VALUES.parse(own)), policySchema),
  );
  if ("problems" in parsed) return parsed;
  return { policy: { ...parsed.value, inherited: inheritedRules(parsed.value, policySchema.parse(base.value)) } };
}

/** The file as an organization's policy. */
export function asOrganizations(parsed: ParsedAlone): ParsedPolicy {
  return parsed.extending ? wholeFileProblem("extends: this is the organization's policy, so leave it out") : parsed;
}

/** The file as the policy of any other repository. */
export function asRepositorys(parsed: ParsedPolicy): ParsedPolicy {
  if ("problems" in parsed) return { problems: parsed.problems };
  return parsed.policy.required
    ? wholeFileProblem("required: only the policy in the organization's .github repository can say this")
    : parsed;
}

/** Whether an organization's file is meant as a floor. No mistake elsewhere in it, or in its encoding, hides that. */
export function isRequired(file: PolicyFile, parsed: ParsedPolicy): boolean {
  if ("policy" in parsed) return parsed.policy.required === true;
  const text = typeof file === "string" ? "" : new TextDecoder().decode(file).replace(/#.*|[^\r\n -~]/g, "");
  return /(^|[{,]) *["']?required["']? *:(?! *["']?(false|no|off)\b)/im.test(text);
}

function* parseFile<T>(file: PolicyFile, schema: z.ZodType<T>): Steps<{ value: T } | { problems: Problem[] }> {
  if (file === "not-a-file") return wholeFileProblem("this is not a file");
  if (file === "too-large" || file.length > MAX_POLICY_BYTES)
    return wholeFileProblem(`the file is larger than ${MAX_POLICY_BYTES / 1024} KiB`);
  if (!isUtf8(file)) return wholeFileProblem("the file is not UTF-8 text; save it as UTF-8");
  return yield* parseYaml(new TextDecoder().decode(file), schema);
}

export const SCHEMA_FILE = "countersign.schema.json";

/** The text of the policy's JSON Schema, in the draft that editors know best. */
export function policyJsonSchema(): string {
  const { $schema, ...schema } = z.toJSONSchema(policySchema, { io: "input", target: "draft-7" });
  // A file that holds only comments is null.
  return `${JSON.stringify({ $schema, title: "Countersign policy", ...schema, type: ["object", "null"] }, null, 2)}\n`;
}
