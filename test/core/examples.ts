import type { Change, Entry } from "../../src/core/action/pull-request-action.ts";
import { objectId } from "../../src/core/action/tree.ts";
import { parsePolicy } from "../../src/core/policy/parse-policy.ts";
import type { Policy } from "../../src/core/policy/policy.ts";

export function entry(content: string, mode = "100644"): Entry {
  return { mode, oid: objectId("blob", Buffer.from(content)) };
}

export function added(path: string, content = `new ${path}`, mode?: string): Change {
  return { path, before: null, after: entry(content, mode) };
}

export function modified(path: string): Change {
  return { path, before: entry(`old ${path}`), after: entry(`new ${path}`) };
}

export function deleted(path: string, content = `old ${path}`): Change {
  return { path, before: entry(content), after: null };
}

export function policyOf(text: string): Policy {
  const parsed = parsePolicy(Buffer.from(text));
  if ("problems" in parsed) throw new Error(JSON.stringify(parsed.problems));
  return parsed.policy;
}
