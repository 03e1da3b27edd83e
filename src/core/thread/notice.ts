import { z } from "zod";
import { DispatchAction } from "../action/action.ts";
import { Account, Digest, Oid, SessionId } from "../ids.ts";
import { Push } from "../provenance/trail.ts";
import { Comment, DispatchRequest } from "./command.ts";
import { Attempt, Fate } from "./state.ts";

const notice = <K extends string, S extends z.ZodRawShape>(kind: K, shape: S) =>
  z.object({ kind: z.literal(kind), ...shape });

const ofRun = Attempt.extend({ by: Account, workflow: z.string() });
const { inputs } = DispatchRequest.shape;

/** What the App itself has found out about a run, on its way to the thread where people answer it. */
export const RunReport = z.discriminatedUnion("kind", [
  ofRun.extend({
    // Version 0.1.0 stored the second name.
    kind: z.enum(["approval-asked", "petitioned"]).transform(() => "approval-asked" as const),
    action: DispatchAction,
    until: z.number(),
  }),
  ofRun.extend({
    kind: z.literal("unapproved"),
    action: DispatchAction.nullable(),
    cancelled: z.boolean(),
    /** Why its inputs make no action. */
    problem: z.string().optional(),
  }),
]);
export type RunReport = z.infer<typeof RunReport>;

/** What a delivery about a thread adds to GitHub's live state: who did what, and text that may be gone by now. */
export const ThreadNotice = z.discriminatedUnion("kind", [
  notice("changed", { head: Oid.nullable() }),
  notice("opened", { head: Oid }),
  notice("pushed", { push: Push }),
  // Through a stack, it may now land elsewhere than on its own base. Its timeline shows no change of base.
  notice("redirected", { head: Oid.nullable(), by: Account.nullable() }),
  notice("merged", {}),
  notice("commented", { comment: Comment }),
  // A new comment whose commands are not kept, because they may hold redacted arguments. The pass reads it from GitHub.
  notice("withheld", {}),
  // `by` is given where the writer did it.
  notice("tampered", { comment: z.string(), by: Account.optional() }),
  notice("status-tampered", { comment: z.number().optional() }),
  RunReport,
  notice("dispatch-ended", {
    proposal: z.string(),
    session: SessionId,
    fate: z.union([Fate, z.enum(["moved", "stale"])]),
    /** When its run was created. */
    at: z.number().optional(),
  }),
  notice("issue-edited", { wording: Digest, at: z.number() }),
]);
export type ThreadNotice = z.infer<typeof ThreadNotice>;

export const RunNotice = z.discriminatedUnion("kind", [
  notice("run-seen", { status: z.string() }),
  notice("protection-asked", { environment: z.string() }),
  // All but `inputs` and `until` is proved by the run's OIDC token.
  notice("gate-asked", {
    ask: Digest,
    attempt: z.number(),
    workflow: z.string(),
    ref: z.string(),
    commit: Oid,
    inputs,
    /** Its inputs were redacted, and `inputs` is empty. */
    withheld: z.literal(true).optional(),
    until: z.number(),
  }),
]);
export type RunNotice = z.infer<typeof RunNotice>;

/** What a `workflow_dispatch` delivery says. It names no run. */
export const DispatchHint = z.object({ workflow: z.string(), ref: z.string(), sender: z.number(), inputs });
export type DispatchHint = z.infer<typeof DispatchHint>;

export const PushEffect = z.object({
  tree: Oid,
  commits: z.array(Oid),
  added: z.array(z.string()),
  removed: z.array(z.string()),
  /** Each commit's `commitShape`. A notice that an older version stored has none. */
  shapes: z.array(z.string()).optional(),
});
export type PushEffect = z.infer<typeof PushEffect>;

export const BranchMoved = notice("branch-moved", {
  branch: z.string(),
  isDefault: z.boolean(),
  by: Account,
  before: Oid,
  after: Oid,
  forced: z.boolean(),
  /** Null for a push that could change anything: it was forced, is too long to be listed, or touches CODEOWNERS. */
  effect: PushEffect.nullable(),
  /** The commits that no branch had before, where the delivery lists them all. */
  brought: z.array(Oid).optional(),
});
export type BranchMoved = z.infer<typeof BranchMoved>;

export const RepositoryNotice = z.discriminatedUnion("kind", [
  notice("dispatch-seen", DispatchHint.shape),
  notice("sweep", {}),
  notice("tag-pushed", { by: Account, commit: Oid, at: z.number().optional() }),
  notice("organization-policy", {}),
  // The rights of this account may have changed, or for null those of anyone.
  notice("rights-changed", { account: z.number().nullable() }),
  notice("workflow-changed", { head: Oid, ended: z.boolean() }),
  notice("rerun", { head: Oid }),
  notice("check-changed", { head: Oid, check: z.string(), app: z.number() }),
  notice("button", { head: Oid, comment: Comment, thread: z.number() }),
  BranchMoved,
]);
export type RepositoryNotice = z.infer<typeof RepositoryNotice>;

export const GroupNotice = z.object({ kind: z.enum(["group-created", "group-destroyed"]) });
export type GroupNotice = z.infer<typeof GroupNotice>;

export const Notice = z.discriminatedUnion("kind", [GroupNotice, ThreadNotice, RepositoryNotice, RunNotice]);
export type Notice = z.infer<typeof Notice>;
