/** What the library does with no network, on plain inputs. */

import { type Action, completeAction } from "../client/action.ts";
import { InvalidPolicy } from "../client/errors.ts";
import { digest as digestOf } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import { identifyAgent } from "../core/policy/identify-agent.ts";
import { parsePolicy as parseBytes } from "../core/policy/parse-policy.ts";
import { POLICY_PATH, type Policy } from "../core/policy/policy.ts";
import { type CallExplanation, explainCall } from "../core/verdict/explain-call.ts";

/** The SHA-256 that an approval of this action names. It takes the `action` of `countersign digest --json` too. */
export function digest(action: Action | { v: 1; kind: "pull_request" | "workflow_dispatch" }): string {
  return digestOf(completeAction(action as Action));
}

/** Throws `InvalidPolicy`, which has each problem with its line and column. */
export function parsePolicy(text: string | Uint8Array): Policy {
  const parsed = parseBytes(typeof text === "string" ? Buffer.from(text) : text);
  if ("problems" in parsed) throw new InvalidPolicy(POLICY_PATH, parsed.problems);
  // The parser keeps its results for the next caller.
  return structuredClone(parsed.policy);
}

/** The part of an action that a policy speaks of. A line of shell is `["bash", "-c", LINE]`. */
export type Call =
  | { kind: "tool"; name: string; arguments?: unknown; writes?: string[] }
  | { kind: "command"; argv: readonly string[]; env?: Record<string, string> };

/** What a call would need if this agent proposed it now. `agent` is a login, an account id or an agent's name. */
export function explain(
  policy: Policy | string,
  call: Call,
  options: { agent?: string | number } = {},
): CallExplanation {
  const { agent } = options;
  const parsed = typeof policy === "string" ? parsePolicy(policy) : policy;
  const who = identifyAgent(parsed, typeof agent === "string" ? agent.toLowerCase() : agent);
  const [name, ...args] = call.kind === "command" ? call.argv : [call.name];
  if (!name) throw new UserError("The command or tool is empty.");
  return explainCall(
    call.kind === "command" ? { kind: "command", argv: [name, ...args], env: call.env ?? {} } : call,
    who,
    Date.now(),
  );
}
