import type { ClientAction } from "../core/action/client-action.ts";
import { UserError } from "../core/errors.ts";

/** A call of a tool. All of it is published in the thread. */
export interface ToolCall {
  kind: "tool";
  name: string;
  /** JSON: objects, arrays, strings, finite numbers, booleans and null. */
  arguments: unknown;
  /** Default: the client's. */
  session?: string;
  v?: 1;
}

/** A command that the caller will run in the client's `cwd` and `env`. It is bound as `exec` binds it. */
export interface CommandCall {
  kind: "command";
  argv: string[];
  /** Default: the client's. */
  session?: string;
  v?: 1;
}

/** What is authorized: a tool call, or a whole action as the protocol has it. */
export type Action = ToolCall | Unversioned<ClientAction>;

type Unversioned<T> = T extends unknown ? Omit<T, "v"> & { v?: 1 } : never;

/** A copy of the action, as it is proposed and digested. */
export function completeAction<T extends Action | CommandCall>(action: T, session?: string): T & { v: 1 } {
  const complete = { ...action, v: action.v ?? 1, session: action.session ?? session };
  try {
    return JSON.parse(JSON.stringify(complete, refuseLoss));
  } catch (cause) {
    throw new UserError(`This cannot be proposed: ${(cause as Error).message}`, { cause });
  }
}

/** JSON would show a `Map` as `{}` and `NaN` as `null`, and so the approver something else than the tool gets. */
function refuseLoss(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const given = this[key];
  const isKept =
    typeof given === "object"
      ? given === value && (given === null || Array.isArray(given) || isPlain(given))
      : ["string", "boolean"].includes(typeof given) || Number.isFinite(given);
  if (isKept || (given === undefined && !Array.isArray(this))) return value;
  throw new TypeError(`the value at ${JSON.stringify(key)} is not plain JSON.`);
}

/** Also one from another realm, as in a test runner. */
function isPlain(object: object): boolean {
  const prototype = Object.getPrototypeOf(object);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
