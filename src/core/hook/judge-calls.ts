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
  /** It matches only because a part cannot be read. */
  unread: boolean;
}

/** The calls that are not left to the agent's own permissions, denied ones first. */
export function restricted(entries: CallEntry[], calls: AgentCall[]): Restricted[] {
  const asking = entries.filter(({ approvals }) => approvals > 0);
  const denying = new Set(entries.filter(({ deny }) => deny).map(({ id }) => id));
  const found = (asking.length > 0 ? calls : []).map((call) => {
    const all = matchCalls(asking, call);
    const denied = all.some(({ id }) => denying.has(id));
    const matches = all.filter(({ id }) => denying.has(id) === denied);
    return { call, ids: matches.map(({ id }) => id), denied, unread: matches.every(({ fit }) => fit === "unread") };
  });
  return found.filter(({ ids }) => ids.length > 0).sort((a, b) => Number(b.denied) - Number(a.denied));
}
