import type { Account } from "../core/ids.ts";
import { accountsOfCommit, isAgent, NO_ID } from "../core/policy/agents.ts";
import { agentOfId, KNOWN_AGENTS } from "../core/policy/known-agents.ts";
import { mapUsers, type Policy } from "../core/policy/policy.ts";
import {
  accountOf,
  addTraces,
  agentsOf,
  governs,
  limitsOf,
  type Trace,
  tracesOfCommit,
} from "../core/provenance/governance.ts";
import { identifyBots, isGoverned } from "../core/provenance/provenance.ts";
import type { CommitText } from "../git/object-reader.ts";
import type { Proposal } from "./landed.ts";
import type { Work } from "./ruling.ts";

/** How GitHub and git name the branch in the subject of a merge. */
const MERGED =
  /^Merge (?:pull request #\d+ from [^/\s]+\/(\S+)|branch '([^']+)'|remote-tracking branch '[^/']+\/([^']+)')/;

/** What git shows of who had a hand in a change. It does not show who opened a pull request, or who pushed. */
export interface Hands {
  traces: Trace[];
  /** The account that all its commits name as their author. It stands in for whoever opened it. */
  author: Account | null;
}

export function handsIn({ landing, commits }: Proposal): Hands {
  const merge = landing.parents.length > 1;
  // Whoever merged a pull request is no trace in it.
  const read = merge ? [...commits.filter(({ id }) => id !== landing.id), { ...landing, signatures: [] }] : commits;
  const [, ...names] = (merge && MERGED.exec(landing.message)) || [];
  const branches = names.filter(Boolean).map((branch): Trace => ({ kind: "branch", branch }));
  const traces = addTraces([], [...read.map(unlinked).flatMap(tracesOfCommit), ...branches]);
  const [author = null, ...others] = commits.filter(({ parents }) => parents.length < 2).map(authorOf);
  return { traces, author: others.every((other) => other?.login === author?.login) ? author : null };
}

/** Only GitHub can tell whose an address is, unless the address says so. */
function unlinked({ id, signatures, message }: CommitText): Parameters<typeof tracesOfCommit>[0] {
  return { id, message, signatures: signatures.map((named) => ({ ...named, account: null })) };
}

function authorOf(commit: CommitText): Account | null {
  return accountsOfCommit({ signatures: unlinked(commit).signatures.slice(0, 1), message: "" }).at(-1) ?? null;
}

/** The App asks GitHub for the id of each login in a policy. Here the commits tell, or else a bot gets one made up. */
export class Accounts {
  readonly #ids = new Map(KNOWN_AGENTS);

  constructor(all: Hands[]) {
    const named = all.flatMap(({ traces }) => traces.flatMap((trace) => accountOf(trace) ?? []));
    for (const { id, login } of named.toSorted((a, b) => Number(a.id === NO_ID) - Number(b.id === NO_ID))) {
      if (!this.#ids.has(login.toLowerCase())) this.#ids.set(login.toLowerCase(), id || -this.#ids.size);
    }
  }

  resolve(policy: Policy): Policy {
    return mapUsers(policy, (user) => this.#ids.get(String(user)) ?? user);
  }

  /** The policy is one that `resolve` gave. */
  whoseWork({ traces: found, author }: Hands, policy: Policy): Work {
    const traces = identifyBots(found, { pins: () => this.#ids });
    const opener = author && { ...author, id: author.id || (this.#ids.get(author.login.toLowerCase()) ?? NO_ID) };
    const marks = traces.filter((trace) => governs(trace, policy)).flatMap((trace) => namesOf(trace, policy));
    return {
      agent: opener && isAgent(opener, policy) ? opener : null,
      marks: [...new Set(marks)].sort(),
      governed: isGoverned(traces, policy),
      limitedAs: limitsOf(traces, policy),
    };
  }
}

function namesOf(trace: Trace, policy: Policy): string[] {
  const account = accountOf(trace);
  return account ? [agentOfId(account.id) ?? agentsOf(trace, policy)[0] ?? account.login] : agentsOf(trace, policy);
}
