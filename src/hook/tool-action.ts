import { type CallerKey, keyedHash } from "../client/caller-key.ts";
import { parseExactJson } from "../client/parse-exact-json.ts";
import { type ClientAction, MAX_CLIENT_ACTION_BYTES } from "../core/action/client-action.ts";
import { canonicalJson } from "../core/digest.ts";
import type { AgentCall } from "../core/hook/judge-calls.ts";
import { findSecret } from "../secrets/find-secret.ts";

/** What is left of an action's size once its session and its hash are in. */
const ROOM = MAX_CLIENT_ACTION_BYTES - 512;
const REST = "NOT_SHOWN";

/** A call that is too large to publish is bound whole by a keyed hash, and shows as much of its text as fits. */
export async function toolAction(
  call: Extract<AgentCall, { kind: "tool" }>,
  event: string,
  key: CallerKey,
): Promise<ClientAction> {
  parseExactJson(event);
  const whole = { v: 1, ...call } as const;
  const fits = (action: ClientAction): boolean => Buffer.byteLength(JSON.stringify(action)) <= ROOM;
  if (fits(whole)) return whole;
  const text = canonicalJson(call.arguments);
  const bound = { ...whole, secrets: { [REST]: keyedHash(key(), ["arguments"], text) } };
  // A secret that is cut in two would no longer be found, so then no text is shown.
  if (await findSecret(whole)) return { ...bound, arguments: cut(text, 0) };
  for (let length = ROOM; length > 200; length = Math.floor(length * 0.9)) {
    const action = { ...bound, arguments: shortened(call.arguments, length) };
    if (fits(action)) return action;
  }
  return { ...bound, arguments: cut(text, ROOM / 8) };
}

function shortened(value: unknown, length: number): unknown {
  if (typeof value === "string") return value.length > length ? cut(value, length) : value;
  if (Array.isArray(value)) return value.map((one) => shortened(one, length));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, one]) => [name, shortened(one, length)]));
}

/** After a whole line, or else a whole word. */
function cut(text: string, length: number): string {
  const start = text.slice(0, length);
  const shown = start.slice(0, start.lastIndexOf("\n") + 1 || start.lastIndexOf(" ") + 1);
  return `${shown}… and ${text.length - shown.length} more characters: {{secret:${REST}}}`;
}
