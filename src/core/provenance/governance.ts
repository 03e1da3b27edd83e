import type { Landed } from "../action/landed.ts";
import type { Account, Oid } from "../ids.ts";
import {
  accountsOfCommit,
  isAgent,
  isPerson,
  isTrustable,
  isTrusted,
  NO_ID,
  type Signature,
} from "../policy/agents.ts";
import { matchGlobs } from "../policy/glob.ts";
import { agentOfId, agentOfLogin } from "../policy/known-agents.ts";
import { agentsOfBranch, agentsOfCommit } from "../policy/marks.ts";
import type { Policy } from "../policy/policy.ts";
import type { Governance } from "../thread/proposal.ts";

/**
 * Something that shows who had a hand in a pull request. People leave traces too, since a later policy may list them.
 * One that has governed is `held`: it goes on doing so, unless the policy comes to excuse it by name.
 */
export type Trace = Governance & { held?: true };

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
  "outsider",
  "unattributed-push",
];

export function tracesOfCommit(commit: { id: Oid; signatures: Signature[]; message: string }): Trace[] {
  return [
    ...agentsOfCommit(commit).map((mark): Trace => ({ kind: "commit", commit: commit.id, mark })),
    ...accountsOfCommit(commit).map((agent): Trace => ({ kind: "commit", commit: commit.id, agent })),
  ];
}

/** Keeps the first trace of each kind that one account or mark has left. */
export function addTraces(traces: Trace[], found: Trace[]): void {
  const keyOf = (trace: Trace): string => {
    const account = accountOf(trace);
    const detail = trace.kind === "commit" ? trace.mark : trace.kind === "branch" ? trace.branch : "";
    return `${trace.kind} ${account?.id === NO_ID ? account.login : account?.id} ${detail}`;
  };
  const keys = new Set(traces.map(keyOf));
  for (const trace of found) if (keys.size < keys.add(keyOf(trace)).size) traces.push(trace);
}

export function governs(trace: Trace, policy: Policy): boolean {
  if (trace.kind === "outsider") return policy.outsiders !== "pass";
  const agent = accountOf(trace);
  if (agent) return trace.held ? !isTrusted(agent, policy) : isAgent(agent, policy);
  return trace.held === true || trace.kind !== "branch" || agentsOf(trace, policy).length > 0;
}

/** Why a pull request comes under the gate, or null if it does not. From now on, the traces that govern are held. */
export function governance(traces: Trace[], policy: Policy): Governance | null {
  if (policy.govern === "everyone") addTraces(traces, [{ kind: "everyone" }]);
  const causes = traces.filter((trace) => governs(trace, policy));
  for (const cause of causes) cause.held = true;
  const [best] = causes.sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
  if (!best) return null;
  const { held: _, ...because } = best;
  return because;
}

/**
 * What the commit that merged a pull request with these traces has to carry on. A merge commit keeps the old commits,
 * with their pushers and marks, and a squash or a rebase does not. A person who merges an outsider's work takes it on.
 */
export function heritage(
  traces: Trace[],
  policy: Policy,
  { commit, method, by }: Landed & { by: Account | null },
): Trace[] {
  const kinds: Trace["kind"][] = ["app", "branch", "unattributed-push"];
  if (method !== "merge") kinds.push("author", "push", "pushed-elsewhere", "commit");
  if (by === null || !isPerson(by, policy)) kinds.push("outsider");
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
  return Object.entries(policy.agents)
    .filter(([key, { may, users }]) => may && (names.has(key.toLowerCase()) || users.map(Number).some(traced)))
    .map(([key]) => key)
    .sort();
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
function agentsOf(trace: Trace, policy: Policy): string[] {
  if (trace.kind === "commit" && trace.mark) return [trace.mark];
  if (trace.kind === "branch") {
    const listed = Object.entries(policy.agents)
      .filter(([, { branches }]) => matchGlobs(branches, { ignoreCase: true })(trace.branch))
      .map(([key]) => key.toLowerCase());
    return [...agentsOfBranch(trace.branch), ...listed];
  }
  const account = accountOf(trace);
  return account?.bot ? [agentOfLogin(account.login) ?? []].flat() : [];
}
