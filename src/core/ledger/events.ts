import { z } from "zod";
import { Digest, Oid, SessionId } from "../ids.ts";
import { WireBinding, WireFacts, WireMismatch, WireReasonCode, WireVerdict } from "./wire-decision.ts";
import { WireAccount, WireAmendment, WireOutline } from "./wire-documents.ts";

// This folder defines all that is signed, as docs/ledger.md describes it. An event is written as its schema gives it,
// so a field that is not named here is never signed. The schemas use no type of the App's state, and `same-fields.ts`
// stops the build when the two drift apart. A field may be added as optional, and never renamed or removed.

const [text, number, flag] = [z.string(), z.number(), z.boolean()];
const [by, binding, digest] = [WireAccount, WireBinding, Digest.nullable()];
// `comment` is `comment/ID`, `button/ID`, `review/ID` for a review's body, or `review/ID/` followed by `approved`,
// `undelivered`, `changes-requested` or `dismissed`. Times inside events are milliseconds since 1970.
const said = { by, comment: text };
const attempt = { run: number, attempt: number };
const push = { how: z.literal("push"), by, branch: text, before: Oid.nullable(), after: Oid, forced: flag };

const event = <T extends string, S extends z.ZodRawShape>(type: T, shape: S) =>
  z.object({ type: z.literal(type), ...shape });

const because = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["everyone", "execution", "unattributed-push", "policy"]) }),
  z.object({ kind: z.enum(["author", "push", "retarget", "reopen", "app"]), agent: by }),
  z.object({ kind: z.literal("pushed-elsewhere"), agent: by, commit: Oid }),
  z.object({ kind: z.literal("commit"), commit: Oid, agent: by.optional(), mark: text.optional() }),
  z.object({ kind: z.literal("branch"), branch: text }),
  z.object({ kind: z.literal("outsider"), account: by.nullable() }),
]);

// It ran if its fate is `started`, `admitted` or `handed-over`.
const fate = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["started", "admitted"]), run: number }),
  z.object({ kind: z.literal("drifted"), run: number, commit: Oid }),
  z.object({ kind: z.literal("unapproved"), run: number, cancelled: flag }),
  z.object({ kind: z.enum(["handed-over", "closed", "not-started", "redacted"]) }),
  z.object({ kind: z.literal("rejected"), message: text }),
]);

const VERSION_1 = [
  // A pull request came under the gate.
  event("governed", { because }),
  event("session-started", { session: SessionId, agent: by.nullable() }),
  event("session-ended", {
    session: SessionId,
    cause: z.enum(["closed", "merged", "reopened", "taken-over", "executed", "released"]),
  }),
  // A contract came into force.
  event("revised", { revision: number, contract: Digest }),
  // `update` says whether it was only the same change on a newer base. It is asked only of a push that voids an approval and may be one.
  event("pushed", { head: Oid, by: by.nullable(), digest, update: flag.optional() }),
  // `ruledOut` is of version 2: the policy excludes its giver, so it counts only as one of a pair that includes an admin.
  // So is `allows`: it also allows what needs permission in that digest. And `repeats`: it lets a call repeat.
  event("approved", {
    ...said,
    binding,
    ruledOut: z.literal(true).optional(),
    allows: z.literal(true).optional(),
    repeats: z.literal(true).optional(),
  }),
  // One obligation was excused for this binding.
  event("waived", { ...said, binding, obligation: text }),
  // That approval's binding is now `to`.
  event("carried-over", { ...said, from: binding, to: binding, proof: Digest, builtIn: Digest }),
  // An `/allow`. Where its giver is ruled out, `seconded` is the comment in which another who is had asked for the same.
  event("allowed", { ...WireAmendment.shape, limited: flag }),
  // Its comment was edited or deleted, or it is not signed with a key that its giver has now.
  event("allowance-retracted", said),
  // `draft` is the digest of what was accepted, and `agents` are those that it was given to.
  event("objective-accepted", { ...said, draft: Digest, text: Digest, agents: z.array(by) }),
  event("objective-ended", { by: by.nullable(), status: z.enum(["suspended", "completed", "closed"]) }),
  // It was seen to mismatch, and is void for good.
  event("approval-lost", { ...said, binding, mismatches: z.array(WireMismatch) }),
  // Its comment was edited or deleted.
  event("approval-retracted", said),
  // `at` is when someone who has a key said this no of their own.
  event("denied", { ...said, why: text, at: number.optional() }),
  // The approval or denial of the account `of` was withdrawn: by `/revoke` or `/approve cancel`, by requesting changes,
  // or by a dismissed review. `at` is as for `denied`, if it was their own.
  event("revoked", { ...said, of: by, at: number.optional() }),
  // A command that had no effect.
  event("refused", { ...said, command: text, cause: text }),
  // Someone asked to run something.
  event("proposed", { by, digest: Digest, executor: z.enum(["app", "run", "client"]) }),
  // A use of an approval to run something was taken.
  event("claimed", { binding, claimant: text }),
  // Nothing was sent, so the use is free again.
  event("claim-returned", { cause: z.enum(["moved", "stale"]) }),
  // Written before the request is sent. The `concluded` entry that follows says whether a run came of it.
  event("dispatching", { session: SessionId, digest: Digest }),
  event("concluded", { digest, fate }),
  // A run asked to be admitted, and was not.
  event("run-refused", { ...attempt, approved: digest, computed: digest, cause: text }),
  // GitHub announced this run and then denied knowing it, so who started it, and with what, is unknown.
  event("run-vanished", { run: number }),
  // Something went round the gate. `observed` says that the policy had `mode: observe`, so nothing stopped it.
  z.discriminatedUnion("how", [
    event("bypassed", { how: z.literal("dispatch"), ...attempt, by, digest, cancelled: flag }),
    event("bypassed", { ...push, observed: flag }),
    event("bypassed", {
      how: z.literal("merge"),
      by: by.nullable(),
      commit: Oid,
      digest,
      reasons: z.array(WireReasonCode),
      observed: flag,
    }),
    // Of version 2: a merge or a run that is on record as authorized, and whose authority had been withdrawn by then.
    event("bypassed", {
      how: z.literal("withdrawn"),
      by: by.nullable(),
      binding,
      commit: Oid.nullable(),
      run: number.nullable(),
      reasons: z.array(WireReasonCode),
      withdrawals: z.array(z.object(said)),
      claimant: text.optional(),
      observed: flag,
    }),
  ]),
  // What went past the gate and broke no rule: the work of a bot that is no known agent, a person's re-run of an
  // approved run that had failed, or an agent's merge of a person's pull request. A bot's `digest` covers keyed
  // hashes of its free-text inputs, and names no document.
  z.discriminatedUnion("how", [
    event("noted", { how: z.literal("dispatch"), ...attempt, by, workflow: text, digest }),
    event("noted", push),
    event("noted", { how: z.literal("merge"), by, head: Oid, commit: Oid.nullable() }),
  ]),
  event("merged", {
    by: by.nullable(),
    at: number,
    head: Oid,
    binding: binding.nullable(),
    authorized: flag,
    /** Its base is one of those that get the required check. */
    required: flag,
    method: z.enum(["merge", "squash", "rebase", "fast-forward"]),
    /** The last commit that the merge put on the base. */
    commit: Oid,
    /** The commit that it built on. */
    onto: Oid,
    /** The base's tip before the push: older than `onto` where a queue or a stack landed others in the same push. */
    tip: Oid,
  }),
  // `facts.digest` names the action, unless it is null. An unchanged decision is not repeated, except at a merge.
  event("decided", { head: Oid, facts: WireFacts, verdict: WireVerdict, logic: number, builtIn: Digest }),
  // A merge group got the worst verdict of its members. It is not replayed.
  event("group-decided", {
    head: Oid,
    members: z.array(z.object({ number, head: Oid })),
    conclusion: z.enum(["success", "neutral", "action_required", "failure"]),
    reasons: z.array(text),
  }),
  // A fault shut the gate.
  event("unevaluated", { head: Oid, cause: text }),
] as const;

/** What a verifier of version 1 would misread. */
const VERSION_2 = [
  // It is no longer governed: the policy now trusts the bot, or passes the outsider, that was the only cause.
  event("released", {}),
  // The policy was edited only in entries that do not bear on it, so its revision goes on under this contract.
  event("restated", { contract: Digest }),
  // In place of `concluded`: the caller has its claim, and the approvals that let it repeat still stand.
  event("repeatable", { binding }),
  // A claimant's own word on how its call ended.
  event("reported", {
    by,
    digest: Digest,
    claimant: text,
    outcome: z.union([z.object({ exit: number }), z.object({ ok: flag })]),
  }),
  // A comment's signature, which held for its writer's key. What the comment did follows, under the same `comment`.
  event("signed", {
    ...said,
    statement: z.object({
      repository: number,
      thread: number,
      digest,
      session: SessionId.nullable(),
      revision: number,
      nonce: text,
      time: number,
      commands: z.array(text),
    }),
    signature: text,
  }),
  // The arguments behind this digest were removed. `proposals` are those that ever had it.
  event("redacted", { digest: Digest, outline: WireOutline, proposals: z.array(text) }),
] as const;

export const LedgerEvent = z.discriminatedUnion("type", [...VERSION_1, ...VERSION_2]);
export type LedgerEvent = z.infer<typeof LedgerEvent>;

export type EventOf<T extends LedgerEvent["type"]> = Extract<LedgerEvent, { type: T }>;

export type Recorder = (event: LedgerEvent) => void;

/** The schema of each type of event, once for each `how` that it has. */
export const EVENT_FORMS = LedgerEvent.options.flatMap<z.ZodObject<{ type: z.ZodLiteral<string> }>>((one) =>
  "options" in one ? one.options : [one],
);

/** The lowest version of the format that describes the event. */
export function versionOf(event: LedgerEvent): 1 | 2 {
  const newer =
    event.type === "approved"
      ? event.ruledOut || event.allows || event.repeats
      : (event.type === "bypassed" && event.how === "withdrawn") ||
        (event.type === "allowed" && event.only) ||
        (event.type === "governed" && event.because.kind === "policy");
  return newer || VERSION_2.some(({ shape }) => shape.type.value === event.type) ? 2 : 1;
}
