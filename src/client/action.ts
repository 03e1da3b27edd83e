import type { ClientAction } from "../core/action/client-action.ts";

/** A call of a tool. All of it is published in the thread. */
export interface ToolCall {
  kind: "tool";
  name: string;
  /** JSON: objects, arrays, strings, finite numbers, booleans and null. */
  arguments: unknown;
}

/** What is authorized: a tool call, or a whole action as the protocol has it. */
export type Action = ToolCall | Unversioned<ClientAction>;

type Unversioned<T> = T extends unknown ? Omit<T, "v"> & { v?: 1 } : never;

/** The action as it is proposed and digested. */
export function completeAction(action: Action, session?: string): ClientAction {
  return { v: 1, ...(session !== undefined && { session }), ...action };
}
