/**
 * Provenance is whose work a pull request is, and it follows bytes. `followTrail` accounts for each head that the branch
 * has had. `tracePullRequest` and then `traceCommits` turn those pushes, and the pushes that first brought each commit,
 * into traces. `governance` says which traces govern under the policy. A push that `isUpdate` leaves no trace.
 *
 * The rules ask for what costs a request only while the answer could change something. They run again after each answer,
 * so they change nothing that they are given.
 */

import { z } from "zod";
import { type Account, Oid } from "../ids.ts";
import { isAgent, NO_ID } from "../policy/agents.ts";
import type { Parties } from "../policy/approver.ts";
import { layersOf } from "../policy/layers.ts";
import type { Policy } from "../policy/policy.ts";
import type { Compared, Linked, PushedCommit } from "./attribute-commits.ts";
import { anyGoverns, type Governance, Trace } from "./governance.ts";
import type { Reading } from "./reading.ts";
import { Push, type Pushes, type Trail } from "./trail.ts";

const fields = z.object({
  traces: z.array(Trace),
  /** Its author could not write to the repository when it was first read. */
  outsider: z.boolean(),
  /** Commits that only put the same change on a newer base, and have the provenance of those that they replace. */
  carried: z.array(Oid),
  /** While it is not governed, those of its commits that a late record could yet give to an agent. */
  passedWith: z.array(Oid).optional(),
  /** Earlier heads whose commits have been traced. */
  followed: z.array(Oid),
  /** Pushes from before it was opened that may have been mere updates. That matters only once it is governed. */
  doubtful: z.array(Push),
  /** The last head whose commits were looked for among the pushes to other branches. */
  searched: z.object({ head: Oid, base: z.string() }).nullable(),
  /** It has been seen in a stack. */
  stacked: z.boolean(),
});

/** What has been found out about whose work a pull request is. An earlier version stored `passedWith` as `unclaimed`. */
export const Provenance = z
  .looseObject({})
  .transform(({ unclaimed, ...stored }): unknown => (unclaimed ? { passedWith: unclaimed, ...stored } : stored))
  .pipe(fields);
export type Provenance = z.infer<typeof Provenance>;

/** What one pass knows before it asks anything. */
export interface ProvenanceFacts {
  policy: Policy;
  /** The pull request as GitHub has it now. */
  live: {
    head: Oid;
    headBranch: string;
    base: string;
    defaultBranch: { name: string };
    stack: "lowest" | "layer" | null;
    lastReopened: { actor: Account | null } | null;
    lastRetargeted: { actor: Account | null } | null;
  };
  fork: boolean;
  /** The pull request as the last pass left it. */
  proposal: Pick<Parties, "author" | "agents" | "pushers"> & {
    agent: Account | null;
    governed: Governance | null;
    base: string;
    trail: Trail | null;
    unexamined: Push[];
    provenance?: Provenance;
  };
  pushes: Pushes;
  /** Who has changed where it lands through its stack, by the deliveries. */
  redirectors: (Account | null)[];
  /** What this pass and the last have read of the head. */
  reading: Pick<Reading, "key" | "mergeBase">;
  earlier: Pick<Reading, "key"> | null;
  /** An event has said that its author's rights may have changed. */
  authorInDoubt: boolean;
}

export interface ProvenanceLookups {
  /** The live head against its base. */
  comparison(): Compared;
  /** A head's own commits with their `tracesOfCommit`, and their records. Empty for a head that cannot be read. */
  history(head: Oid): { commits: (Linked & { traces: Trace[] })[]; records: PushedCommit[] };
  /** The records of the commits in the stored `passedWith`. */
  passedRecords(): PushedCommit[];
  isUpdate(push: Push): boolean;
  addsNothing(push: Push): boolean;
  isAncestor(ancestor: Oid, descendant: Oid): boolean;
  /** The heads at which the branch had been merged into its base before the pull request was opened. */
  mergedHeads(): Oid[];
  /** Whether the live head's merge base has all of this head's change. */
  isAbsorbed(head: Oid): boolean;
  /** The latest pushes to the repository and to the fork, oldest first, and if asked for, the app that opened it. */
  elsewhere(withApp: boolean): { app: Account | null; here: (Push & { ref: string })[]; fork: Push[] | null };
  /** Who last put it in its stack. */
  stacker(): Account | null;
  canWrite(person: Account): boolean;
  /** The id of each login, in lower case, that a policy has named. */
  pins(): Map<string, number>;
}

/** What the rules know, and what they may ask. */
export type Inquiry = ProvenanceFacts & { ask: ProvenanceLookups };

export function isGoverned(traces: Trace[], policy: Policy): boolean {
  return policy.govern === "everyone" || anyGoverns(traces, policy);
}

/** Whether further traces are not worth a request. Each could still bring limits to a pull request that a person opened. */
export function isSettled(traces: Trace[], { policy, proposal: { author } }: ProvenanceFacts): boolean {
  const mayLimit = (layer: Policy): boolean =>
    Object.values(layer.agents).some(({ may }) => may) && !(author && isAgent(author, layer));
  return isGoverned(traces, policy) && !layersOf(policy).some(mayLimit);
}

/** A commit or an app may give only a bot's login. Its id is known once a policy names it. */
export function identifyBots(traces: Trace[], ask: Pick<ProvenanceLookups, "pins">): Trace[] {
  return traces.map((trace) => {
    if (!("agent" in trace) || trace.agent?.id !== NO_ID) return trace;
    return { ...trace, agent: { ...trace.agent, id: ask.pins().get(trace.agent.login.toLowerCase()) ?? NO_ID } };
  });
}
