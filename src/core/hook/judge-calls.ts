import { matchCalls } from "../call/match-calls.ts";
import type { CallEntry } from "../policy/calls.ts";
import type { Policy } from "../policy/policy.ts";
import type { Json } from "./read-event.ts";

/** The part of a policy that a hook goes by. */
export interface Rules {
  mode: Policy["mode"];
  calls: CallEntry[];
}

export type AgentCall =
  | { kind: "command"; argv: [string, ...string[]]; env: Record<string, string> }
  | { kind: "tool"; name: string; arguments: Json; writes?: string[] };

export interface Restricted {
  call: AgentCall;
  /** The entries that deny it, or else those that ask for approvals. */
  ids: string[];
  denied: boolean;
  /** The most that one of them asks for. */
  approvals: number;
  /** It matches only because a part cannot be read. */
  unread: boolean;
}

/** The calls that are not left to the agent's own permissions, the most restricted first. */
export function restricted(entries: CallEntry[], calls: AgentCall[]): Restricted[] {
  const asking = entries.filter(({ approvals }) => approvals > 0);
  const denying = new Set(entries.filter(({ deny }) => deny).map(({ id }) => id));
  const found = (asking.length > 0 ? calls : [])
    .flatMap((call) => readings(asking, call))
    .map((call) => {
      const all = matchCalls(asking, call);
      const denied = all.some(({ id }) => denying.has(id));
      const matches = all.filter(({ id }) => denying.has(id) === denied);
      const ids = matches.map(({ id }) => id);
      const approvals = Math.max(0, ...asking.filter(({ id }) => ids.includes(id)).map((one) => one.approvals));
      return { call, ids, denied, approvals, unread: matches.every(({ fit }) => fit === "unread") };
    });
  return found
    .filter(({ ids }) => ids.length > 0)
    .sort((a, b) => Number(b.denied) - Number(a.denied) || b.approvals - a.approvals || b.ids.length - a.ids.length);
}

/** An MCP tool, also by each name that an entry may know it by. */
function readings(entries: CallEntry[], call: AgentCall): AgentCall[] {
  if (call.kind === "command" || !call.name.includes(".")) return [call];
  const names = new Set([call.name, ...entries.map(({ tools }) => respelled(call.name, tools))]);
  return [...names].map((name) => ({ ...call, name }));
}

/**
 * Agents put `_` or `-` for the signs that a model's API refuses in a name, so Codex calls `my-db.drop-table`
 * `my_db.drop_table`. This puts back the signs that these globs have.
 */
export function respelled(name: string, globs: string[]): string {
  const pieces = globs.flatMap((glob) => glob.split(/[*?!,\\{}[\]]/)).filter((piece) => /\W/.test(piece));
  return pieces.reduce(
    (text, piece) =>
      text.replace(new RegExp(piece.replace(/\W/g, "[\\$&_-]"), "gi"), (found, at: number) =>
        // The server `db_prod` is not `db`.
        piece.includes(".") && at + found.length <= name.indexOf(".") ? found : piece,
      ),
    name,
  );
}
