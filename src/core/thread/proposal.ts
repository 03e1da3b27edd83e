import { digest as digestOf } from "../digest.ts";
import type { Account, Digest, SessionId } from "../ids.ts";
import type { LedgerEvent, Recorder } from "../ledger/events.ts";
import { NOBODY, type Parties } from "../policy/approver.ts";
import { BUILT_IN_DIGEST } from "../policy/built-in.ts";
import type { Amendment, Obligation, Setback } from "../policy/contract.ts";
import type { Governance } from "../provenance/governance.ts";
import { type Binding, type InForce, type Mismatch, mismatches } from "../verdict/binding.ts";

export interface Approval {
  by: Account;
  comment: string;
  at: number;
  binding: Binding;
  /** The comment named the digest. */
  explicit: boolean;
  /** For a waiver, the obligation that it stands in for. */
  waives: string | null;
  /** What it was first seen to mismatch. Once this is not empty the approval is void for good. */
  lost: Mismatch[];
  /** Its giver is ruled out by `exclude`, so it counts only as one of a pair. */
  ruledOut?: true;
}

/** An `/allow` from someone who is ruled out, which waits for a second such person. */
export interface HalfAmendment extends Pick<Amendment, "patterns" | "by" | "comment"> {
  admin: boolean;
}

export interface Denial {
  by: Account;
  why: string;
}

/** What the App remembers of one proposal. The functions here are its only transitions, and each records what it did. */
export interface Proposal extends InForce, Parties {
  id: string;
  governed: Governance | null;
  /** The authenticated agent whose session this is, if there is one. */
  agent: Account | null;
  contract: Digest | null;
  /** Every digest that it ever had, latest last. Null stands for one that could not be computed. */
  digests: (Digest | null)[];
  /** The issues of the objectives that it works under, or ever did. */
  objectives: number[];
  amendments: Amendment[];
  halfAmendments?: HalfAmendment[];
  /** The comments of `/allow`s whose givers have taken back their yes. They cover what they did, and stand in for no approval. */
  disowned?: string[];
  /** The checks that it was last judged by. */
  obligations: Obligation[];
  setbacks?: Setback[];
  /** Waivers too, which are bound and lost in the same way. */
  approvals: Approval[];
  denials: Denial[];
  /** When each person last approved, denied or revoked, by account id, so that a late delivery cannot undo it. */
  lastWord: Record<number, { at: number; id: number }>;
  /** When each person last took back their yes, by account id. Nothing that they granted before that counts. */
  withdrawn?: Record<number, number>;
  /** The digest of the last `decided` entry, less its time, so that an unchanged verdict is not recorded again. */
  decided: Digest | null;
}

export function newProposal(id: string, author: Account | null): Proposal {
  return {
    ...structuredClone(NOBODY),
    id,
    author,
    governed: null,
    agent: null,
    session: null,
    revision: 0,
    contract: null,
    digest: null,
    digests: [],
    objectives: [],
    amendments: [],
    obligations: [],
    approvals: [],
    denials: [],
    lastWord: {},
    decided: null,
  };
}

/** Puts the contract in force and, with `newSession`, starts a session. Together they cost one revision. */
export function revise(proposal: Proposal, contract: Digest, newSession: string | null, record: Recorder): void {
  if (newSession === null && contract === proposal.contract) return;
  proposal.revision += 1;
  proposal.contract = contract;
  if (newSession !== null) {
    proposal.session = newSession as SessionId;
    record({ type: "session-started", session: proposal.session, agent: proposal.agent });
  }
  record({ type: "revised", revision: proposal.revision, contract });
  voidMismatched(proposal, proposal, record);
}

export function endSession(
  proposal: Proposal,
  cause: Extract<LedgerEvent, { type: "session-ended" }>["cause"],
  record: Recorder,
): void {
  if (proposal.session === null) return;
  record({ type: "session-ended", session: proposal.session, cause });
  proposal.session = null;
  if (cause !== "merged" && cause !== "executed") voidMismatched(proposal, proposal, record);
}

/** Makes this the current digest. */
export function moveTo(proposal: Proposal, digest: Digest | null, record: Recorder): void {
  proposal.digest = digest;
  proposal.digests = [...proposal.digests.filter((other) => other !== digest), digest];
  voidMismatched(proposal, proposal, record);
}

/** Takes note, late, of a digest that the proposal had at the time `at`. It voids only what was approved by then. */
export function passedThrough(proposal: Proposal, digest: Digest | null, at: number, record: Recorder): void {
  if (!proposal.digests.includes(digest)) proposal.digests.unshift(digest);
  voidMismatched(
    { approvals: proposal.approvals.filter((approval) => approval.at <= at) },
    { ...proposal, digest },
    record,
  );
}

/** Drops what this comment granted, after it was edited or deleted. A dropped amendment calls for `revise`. */
export function retract(proposal: Proposal, comment: string, record: Recorder): void {
  const given = (approval: Approval): boolean => approval.comment === comment && approval.lost.length === 0;
  for (const { by } of proposal.approvals.filter(given)) record({ type: "approval-retracted", by, comment });
  proposal.approvals = proposal.approvals.filter((approval) => !given(approval));
  const resting = proposal.amendments.filter((one) => one.comment === comment || one.seconded === comment);
  const gone = new Map(resting.map((one) => [one.comment, one.by]));
  for (const [key, by] of gone) record({ type: "allowance-retracted", by, comment: key });
  proposal.amendments = proposal.amendments.filter((one) => !gone.has(one.comment));
  proposal.halfAmendments &&= proposal.halfAmendments.filter((one) => one.comment !== comment);
}

/** The comments on which something that was granted still rests. */
export function grantingComments({ approvals, amendments, halfAmendments = [] }: Proposal): Set<string> {
  const grants = [...approvals.filter(({ lost }) => lost.length === 0), ...amendments, ...halfAmendments];
  return new Set([...grants.map(({ comment }) => comment), ...amendments.flatMap(({ seconded }) => seconded ?? [])]);
}

/** The digest of the same action with no changes in it. */
export function emptyDigest(base: string): Digest {
  return digestOf({ v: 1, kind: "pull_request", base, changes: [] });
}

function voidMismatched({ approvals }: Pick<Proposal, "approvals">, now: InForce, record: Recorder): void {
  for (const approval of approvals.filter(({ lost }) => lost.length === 0)) {
    approval.lost = mismatches(approval.binding, now);
    if (approval.lost.length > 0) {
      const { by, comment, binding, lost } = approval;
      record({ type: "approval-lost", by, comment, binding, mismatches: lost });
    }
  }
}

/** Adds an account to a list of them, unless it is there already. */
export function enlist(accounts: Account[], account: Account): void {
  if (!accounts.some(({ id }) => id === account.id)) accounts.push(account);
}

/** Binds the approvals that stand to the digest of the same change on a newer base. `proof` names the merges that show it. */
export function carryOver(proposal: Proposal, digest: Digest, proof: Digest, record: Recorder): void {
  for (const approval of proposal.approvals.filter(({ lost, waives }) => lost.length === 0 && waives === null)) {
    const { by, comment, binding: from } = approval;
    approval.binding = { ...from, digest };
    record({ type: "carried-over", by, comment, from, to: approval.binding, proof, builtIn: BUILT_IN_DIGEST });
  }
}
