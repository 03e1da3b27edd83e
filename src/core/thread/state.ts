import { z } from "zod";
import { Account, Digest, Oid, SessionId } from "../ids.ts";
import { WireFacts } from "../ledger/wire-decision.ts";
import { Amendment, BindingObjective, Obligation, Setback, Terms } from "../policy/contract.ts";
import { Governance } from "../provenance/governance.ts";
import { Provenance } from "../provenance/provenance.ts";
import { Reading } from "../provenance/reading.ts";
import { Push, Trail } from "../provenance/trail.ts";
import { Binding, Mismatch } from "../verdict/binding.ts";
import { Report } from "../verdict/report.ts";
import { CallOutcome, Comment, DispatchRequest } from "./command.ts";

/** A value that nobody can change, at any depth. */
export type Frozen<T> = T extends string | number | boolean | null | undefined
  ? T
  : unknown extends T
    ? T
    : { readonly [K in keyof T]: Frozen<T[K]> };

/** A copy that is the caller's own. Changing it changes no authority. */
export function copyOf<T>(value: Frozen<T>): T {
  return structuredClone(value) as T;
}

export const Approval = z.object({
  by: Account,
  comment: z.string(),
  at: z.number(),
  binding: Binding,
  /** The comment named the digest. */
  explicit: z.boolean(),
  /** For a waiver, the obligation that it stands in for. */
  waives: z.string().nullable(),
  /** What it was first seen to mismatch. Once this is not empty the approval is void for good. */
  lost: z.array(Mismatch),
  /** Its giver is ruled out by `exclude`, so it counts only as one of a pair. */
  ruledOut: z.literal(true).optional(),
  /** It also allows those of its digest's changes that need permission. */
  allows: z.literal(true).optional(),
  /** It lets the call repeat. */
  repeats: z.literal(true).optional(),
  signed: z.literal(true).optional(),
});
export type Approval = z.infer<typeof Approval>;

export const Denial = z.object({ by: Account, why: z.string() });
export type Denial = z.infer<typeof Denial>;

/** What people have said to a proposal. */
export const Answers = z.object({
  amendments: z.array(Amendment),
  /** Each `/allow` from someone who is ruled out, which waits for a second such person. */
  halfAmendments: z
    .array(Amendment.pick({ patterns: true, by: true, comment: true, only: true }).extend({ admin: z.boolean() }))
    .default([]),
  /** The comments of `/allow`s whose givers have taken back their yes. They cover what they did, and stand in for no approval. */
  disowned: z.array(z.string()).default([]),
  /** Waivers too, which are bound and lost in the same way. */
  approvals: z.array(Approval),
  denials: z.array(Denial),
  /** When each person last approved, denied or revoked, by account id, so that a late delivery cannot undo it. */
  lastWord: z.record(z.string(), z.object({ at: z.number(), id: z.number() })),
  /** When each person last took back their yes, by account id. Nothing that they granted before that counts. */
  withdrawn: z.record(z.string(), z.number()).default({}),
});

/** One attempt of a workflow run. A re-run keeps the id and raises the attempt. */
export const Attempt = z.object({ run: z.number(), attempt: z.int() });
export type Attempt = z.infer<typeof Attempt>;

/** A merge or a run that had authority as far as the App knew, and what that rested on. */
export const Use = z.object({
  /** Only what was said from `since` and before `at` bears on it. `at` is null while a dispatch is on its way. */
  since: z.number(),
  at: z.number().nullable(),
  by: Account.nullable(),
  commit: Oid.nullable(),
  run: Attempt.nullable(),
  /** Tells the repeats of a call apart, which share a binding. */
  claimant: z.string().optional(),
  observed: z.boolean(),
  facts: WireFacts,
  answers: Answers,
  /** The ids of those whose approvals the verdict counted. One that had expired, say, still stands among `answers`. */
  counted: z.array(z.number()).optional(),
  /** Denials and revocations that were heard since, and may have been written before it. */
  unweighed: z.array(Comment),
});
export type Use = z.infer<typeof Use>;

/** What a pull request and an execution have in common. `Parties` explains the accounts. */
export const Proposal = Answers.extend({
  id: z.string(),
  governed: Governance.nullable(),
  author: Account.nullable(),
  agents: z.array(Account),
  pushers: z.array(Account),
  unattributed: z.boolean(),
  requesters: z.array(Account),
  limitedAs: z.array(z.string()).default([]),
  /** While the policy has keys: who wrote each comment with an `/allow`, and the key that signed it, if one did. */
  allowedWith: z.record(z.string(), z.object({ id: z.number(), key: z.string().optional() })).optional(),
  /** The authenticated agent whose session this is, if there is one. */
  agent: Account.nullable(),
  session: SessionId.nullable(),
  revision: z.int(),
  contract: Digest.nullable(),
  /** The last revision to start with the `/allow` that the check had asked for, and the digest that it had asked for. */
  permitted: Binding.omit({ session: true })
    // Where each layer of the policy needed its own `/allow`, the revision at which the first was asked for.
    .extend({ since: z.number().optional() })
    .optional(),
  digest: Digest.nullable(),
  /** Every digest that it ever had, latest last. Null stands for one that could not be computed. */
  digests: z.array(Digest.nullable()),
  /** When the App last learnt of another digest, session or revision. */
  steadySince: z.number().optional(),
  /** Those that it had left when this revision last outlasted an edit of the policy, which may bear on them. */
  outdated: z.array(Digest).optional(),
  /** The id of its thread's last reopening when the session began. Another shows a closing that no pass saw. */
  reopened: z.string().nullable(),
  /** The issues of the objectives that it works under, or ever did. */
  objectives: z.array(z.int()),
  /** The checks that it was last judged by. */
  obligations: z.array(Obligation),
  setbacks: z.array(Setback).default([]),
  /** The digest of the last `decided` entry, less its time, so that an unchanged verdict is not recorded again. */
  decided: Digest.nullable(),
  /** The second in which an execution last began to wait. */
  since: z.number().optional(),
  /** Its latest, unless that has turned out to be a bypass. */
  use: Use.optional(),
  /** An execution's uses before that one, oldest first, while a late delivery may still bear on them. */
  earlierUses: z.array(Use).optional(),
});
export type Proposal = z.infer<typeof Proposal>;

export const PullRequest = Proposal.extend({
  number: z.int(),
  /** The branch that it was last judged for, and the id of the last change of that in its timeline. */
  base: z.string(),
  retargeted: z.string().nullable(),
  /** Undefined until a pass has looked for it. */
  provenance: Provenance.optional(),
  /** Pushes whose digests have not been computed, because the pull request was not governed then. */
  unexamined: z.array(Push),
  /** The ids of the obligations that are open. */
  unproved: z.array(z.string()),
  /** Each person's last denial from while it was closed and not known to be governed. A reopening settles that. */
  postponed: z.array(Denial.extend({ key: z.string(), id: z.number(), at: z.number() })).default([]),
  /** Its merge has been recorded. */
  merged: z.boolean().default(false),
});
export type PullRequest = z.infer<typeof PullRequest>;

/** A pull request with the notes that one pass leaves for the next. They save requests and repeats, and are no authority. */
export const StoredPullRequest = PullRequest.extend({
  trail: Trail.nullable(),
  reading: Reading.nullable(),
  /** By account id, the comment of the last lost approval that they were told of, and whether it was their first. */
  told: z.record(z.string(), z.object({ comment: z.string(), first: z.boolean() })),
});
export type StoredPullRequest = z.infer<typeof StoredPullRequest>;

/** Who carries it out once it is claimed: the App by dispatching, a run that is at its gate, or the proposer's CLI. */
export const Executor = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("app"), request: DispatchRequest }),
  z.object({ kind: z.enum(["run", "client"]) }),
]);
export type Executor = z.infer<typeof Executor>;

/** What became of a claim, or of a run that had none. */
export const Fate = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["started", "admitted"]), run: z.number() }),
  z.object({ kind: z.literal("drifted"), run: z.number(), commit: Oid }),
  z.object({ kind: z.literal("unapproved"), run: z.number(), cancelled: z.boolean() }),
  z.object({ kind: z.enum(["handed-over", "closed", "not-started", "redacted"]) }),
  z.object({ kind: z.literal("rejected"), message: z.string() }),
]);
export type Fate = z.infer<typeof Fate>;

/** A proposal to run something: a dispatch, a command or a tool call. Its approval is good for one use. */
export const Execution = Proposal.extend({
  ...Report.shape.execution.unwrap().omit({ claims: true }).shape,
  kind: z.enum(["workflow_dispatch", "command", "tool"]),
  /** What `/allow` calls it. */
  name: z.string(),
  /** Where its check run goes. */
  commit: Oid,
  executor: Executor,
  /** Nobody has said no since it was claimed. The App sends a dispatch only while this holds. */
  cleared: z.boolean().default(false),
  /** The runs whose gate steps wait, and until when. A `fresh` one has had no answer, and stays for one however short its patience. */
  waiters: z.array(Attempt.extend({ until: z.number(), fresh: z.boolean() })),
  /** Its thread was open when this session began, so closing the thread ends it. */
  endsWithThread: z.boolean(),
  fate: Fate.nullable(),
  /** The latest claims that callers have won, oldest first, each with its account's id and what it has reported. */
  handovers: z.array(z.object({ nonce: z.string(), by: z.number(), outcome: CallOutcome.optional() })).optional(),
  /** How often it has been claimed in this session, once its approvals have outlasted a claim. */
  repeated: z.int().optional(),
  /** All who have asked in this session read check runs that have no conclusion yet. */
  unfinished: z.boolean().optional(),
  /** For a dispatch whose commit is not known to be on a gated default branch: that branch, and its tip back then. */
  offDefault: z.object({ branch: z.string(), tip: Oid, landed: z.boolean(), gated: z.boolean() }).nullish(),
  /** The digest and revision that `offDefault` was found for. */
  placed: z.string().optional(),
  /** The last few times that a dispatch was over and was proposed again, counted from 0, and the run that each had. */
  rounds: z.array(z.object({ round: z.int(), digest: Digest.nullable(), fate: Fate.nullable() })).optional(),
});
export type Execution = z.infer<typeof Execution>;

/** An `/accept`, and when its objective ended, where a command or a delivery tells that. */
const Acceptance = z.object({ comment: z.string(), at: z.number(), endedAt: z.number().optional() });

/** An issue that a person accepted. */
export const Objective = BindingObjective.extend({
  ...Acceptance.shape,
  by: Account,
  author: Account.nullable(),
  /** The key that signed it. */
  key: z.string().optional(),
  /** The acceptances that this one has replaced, by their numbers. */
  replaced: z.record(z.string(), Acceptance).optional(),
  /** The agents as `/accept` named them. Version 0.1.0 kept them only in the ledger. */
  logins: z.array(z.string()).optional(),
  /** The issue's `version` as of the last tick that its pass has seen, and its `wording` when it was accepted. */
  version: Digest,
  wording: Digest,
});
export type Objective = z.infer<typeof Objective>;

/** A `countersign` block from someone's comment, to be drafted in place of the issue's text. */
export const Scope = z.object({ by: Account, block: z.string() });
export type Scope = z.infer<typeof Scope>;

/** A draft that the App has offered, for one `version` of its issue. It is no authority until it is accepted. */
export const Offer = z.object({
  draft: Digest,
  version: Digest,
  terms: Terms,
  text: z.string(),
  scope: Scope.optional(),
});
export type Offer = z.infer<typeof Offer>;
export type KeptOffer = Offer | Pick<Offer, "draft">;

/** All the authority in one pull request or issue. Only `apply` makes a new one. */
export interface Thread {
  repository: number;
  number: number;
  /** Null in an issue, and only an issue has an objective. */
  pullRequest: PullRequest | null;
  objective: Objective | null;
  /** All that are not finished, and any others that a rule has recalled. `filed` is how many are left out. */
  executions: Execution[];
  filed?: number;
  /** The rest holds for one pass, and is not stored. `reopened` is the id of the thread's last reopening. */
  open: boolean;
  reopened: string | null;
  /** It is a pull request that was closed without a merge. */
  reopenable?: boolean;
  /** It is a layer of a stack, above the lowest. */
  layer?: boolean;
  /** To a comment that was written by this time, nothing counts as published about the pull request. */
  doubtedUntil?: number;
  /** The uses of capabilities that the pass will take. */
  uses?: { agent: string; holder: string }[];
  /** The nonces of signatures that the pass has spent. */
  nonces?: string[];
  /** The offers that the pass has made, and will store. */
  offers?: Offer[];
}

export function pullRequestId(repository: number, number: number): string {
  return `${repository}/pull/${number}`;
}

export function objectiveId(repository: number, issue: number): string {
  return `${repository}/objective/${issue}`;
}

export function isExecutionId(id: string): boolean {
  return id.includes("/execution/");
}

export function newPullRequest(
  repository: number,
  { number, author, base, reopened }: Pick<PullRequest, "number" | "author" | "base" | "reopened">,
): PullRequest {
  const own = { number, base, reopened, retargeted: null, unexamined: [], unproved: [], postponed: [], merged: false };
  return { ...newProposal(pullRequestId(repository, number), author), ...own };
}

export function newProposal(id: string, author: Account | null): Proposal {
  const parties = { author, agents: [], pushers: [], unattributed: false, requesters: [], limitedAs: [] };
  const inForce = { agent: null, session: null, revision: 0, contract: null, digest: null, digests: [] };
  const terms = { objectives: [], amendments: [], halfAmendments: [], disowned: [], obligations: [], setbacks: [] };
  const answers = { approvals: [], denials: [], lastWord: {}, withdrawn: {} };
  return { id, governed: null, ...parties, ...inForce, reopened: null, ...terms, ...answers, decided: null };
}

/** Whether nothing has voided an approval or a waiver. It may still have expired, or its giver have lost the right. */
export function stands({ lost }: Frozen<Approval>): boolean {
  return lost.length === 0;
}

/** When someone last said anything but yes. A review or a signature has no order within its second, and in doubt the no is the last word. */
export function lastNo({ withdrawn, lastWord, approvals }: Frozen<Proposal>, { id }: Account): number {
  const said = approvals.some(({ by, waives }) => by.id === id && waives === null) ? undefined : lastWord[id]?.at;
  return Math.max(withdrawn[id] ?? 0, said ?? 0);
}

export function usesOf<T>({ earlierUses = [], use }: { earlierUses?: readonly T[]; use?: T }): T[] {
  return use ? [...earlierUses, use] : [...earlierUses];
}

export function hasRun({ kind }: Fate): boolean {
  return kind === "started" || kind === "admitted" || kind === "handed-over";
}

/** Whether a call has run, may do so again, and nobody asks for that now. */
export function isResting({ stage, repeated, requests }: Frozen<Execution>): boolean {
  return stage === "pending" && repeated !== undefined && requests.length === 0;
}

export function isPending({ stage }: Frozen<Execution>): boolean {
  return stage === "pending";
}

/**
 * Whether it hears nothing more unless it is named or proposed again. A claim can come back unsent, and what closing the
 * thread ended can be asked for again, so people can still say no to those.
 */
export function isFinished({ stage, fate }: Frozen<Execution>): boolean {
  return stage === "consumed" || (stage === "ended" && fate?.kind !== "closed");
}

export function inOrderOfIds<T extends { id: string }>(executions: readonly T[]): T[] {
  return executions.toSorted((a, b) => (a.id < b.id ? -1 : 1));
}
