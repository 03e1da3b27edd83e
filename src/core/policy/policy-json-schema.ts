import { z } from "zod";
import { policySchema } from "./policy.ts";

export const SCHEMA_FILE = "countersign.schema.json";

/** The text of the policy's JSON Schema, in the draft that editors know best. */
export function policyJsonSchema(): string {
  const { $schema, ...schema } = z.toJSONSchema(policySchema, { io: "input", target: "draft-7" });
  // A file that holds only comments is null.
  return `${JSON.stringify({ $schema, title: "Countersign policy", ...schema, type: ["object", "null"] }, null, 2)}\n`;
}
