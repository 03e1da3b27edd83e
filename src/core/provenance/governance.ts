import { z } from "zod";
import type { Landed } from "../action/pull-request-action.ts";
import { Account, Oid } from "../ids.ts";
import { parsedOnce } from "../parsed-once.ts";
import {
  accountsOfCommit,
  actsInPerson,
  isAgent,
  isTrustable,
  isTrusted,
  NO_ID,
  type Signature,
} from "../policy/agents.ts";
import { matchGlobs } from "../policy/glob.ts";
import { agentOfId, agentOfLogin, UNKNOWN_AGENT } from "../policy/known-agents.ts";
import { everyAgent } from "../policy/layers.ts";
import { agentsOfBranch, agentsOfCommit } from "../policy/marks.ts";
import type { Policy } from "../policy/policy.ts";

/** Why something comes under the gate. */
export const Governance = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["everyone", "execution", "unattributed-push", "policy"]) }),
  // With `app`, the account is that of an app which opened it for a person.
  z.object({ kind: z.enum(["author", "push", "retarget", "reopen", "app"]), agent: Account }),
  z.object({ kind: z.literal("pushed-elsewhere"), agent: Account, commit: Oid }),
  // The commit names this account, or has the mark of the agent of this name.
  z.object({ kind: z.literal("commit"), commit: Oid, agent: Account.optional(), mark: z.string().optional() }),
  z.object({ kind: z.literal("branch"), branch: z.string() }),
  z.object({ kind: z.literal("outsider"), account: Account.nullable() }),
]);
export type Governance = z.infer<typeof Governance>;

/**
 * Something that shows who had a hand in a pull request. People leave traces too, since a later policy may list them.
 * One that has governed is `held`: it goes on doing so, unless the policy comes to excuse it by name.
 */
export const Trace = Governance.and(z.object({ held: z.literal(true).optional() }));
export type Trace = z.infer<typeof Trace>;

/** The better reason first. */
const ORDER: Trace["kind"][] = [
  "author",
  "push",
  "retarget",
  "reopen",
  "app",
  "pushed-elsewhere",
  "commit",
  "branch",
  "everyone",
  "policy",
  "outsider",
  "unattributed-push",
];

export function tracesOfCommit(commit: { id: Oid; signatures: Signature[]; message: string }): Trace[] {
  return tracesIn(commit.message, commit.id, commit.signatures);
}

const tracesIn = parsedOnce((message: string, commit: Oid, signatures: Signature[]): Trace[] => [
  ...agentsOfCommit({ signatures, message }).map((mark): Trace => ({ kind: "commit", commit, mark })),
  ...accountsOfCommit({ signatures, message }).map((agent): Trace => ({ kind: "commit", commit, agent })),
]);

/** Of the accounts that commits name: so many mentions in one head's history, and so many different ones. */
const MAX_MENTIONS = 50_000;
export const MAX_NAMED = 3000;

/** Gives `tracesOfCommit` for the commits of one head, abridged once they have named too many. */
export function commitTracer(policy: Policy): typeof tracesOfCommit {
  const named = new Set<string>();
  let mentions = 0;
  return (commit) => {
    const found = tracesOfCommit(commit);
    if (mentions >= MAX_MENTIONS || named.size >= MAX_NAMED) return abridge(found, 0, policy);
    mentions += found.length;
    for (const trace of found) named.add(keyOf(trace));
    return found;
  };
}

/**
 * The traces, with no more than `room` that are of an account which a commit names. Any of the rest could be an agent, so
 * marks stand in for them, which govern under every policy. An account that the policy lists stays, and brings its limits.
 */
export function abridge(traces: Trace[], room: number, policy: Policy): Trace[] {
  const listed = new Set(everyAgent(policy).flatMap(([, { users }]) => users));
  let named = 0;
  const kept = traces.map((trace): Trace => {
    if (trace.kind !== "commit" || !trace.agent || ++named <= room || listed.has(trace.agent.id)) return trace;
    const mark = agentOfId(trace.agent.id) ?? agentsOf(trace, policy)[0] ?? UNKNOWN_AGENT;
    return { kind: "commit", commit: trace.commit, mark };
  });
  return named > room ? addTraces([], kept) : traces;
}

/** Keeps the first trace of each kind that one account or mark has left. */
export function addTraces(traces: Trace[], found: Trace[]): Trace[] {
  const keys = new Set(traces.map(keyOf));
  return [...traces, ...found.filter((trace) => keys.size < keys.add(keyOf(trace)).size)];
}

function keyOf(trace: Trace): string {
  const account = accountOf(trace);
  const detail = trace.kind === "commit" ? trace.mark : trace.kind === "branch" ? trace.branch : "";
  return `${trace.kind} ${account?.id === NO_ID ? account.login : account?.id} ${detail}`;
}

export function governs(trace: Trace, policy: Policy): boolean {
  if (trace.kind === "outsider") return policy.outsiders !== "pass";
  const agent = accountOf(trace);
  if (agent) return trace.held ? !isTrusted(agent, policy) : isAgent(agent, policy);
  return trace.held === true || trace.kind !== "branch" || agentsOf(trace, policy).length > 0;
}

export function anyGoverns(traces: Trace[], policy: Policy): boolean {
  return traces.some((trace) => governs(trace, policy));
}

/** Why a pull request comes under the gate, or null if it does not, and its traces with those that govern now held. */
export function governance(found: Trace[], policy: Policy): { because: Governance | null; traces: Trace[] } {
  const all = addTraces(found, policy.govern === "everyone" ? [{ kind: "everyone" }] : []);
  const traces = all.map((trace): Trace => (governs(trace, policy) ? { ...trace, held: true } : trace));
  const governing = all.filter((one) => governs(one, policy));
  const [best] = governing.sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
  if (!best) return { because: null, traces };
  const { held: _, ...because } = best;
  return { because, traces };
}

/**
 * What the commit that merged a pull request with these traces has to carry on. A merge commit keeps the old commits,
 * with their pushers and marks, and a squash or a rebase does not. A person who merges an outsider's work takes it on.
 */
export function heritage(traces: Trace[], policy: Policy, merge: Landed & { by: Account | null }): Trace[] {
  const { commit, method, by } = merge;
  if (method === "fast-forward") return [];
  const kinds: Trace["kind"][] = ["app", "branch", "unattributed-push"];
  if (method !== "merge") kinds.push("author", "push", "pushed-elsewhere", "commit");
  if (by === null || !actsInPerson(by, policy)) kinds.push("outsider");
  return traces
    .filter((trace) => kinds.includes(trace.kind) && governs(trace, policy))
    .flatMap((trace): Trace[] => {
      const agent = accountOf(trace);
      if (trace.kind === "outsider") return [{ kind: trace.kind, account: agent }];
      if (agent) return [{ kind: trace.kind === "commit" ? "commit" : "pushed-elsewhere", agent, commit }];
      if (trace.kind === "unattributed-push") return [{ kind: trace.kind }];
      return agentsOf(trace, policy).map((mark) => ({ kind: "commit", commit, mark }));
    });
}

/** The policy's agents whose `may` these traces bring. Anyone can leave a mark, but a capability only restricts. */
export function limitsOf(traces: Trace[], policy: Policy): string[] {
  const names = new Set(traces.flatMap((trace) => agentsOf(trace, policy)));
  const ids = new Set(traces.map((trace) => accountOf(trace)?.id));
  const traced = (id: number): boolean => ids.has(id) || names.has(agentOfId(id) ?? "");
  const limited = everyAgent(policy)
    .filter(([key, { may, users }]) => may && (names.has(key.toLowerCase()) || users.map(Number).some(traced)))
    .map(([key]) => key);
  return [...new Set(limited)].sort();
}

/** The logins of the bots that are the only reason for the gate, if it would be sound to list them under `trusted`. */
export function trustableBots(traces: Trace[], policy: Policy): string[] {
  const bots = traces
    .filter((trace) => governs(trace, policy))
    .map((trace) => (trace.kind === "app" || trace.kind === "outsider" ? null : accountOf(trace)))
    .map((account) => (account && isTrustable(account, policy) ? account.login.toLowerCase() : null));
  return bots.every((login) => login !== null) ? [...new Set(bots)] : [];
}

export function accountOf(trace: Trace): Account | null {
  return trace.kind === "outsider" ? trace.account : "agent" in trace ? (trace.agent ?? null) : null;
}

/** The names, in lower case, of the built-in or listed agents that a trace points to. */
export function agentsOf(trace: Trace, policy: Policy): string[] {
  if (trace.kind === "commit" && trace.mark) return [trace.mark];
  if (trace.kind === "branch") {
    const listed = everyAgent(policy)
      .filter(([, { branches }]) => matchGlobs(branches, { ignoreCase: true })(trace.branch))
      .map(([key]) => key.toLowerCase());
    return [...agentsOfBranch(trace.branch), ...listed];
  }
  const account = accountOf(trace);
  return account?.bot ? [agentOfLogin(account.login) ?? []].flat() : [];
}
