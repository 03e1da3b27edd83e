import { z } from "zod";
import { Digest, SessionId } from "../ids.ts";
import { WireAccount, WireClass, WireObligation, WirePool } from "./wire-documents.ts";

// What a `decided` entry holds. It is the same in versions 1 and 2 of the format, but for what a floor or `extends` adds.

const texts = z.array(z.string());
const accounts = z.array(WireAccount);
const by = WireAccount;
const from = z.enum(["floor", "organization", "repository"]).optional();

const coded = <C extends string, S extends z.ZodRawShape>(code: C, shape: S) =>
  z.object({ code: z.literal(code), ...shape });

export const WireBinding = z.object({ digest: Digest, session: SessionId, revision: z.number() });

const otherDigest = coded("digest-mismatch", { approved: Digest, computed: Digest.nullable() });
const otherSession = coded("session-mismatch", {});
const otherRevision = coded("revision-mismatch", { approved: z.number(), current: z.number() });

export const WireMismatch = z.discriminatedUnion("code", [otherDigest, otherSession, otherRevision]);

const obstacle = z.discriminatedUnion("code", [
  coded("policy-invalid", {
    problems: z.array(z.object({ line: z.number(), column: z.number(), message: z.string() })),
    organization: z.boolean(),
    unguarded: z.string().optional(),
    required: z.literal(true).optional(),
    proposed: z.literal(true).optional(),
  }),
  coded("ambiguous-merge-base", {}),
  coded("rebase-needed", {
    cause: z.enum(["moved", "merge-commit", "unverified", "hidden", "dropped"]),
    path: z.string().nullable(),
  }),
  coded("too-large", { limit: z.number(), of: z.string() }),
  coded("cannot-evaluate", { cause: z.string() }),
]);

const ownersFault = z.discriminatedUnion("why", [
  z.object({ why: z.literal("encoding") }),
  z.object({
    why: z.enum(["pattern", "owner", "unknown", "cannot-write", "empty", "ruled-out", "address", "too-large"]),
    text: z.string(),
  }),
]);

const requirement = z.object({
  approvals: z.number(),
  pool: WirePool,
  from,
  source: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("class"), class: WireClass }),
    z.object({ kind: z.literal("rule"), paths: texts }),
    z.object({ kind: z.literal("call"), id: z.string() }),
    z.object({
      kind: z.literal("owners"),
      path: z.string(),
      standIn: z.object({ line: z.number().nullable(), faults: z.array(ownersFault) }).optional(),
    }),
  ]),
});

const approval = z.object({
  by,
  comment: z.string(),
  at: z.number(),
  binding: WireBinding,
  explicit: z.boolean(),
  waives: z.string().nullable(),
  lost: z.array(WireMismatch),
  ruledOut: z.literal(true).optional(),
  allows: z.literal(true).optional(),
  repeats: z.literal(true).optional(),
  signed: z.literal(true).optional(),
  rights: z.object({ role: z.enum(["none", "read", "triage", "write", "maintain", "admin"]), teams: texts }),
});

const called = z.object({
  matches: z.array(z.object({ id: z.string(), fit: z.enum(["exact", "leading", "named", "unread"]) })),
  forbiddenTo: texts,
});

/** The action and the contract are stored once, and named here by digest. */
export const WireFacts = z.object({
  governed: z.boolean(),
  digest: Digest.nullable(),
  session: SessionId.nullable(),
  revision: z.number(),
  contract: Digest,
  author: WireAccount.nullable(),
  agents: accounts,
  pushers: accounts,
  unattributed: z.boolean(),
  requesters: accounts,
  limitedAs: texts.optional(),
  lapsed: texts.optional(),
  moves: z.array(z.object({ from: z.string(), to: z.string() })).optional(),
  called: called.extend({ floor: called.optional() }).optional(),
  obstacles: z.array(obstacle),
  approvals: z.array(approval),
  denials: z.array(z.object({ by, why: z.string() })),
  owners: z.array(requirement),
  proofs: z.array(z.object({ check: z.string(), app: z.number(), result: z.string() })),
  uses: z.record(z.string(), z.number()),
  now: z.number(),
});

const sample = z.object({ count: z.number(), first: texts });
const uncounted = z.object({
  by,
  why: z.enum(["agent", "permission", "author", "pusher", "requester", "bare", "unsigned"]),
});

const reason = z.discriminatedUnion("code", [
  ...obstacle.options,
  otherDigest.extend({ by }),
  otherSession.extend({ by }),
  otherRevision.extend({ by }),
  coded("authorized", {
    basis: z.enum(["approval", "criterion", "capability"]),
    by: accounts,
    selfApproved: z.boolean(),
    paired: accounts.optional(),
    waived: z.array(z.object({ obligation: z.string(), by })),
  }),
  coded("not-governed", {}),
  coded("approval-needed", { uncounted: z.array(uncounted) }),
  coded("obligation-open", { obligation: WireObligation, result: z.string().nullable(), from }),
  coded("no-criterion", { ...sample.shape, unasked: z.literal(true).optional() }),
  coded("no-capability", { agent: z.string(), why: z.union([z.enum(["expired", "used-up"]), sample]), from }),
  coded("objective-inactive", {
    issue: z.number().nullable(),
    why: z.enum(["suspended", "completed", "closed", "missing", "not-named"]),
    from,
  }),
  coded("approval-expired", { by, at: z.number() }),
  coded("denied", { by, why: z.string() }),
  coded("call-denied", { entry: z.string(), unread: z.boolean(), from }),
  coded("shared-head", { numbers: z.array(z.number()) }),
]);

export const WireReasonCode = z.enum(reason.options.map(({ shape }) => shape.code.value));

export const WireVerdict = z.object({
  outcome: z.enum(["success", "action_required", "failure"]),
  reasons: z.array(reason),
  shortfalls: z.array(requirement.extend({ given: z.number() })),
});
