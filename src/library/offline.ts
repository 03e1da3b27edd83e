/** What the library does with no network, on plain inputs. */

import { type Action, completeAction } from "../client/action.ts";
import { InvalidPolicy } from "../client/errors.ts";
import { type Entry, keyOf, pathBytes, pullRequestAction } from "../core/action/pull-request-action.ts";
import { objectId } from "../core/action/tree.ts";
import { digest as digestOf } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import { identifyAgent } from "../core/policy/identify-agent.ts";
import { parsePolicy as parseBytes } from "../core/policy/parse-policy.ts";
import { POLICY_PATH, type Policy } from "../core/policy/policy.ts";
import { explainCall, explainProposed } from "../core/verdict/explain-call.ts";
import type { CallExplanation, Explained } from "../core/verdict/explained.ts";
import type { RiskClass } from "../core/verdict/risk-class.ts";

/**
 * The SHA-256 that an approval of this action names. Add the client's `session` to a call, if it has one. It takes the
 * `action` of `countersign digest --json` too.
 */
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

/**
 * A pull request, by the ordinary files that it changes. A path by itself is one that is modified. The App also knows
 * contents, modes, moves and code owners, so it may ask otherwise.
 */
export interface Changes {
  kind: "pull_request";
  changes: readonly (string | { path: string; kind: "add" | "modify" | "delete" })[];
}

export interface ChangesExplanation extends Explained {
  changes: { path: string; class: RiskClass; criterion: string | null }[];
}

/** `agent` is a login, an account id or an agent's name. */
type ExplainOptions = { agent?: string | number };

/** What a call, or a pull request with these changes, would need if this agent proposed it now. */
export function explain(policy: Policy | string, call: Call, options?: ExplainOptions): CallExplanation;
export function explain(policy: Policy | string, pull: Changes, options?: ExplainOptions): ChangesExplanation;
export function explain(policy: Policy | string, given: Call | Changes, { agent }: ExplainOptions = {}): Explained {
  const parsed = typeof policy === "string" ? parsePolicy(policy) : policy;
  const who = identifyAgent(parsed, typeof agent === "string" ? agent.toLowerCase() : agent);
  if (given.kind === "pull_request") return explainChanges(given, who);
  if (given.kind !== "command" && given.kind !== "tool")
    throw new UserError('Give what is to be explained a `kind` of "command", "tool" or "pull_request".');
  const [name, ...args] = given.kind === "command" ? given.argv : [given.name];
  if (!name) throw new UserError("The command or tool is empty.");
  return explainCall(
    given.kind === "command" ? { kind: "command", argv: [name, ...args], env: given.env ?? {} } : given,
    who,
    Date.now(),
  );
}

function explainChanges({ changes }: Changes, who: ReturnType<typeof identifyAgent>): ChangesExplanation {
  // No two files have the same contents, so none counts as moved.
  const file = (text: string): Entry => ({ mode: "100644", oid: objectId("blob", Buffer.from(text)) });
  const raw = changes.map((one) => {
    const { path, kind } = typeof one === "string" ? { path: one, kind: "modify" } : one;
    if (!["add", "modify", "delete"].includes(kind) || !path?.split("/").every((name) => !/^\.{0,2}$/.test(name)))
      throw new UserError(`${JSON.stringify(one)} is no path from the repository's root to add, modify or delete.`);
    const [before, after] = [kind === "add" ? null : file(`-${path}`), kind === "delete" ? null : file(`+${path}`)];
    return { key: keyOf(Buffer.from(path)), before, after };
  });
  const { items, matches: _, ...explained } = explainProposed(pullRequestAction("main", raw), who, Date.now());
  const each = items.map((item) => ({
    path: pathBytes(item.change).toString(),
    class: item.class,
    criterion: item.criterion,
  }));
  return { ...explained, changes: each };
}
