import { z } from "zod";
import { Likenesses } from "../action/moves.ts";
import { Digest, Oid } from "../ids.ts";
import { ProposedPolicy } from "../policy/in-force.ts";
import { Obstacle } from "../verdict/verdict.ts";

/** Whether a merge would land what the digest says. */
export const Landing = z.object({
  obstacle: Obstacle.nullable(),
  /** Replaying the commits conflicts here. That is harmless only if GitHub cannot rebase them either. */
  conflict: Obstacle.options[2].nullable(),
  /** The base's commits that the branch builds on, each shown to lead to the merge base. */
  forkPoints: z.array(Oid).optional(),
  /** The answer holds only while the base has these entries at these path keys. Too many to keep are `everything`. */
  watched: z.union([z.object({ paths: z.array(z.string()), entries: Digest }), z.literal("everything")]).optional(),
  /** Nor does it hold once the base gains a commit of one of these shapes, for which a rebase may drop one. */
  shapes: z.array(z.string()).optional(),
  /** The other versions of its CRITICAL files that a branch's commits hold, and the digest that they came with. */
  drafts: z.object({ of: Digest, versions: z.array(z.string()) }).optional(),
});
export type Landing = z.infer<typeof Landing>;

/**
 * What was read of the current head. It grants nothing, and is read again when `key` changes. Only `likenesses` and `drafts`
 * go on into the next reading, and `drafts` cannot be read again.
 */
export const Reading = Landing.extend({
  key: Digest,
  mergeBase: Oid.nullable(),
  /** The branch's oldest commits. The base cannot take in any of its commits without one of these. */
  roots: z.array(Oid),
  /** Undefined while the pull request is not governed, and its changes are left unread. */
  digest: Digest.nullish(),
  /** Git would take along whatever the base adds to these folders. */
  removedDirectories: z.array(z.string()).optional(),
  /** It was refused for a reason that no push to its base can cure, so the rest may be older than the base's tip. */
  refused: z.boolean().optional(),
  /** What changed since the approval of this digest, as Markdown. */
  since: z.object({ approved: Digest, text: z.string() }).optional(),
  /** So that the texts of a file that may have been moved are read once. */
  likenesses: Likenesses.optional(),
  /** The meaning of the policy that a merge would put in force, or what is wrong with it. */
  policy: ProposedPolicy.nullish(),
});
export type Reading = z.infer<typeof Reading>;
