import type { Landed } from "../action/landed.ts";
import type { Outline } from "../action/withheld.ts";
import type { Account, Digest, Oid, SessionId } from "../ids.ts";
import type { ObjectiveStatus } from "../policy/contract.ts";
import type { Attempt, Executor, Fate } from "../thread/execution.ts";
import type { Governance } from "../thread/proposal.ts";
import type { Binding, Mismatch } from "../verdict/binding.ts";
import type { Facts } from "../verdict/decide.ts";
import type { Conclusion, ReasonCode, Verdict } from "../verdict/verdict.ts";

/** Facts as the ledger keeps them: the action and the contract are stored once, and named here by digest. */
export type RecordedFacts = Omit<Facts, "action" | "contract"> & { contract: Digest };

export type LedgerEvent =
  | { type: "governed"; because: Governance }
  /** It is no longer governed: the policy now trusts the bot, or passes the outsider, that was the only cause. */
  | { type: "released" }
  | { type: "session-started"; session: SessionId; agent: Account | null }
  | {
      type: "session-ended";
      session: SessionId;
      cause: "closed" | "merged" | "reopened" | "taken-over" | "executed" | "released";
    }
  | { type: "revised"; revision: number; contract: Digest }
  | { type: "pushed"; head: Oid; by: Account | null; digest: Digest | null }
  /** With `ruledOut`, the policy excludes its giver, so it counts only as one of a pair that includes an admin. */
  | { type: "approved"; by: Account; comment: string; binding: Binding; ruledOut?: true }
  | { type: "waived"; by: Account; comment: string; binding: Binding; obligation: string }
  | { type: "carried-over"; by: Account; comment: string; from: Binding; to: Binding; proof: Digest; builtIn: Digest }
  | { type: "allowed"; by: Account; comment: string; patterns: string[]; limited: boolean }
  | { type: "allowance-retracted"; by: Account; comment: string }
  | { type: "objective-accepted"; by: Account; comment: string; draft: Digest; text: Digest; agents: Account[] }
  | { type: "objective-ended"; by: Account | null; status: Exclude<ObjectiveStatus, "active"> }
  | { type: "approval-lost"; by: Account; comment: string; binding: Binding; mismatches: Mismatch[] }
  | { type: "approval-retracted"; by: Account; comment: string }
  | { type: "denied"; by: Account; comment: string; why: string }
  | { type: "revoked"; by: Account; comment: string; of: Account }
  | { type: "refused"; by: Account; comment: string; command: string; cause: string }
  | { type: "proposed"; by: Account; digest: Digest; executor: Executor["kind"] }
  | { type: "claimed"; binding: Binding; claimant: string }
  | { type: "claim-returned"; cause: "moved" | "stale" }
  /** Written before the request is sent. The `concluded` entry that follows says whether a run came of it. */
  | { type: "dispatching"; session: SessionId; digest: Digest }
  | { type: "concluded"; digest: Digest | null; fate: Fate }
  | ({ type: "run-refused"; approved: Digest | null; computed: Digest | null; cause: string } & Attempt)
  | ({ type: "bypassed"; how: "dispatch"; by: Account; digest: Digest | null; cancelled: boolean } & Attempt)
  /** GitHub announced this run and then denied knowing it, so who started it, and with what, is unknown. */
  | { type: "run-vanished"; run: number }
  /** `observed` says that the policy had `mode: observe`, so nothing was there to stop it. */
  | {
      type: "bypassed";
      how: "merge";
      by: Account | null;
      commit: Oid;
      digest: Digest | null;
      reasons: ReasonCode[];
      observed: boolean;
    }
  | {
      type: "bypassed";
      how: "push";
      by: Account;
      branch: string;
      before: Oid | null;
      after: Oid;
      forced: boolean;
      observed: boolean;
    }
  /**
   * What went past the gate and broke no rule: the work of a bot that is no known agent, a person's re-run of an
   * approved run that had failed, or an agent's merge of a person's pull request.
   */
  | ({ type: "noted"; how: "dispatch"; by: Account; workflow: string; digest: Digest | null } & Attempt)
  | { type: "noted"; how: "push"; by: Account; branch: string; before: Oid | null; after: Oid; forced: boolean }
  | { type: "noted"; how: "merge"; by: Account; head: Oid; commit: Oid | null }
  /** `required` says whether its base is one of those that get the required check. */
  | ({
      type: "merged";
      by: Account | null;
      at: number;
      head: Oid;
      binding: Binding | null;
      authorized: boolean;
      required: boolean;
    } & Landed)
  | { type: "decided"; head: Oid; facts: RecordedFacts; verdict: Verdict; logic: number; builtIn: Digest }
  | {
      type: "group-decided";
      head: Oid;
      members: { number: number; head: Oid }[];
      conclusion: Conclusion;
      reasons: string[];
    }
  | { type: "unevaluated"; head: Oid; cause: string }
  /** The arguments behind this digest were removed. `proposals` are those that ever had it. */
  | { type: "redacted"; digest: Digest; outline: Outline; proposals: string[] };

export type EventOf<T extends LedgerEvent["type"]> = Extract<LedgerEvent, { type: T }>;

export type Recorder = (event: LedgerEvent) => void;
