import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { MAX_POLICY_BYTES, type ParsedPolicy, parsePolicy } from "../core/policy/parse-policy.ts";
import { POLICY_PATH, type Policy } from "../core/policy/policy.ts";
import { formatProblems } from "../core/policy/problem.ts";
import { printable } from "../core/printable.ts";
import { type CloneObjects, readFileAt } from "../git/clone-objects.ts";

/** Reads one byte past the limit at most, which is enough for the parser to refuse the file. */
export async function readPolicyFile(file: string): Promise<ParsedPolicy> {
  const stream = createReadStream(file, { end: MAX_POLICY_BYTES });
  const bytes = await buffer(stream).catch((cause: NodeJS.ErrnoException) => {
    const missing = `${file} does not exist. Check the name, or write a policy with \`countersign init\`.`;
    const message = cause.code === "ENOENT" ? missing : `Cannot read ${file}: ${cause.message}`;
    throw new UserError(printable(message), { cause });
  });
  return parsePolicy(bytes);
}

export async function readPolicyAt(objects: CloneObjects, commit: Oid): Promise<ParsedPolicy | null> {
  const file = await readFileAt(objects, commit, POLICY_PATH, MAX_POLICY_BYTES);
  return file === "missing" ? null : parsePolicy(file);
}

export function requireValid(file: string, parsed: ParsedPolicy): Policy {
  if ("policy" in parsed) return parsed.policy;
  const problems = formatProblems(file, parsed.problems);
  throw new UserError(`policy-invalid: repair the policy, or name another with --policy.\n${problems}`);
}
