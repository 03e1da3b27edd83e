import { isAgent, isAgentBranch } from "./agents.ts";
import type { Account, Oid } from "./ids.ts";
import type { Policy } from "./policy.ts";
import type { Governance } from "./proposal.ts";

export interface Traces {
  author: Account | null;
  /** Null for a push that cannot be attributed. */
  pushedBy: (Account | null)[];
  retargetedBy: Account | null;
  reopenedBy: Account | null;
  agentCommit: Oid | null;
  branch: string;
}

/** Why a pull request comes under the gate, or null if it does not. */
export function governance(traces: Traces, policy: Policy): Governance | null {
  const { author, pushedBy, retargetedBy, reopenedBy, agentCommit, branch } = traces;
  if (author && isAgent(author, policy)) return { kind: "author", agent: author };
  const agent = pushedBy.find((account) => account && isAgent(account, policy));
  if (agent) return { kind: "push", agent };
  if (retargetedBy && isAgent(retargetedBy, policy)) return { kind: "retarget", agent: retargetedBy };
  if (reopenedBy && isAgent(reopenedBy, policy)) return { kind: "reopen", agent: reopenedBy };
  if (agentCommit) return { kind: "commit", commit: agentCommit };
  if (isAgentBranch(branch, policy)) return { kind: "branch", branch };
  if (policy.govern === "everyone") return { kind: "everyone" };
  return pushedBy.includes(null) ? { kind: "unattributed-push" } : null;
}
