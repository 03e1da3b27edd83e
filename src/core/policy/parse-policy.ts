import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { parsedOnceInSteps } from "../parsed-once.ts";
import { atOnce, type Steps } from "../steps.ts";
import { parseYaml } from "./parse-yaml.ts";
import { type Policy, policySchema } from "./policy.ts";
import type { Problem } from "./problem.ts";

export const MAX_POLICY_BYTES = 128 * 1024;

export type ParsedPolicy = { policy: Policy } | { problems: Problem[] };

export function wholeFileProblem(message: string): { problems: Problem[] } {
  return { problems: [{ line: 1, column: 1, message }] };
}

/** A reader that would not give the file's bytes says why in their place. */
type PolicyFile = Uint8Array | "not-a-file" | "too-large";

export const parsePolicy = (bytes: PolicyFile): ParsedPolicy => atOnce(parsePolicyInSteps(bytes));

export const parsePolicyInSteps = parsedOnceInSteps(function* (bytes: PolicyFile): Steps<ParsedPolicy> {
  if (bytes === "not-a-file") return wholeFileProblem("this is not a file");
  if (bytes === "too-large" || bytes.length > MAX_POLICY_BYTES)
    return wholeFileProblem(`the file is larger than ${MAX_POLICY_BYTES / 1024} KiB`);
  if (!isUtf8(bytes)) return wholeFileProblem("the file is not UTF-8 text; save it as UTF-8");
  const parsed = yield* parseYaml(new TextDecoder().decode(bytes), policySchema);
  return "value" in parsed ? { policy: parsed.value } : parsed;
});

export const SCHEMA_FILE = "countersign.schema.json";

/** The text of the policy's JSON Schema, in the draft that editors know best. */
export function policyJsonSchema(): string {
  const { $schema, ...schema } = z.toJSONSchema(policySchema, { io: "input", target: "draft-7" });
  // A file that holds only comments is null.
  return `${JSON.stringify({ $schema, title: "Countersign policy", ...schema, type: ["object", "null"] }, null, 2)}\n`;
}
