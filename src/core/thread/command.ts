import { z } from "zod";
import { ClientAction } from "../action/client-action.ts";
import { Account, Digest, Oid } from "../ids.ts";
import type { Disqualification } from "../policy/approver.ts";
import type { Policy } from "../policy/policy.ts";
import type { Problem } from "../policy/problem.ts";
import { SSH_FAULTS } from "../signature/ssh.ts";
import { Signed } from "../signature/statement.ts";
import type { RepeatBar } from "../verdict/call-needs.ts";

/** A digest's prefix and a revision, as in `3fa9c1d27be04a51@2`. */
export const Reference = z.object({ prefix: z.string(), revision: z.number() });
export type Reference = z.infer<typeof Reference>;

export const DispatchRequest = z.object({
  workflow: z.string(),
  /** Null for the default branch. */
  ref: z.string().nullable(),
  inputs: z.array(z.tuple([z.string(), z.string()])),
});
export type DispatchRequest = z.infer<typeof DispatchRequest>;

/** What a caller says came of its call. It is recorded, and no rule reads it. */
export const CallOutcome = z.union([z.object({ exit: z.int() }), z.object({ ok: z.boolean() })]);
export type CallOutcome = z.infer<typeof CallOutcome>;

export const Command = z.discriminatedUnion("name", [
  // `contested`: it names no digest, and more than one proposal waits in its thread.
  // `reviewed`: it is GitHub's own Approve, of the commit in its delivery, or of null if no delivery came.
  z.object({
    name: z.literal("approve"),
    reference: Reference.nullable(),
    contested: z.boolean().optional(),
    /** It comes from the button that also allows. */
    allows: z.literal(true).optional(),
    reviewed: Oid.nullable().optional(),
    /** It ends in `session`. */
    repeats: z.literal(true).optional(),
  }),
  // With `grantsOnly` it takes back a yes, and lifts no denial. `reduced`: it is a `/revoke` that a limit has left at that.
  z.object({
    name: z.literal("revoke"),
    login: z.string().nullable(),
    grantsOnly: z.literal(true).optional(),
    reduced: z.literal(true).optional(),
  }),
  z.object({ name: z.literal("deny"), why: z.string() }),
  z.object({ name: z.literal("allow"), patterns: z.array(z.string()) }),
  z.object({ name: z.literal("waive"), obligation: z.string(), reference: Reference }),
  z.object({ name: z.literal("dispatch"), request: DispatchRequest }),
  // `unfinished`: its writer reads check runs that have no conclusion yet.
  z.object({
    name: z.literal("propose"),
    nonce: z.string(),
    commit: Oid,
    action: ClientAction,
    unfinished: z.literal(true).optional(),
  }),
  z.object({ name: z.literal("done"), nonce: z.string(), digest: Digest, outcome: CallOutcome }),
  z.object({ name: z.literal("claim"), nonce: z.string(), reference: Reference, computed: Digest }),
  // With a fenced `countersign` block, that is drafted in place of the text.
  z.object({ name: z.literal("objective"), block: z.string().optional() }),
  z.object({ name: z.literal("accept"), prefix: z.string(), agents: z.array(z.string()) }),
  z.object({ name: z.literal("complete") }),
  z.object({ name: z.literal("countersign"), help: z.boolean() }),
  // No command, though its writer may have `meant` one: it has another name, or does not start its line.
  z.object({ name: z.literal("near-miss"), meant: z.string(), misplaced: z.boolean() }),
  z.object({ name: z.literal("malformed"), command: z.string(), problem: z.string() }),
]);
export type Command = z.infer<typeof Command>;
export type CommandOf<N extends Command["name"]> = Extract<Command, { name: N }>;

const SignatureFault = z.enum([...SSH_FAULTS, "elsewhere", "used", "untimely", "restored", "stale", "superseded"]);
export type SignatureFault = z.infer<typeof SignatureFault>;

/** A comment or review body that holds commands, as first written. */
export const Comment = z.object({
  /** `comment/<id>`, `review/<id>`, `review/<id>/<what became of it>` or `button/<check run>-<account>`. */
  key: z.string(),
  id: z.number(),
  nodeId: z.string(),
  by: Account,
  viaApp: z.boolean(),
  /** Its delivery did not say whether an app wrote it, and `viaApp` holds until REST has been asked. */
  unsaid: z.literal(true).optional(),
  at: z.number(),
  /** A button's press has no time of its own. This is when its check run was published. */
  since: z.number().optional(),
  commands: z.array(Command),
  /** Nobody typed it: it stands for what became of a review, and gets no answer. */
  implied: z.literal(true).optional(),
  /** As it was written. `apply` puts one of the next two in its place. */
  signature: z.union([Signed, z.literal("unreadable")]).optional(),
  /** The id of the proposal, or the digest of the draft, for which its writer signed it, and with which key. */
  signed: z.object({ for: z.string(), key: z.string() }).optional(),
  signatureFault: SignatureFault.optional(),
});
export type Comment = z.infer<typeof Comment>;

export const MAX_ALLOWED_PATTERNS = 1000;
export const MAX_PENDING = 50;

export type Refusal =
  | { cause: Disqualification | "app" | "review" | "write" | "admin" }
  | { cause: "not-governed" | "closed" | "no-digest" | "edited" | "superseded" | "nothing-to-revoke" }
  | { cause: "several" | "bare" | "unpublished" | "unknown-digest" | "ambiguous" | "stale-digest" | "stale-revision" }
  | { cause: "critical" | "not-an-issue" | "no-proposal" | "too-many-patterns" }
  | { cause: "merged" | "near-miss" | "undelivered" | "unsettled" | "layer" | "allows-nothing" }
  | { cause: "too-large"; problem: string }
  | { cause: "no-draft" | "stale-draft" | "no-objective" | "issue-closed" }
  | { cause: "unknown-obligation" | "open-obligations"; ids: string[] }
  | { cause: "unknown-agent"; login: string; rebound?: true }
  | { cause: "bad-block"; problems: Problem[]; proposed: boolean }
  | { cause: "spent" | "not-yours" | "unauthorized" | "too-many-proposals" }
  | { cause: "not-claimant" | "reported" }
  | { cause: "unsigned" }
  | { cause: "bad-signature"; fault: SignatureFault }
  | { cause: "no-repeat"; bar: RepeatBar }
  | { cause: "cannot-propose"; problem: string }
  | { cause: "malformed"; problem: string };

/** The commands that make or take up a proposal to run something. Anyone with write permission can give them. */
export type ProposingCommand = CommandOf<"dispatch" | "propose" | "claim" | "done">;

/** The commands that answer a proposal or an objective. */
export type AnsweringCommand = Exclude<Command, ProposingCommand | CommandOf<"near-miss">>;

/** A time of ours, as GitHub would give it. */
export function secondOf(time: number): number {
  return time - (time % 1000);
}

export function isProposing(command: Command): command is ProposingCommand {
  return ["dispatch", "propose", "claim", "done"].includes(command.name);
}

export function commandName(command: Command): string {
  if (command.name === "revoke" && command.grantsOnly && !command.reduced) return "approve cancel";
  if (command.name === "near-miss") return command.meant;
  return command.name === "malformed" ? command.command : command.name;
}

export const WITHDRAW: Command = { name: "revoke", login: null, grantsOnly: true };

/**
 * What Request changes, or the dismissal of someone's review, says for them at the time `at`. The first is a denial too,
 * for the reason `why`, where the policy counts reviews.
 */
export function withdrawal(
  review: number,
  how: "changes-requested" | "dismissed",
  by: Account,
  at: number,
  why = "",
): Comment {
  const commands: Command[] = how === "dismissed" ? [WITHDRAW] : [WITHDRAW, { name: "deny", why }];
  return { key: `review/${review}/${how}`, id: review, nodeId: "", by, viaApp: false, at, commands, implied: true };
}

/**
 * What GitHub's own Approve says, unless a bot gave it or the commands `typed` in its body speak for it. GitHub later moves
 * a review to other commits, so only its delivery tells the `commit`. One that was found without has a key of its own,
 * since the delivery may still come.
 */
export function nativeApproval(
  { id, nodeId, by, at }: Pick<Comment, "id" | "nodeId" | "by" | "at">,
  commit: Oid | null,
  typed: Command[],
): Comment | null {
  if (by.bot || typed.some((one) => /^(approve|deny|revoke)/.test(commandName(one)))) return null;
  const key = commit ? approvalKey(id) : `review/${id}/undelivered`;
  return { key, id, nodeId, by, viaApp: false, at, commands: [{ name: "approve", reference: null, reviewed: commit }] };
}

export function approvalKey(review: number): string {
  return `review/${review}/approved`;
}

export function isApprovalKey(comment: string): boolean {
  return comment.endsWith("/approved");
}

export function isNativeApproval(command: Command): boolean {
  return command.name === "approve" && command.reviewed !== undefined;
}

/** How long a digest, session and revision must have stood before GitHub's own Approve, unless they are the first. */
export const SETTLED_MINUTES = 10;

/** GitHub does not say whether an app wrote a review, so by default nothing in one lets anything through. */
export function mayGrantIn(comment: string, { approvers }: Policy): boolean {
  return approvers.reviews === true || !comment.startsWith("review/");
}
