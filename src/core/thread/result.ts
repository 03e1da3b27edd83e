import type { Action, DispatchAction } from "../action/action.ts";
import type { TooLarge } from "../errors.ts";
import type { Account, Digest, SessionId } from "../ids.ts";
import type { EventOf, LedgerEvent } from "../ledger/events.ts";
import type { Exclusion, Requirement } from "../policy/approver.ts";
import type { Contract } from "../policy/contract.ts";
import type { SignatureMark } from "../signature/statement.ts";
import type { Assessment, Circumstances } from "../verdict/assess.ts";
import type { Facts } from "../verdict/decide.ts";
import type { Verdict } from "../verdict/verdict.ts";
import type { Command, Refusal } from "./command.ts";
import type { Attempt, Execution, Fate, Frozen, Thread } from "./state.ts";

/** What `apply` gives back. The engine stores all of it or none. */
export interface Applied {
  state: Frozen<Thread>;
  events: { subject: string; event: LedgerEvent }[];
  /** The actions, contracts and proofs that the events name. */
  documents: Map<Digest, object>;
  effects: Effect[];
  /** The ids of the proposals that were looked at, and may have changed. */
  touched: string[];
  /** For a comment. */
  response: CommentResult | null;
  /** For a verdict, a merge that was judged, and an execution that is still pending once it is settled. */
  decision: Decision | null;
}

export type Effect =
  /** One comment is written for each key. */
  | { kind: "announce"; key: string; news: News }
  | ({ kind: "answer-run"; to: Attempt; digest?: Digest } & RunWord)
  | { kind: "dispatch"; dispatch: { proposal: string; session: SessionId; action: DispatchAction; digest: Digest } }
  | { kind: "take-use"; agent: string; holder: string; limit: number }
  | { kind: "release-uses"; holder: string }
  | { kind: "spend"; nonce: SignatureMark }
  /** The verdict could change at this time with no event. */
  | { kind: "look-again"; at: number }
  /** Its objective has ended, and the issue's own pass has not noticed. */
  | { kind: "wake-issue"; issue: number };

export type RunWord =
  | { why: "granted" | "withdrawn" }
  | { why: "verdict"; status: "waiting" | "refused"; until: number }
  | { why: "taken-over"; by: Account }
  | { why: "not-proposed"; refusal: Refusal };

export type News =
  | { kind: "uncounted"; to: Account }
  | { kind: "suspended"; offer: string | null; unsigned?: true }
  | { kind: "ref-moved"; ref: string; lines: string[] }
  | { kind: "bypassed-merge"; merged: EventOf<"merged">; base: string; verdict: Verdict }
  | { kind: "withdrawn"; event: Extract<EventOf<"bypassed">, { how: "withdrawn" }>; verdict: Verdict }
  /** `digest` is null if it made no proposal, and `problem` then says why, where that is known. */
  | { kind: "bypassed-run"; by: Account; fate: Fate; digest: Digest | null; problem?: string };

/** What a comment's author is told. */
export interface CommentResult {
  /** `proposal` is the one that refused, whose lines would work instead. */
  refused: { command: Command; refusal: Refusal; proposal?: string }[];
  replies: Reply[];
  /** The proposals that took an approval. */
  approved: string[];
  /** They asked for everything to be published again. */
  refresh: boolean;
}

export type Reply =
  | { kind: "help" | "on-its-way" | "postponed" | "too-late" }
  /** Their approval counts, and is not enough. `lines` are given if they would get further. */
  | { kind: "missing"; verdict: Verdict; lines: string[] }
  | { kind: "offer"; text: string }
  | { kind: "half"; why: Exclusion }
  | { kind: "choices"; choices: { execution: Frozen<Execution> | null; lines: string[] }[] };

/** What came of one command. One that worked can have something to say too. */
export interface CommandResult {
  refusal?: Refusal | null;
  reply?: Reply | null;
  proposal?: string;
}

/** What a proposal is, and what it would take. */
export interface View {
  action: Action | null;
  contract: Contract;
  parties: Circumstances;
  assessment: Assessment;
  /** One for each set of code owners that has to approve. */
  owners: Requirement[];
}

/** `past` is the limit that kept the proposal from being assessed, if one did. */
export type LimitedView = View & { past?: TooLarge };

export type Decision = View & { verdict: Verdict; facts: Omit<Facts, "action" | "contract"> };
