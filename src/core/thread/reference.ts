import { sameDigest } from "../digest.ts";
import type { Binding } from "../verdict/binding.ts";
import { type CommandOf, type Refusal, SETTLED_MINUTES } from "./command.ts";
import type { Heard, TimedPublication } from "./input.ts";
import type { Frozen, Proposal } from "./state.ts";
import type { Transition } from "./transition.ts";

/** A comment, with the revision that was in force when it began. */
export type HeardUnder = Heard & { revision: number };

/** What a yes says that it is for. */
export type Aim = Pick<CommandOf<"approve">, "reference" | "reviewed">;

/** The binding that an `/approve`, a `/waive` or GitHub's own Approve means. */
export function bindingMeant(
  t: Transition,
  proposal: Proposal,
  { reference, reviewed }: Aim,
  heard: HeardUnder,
): Binding | Refusal {
  const { digest, digests, session, revision } = proposal;
  if (session === null) return { cause: "closed" };
  if (digest === null) return { cause: "no-digest" };
  let meant = reference?.revision ?? heard.revision;
  if (reference === null) {
    // Agents open pull requests before they write anything, so the digest of no changes is overlooked.
    const empty = t.context.pullRequest?.empty;
    const atFirst = revision === 1 || (revision === heard.revision && outlasts(1, proposal, heard));
    const isFirst = atFirst && digests.every((other) => other === digest || other === empty);
    if (isFirst) meant = 1;
    if (reviewed === null) return { cause: "undelivered" };
    if (reviewed) {
      // The digest covers the layers below, which GitHub's diff leaves out, and they can later be rid of what it hid.
      if (t.thread.layer) return { cause: "layer" };
      const seen = t.context.pullRequest?.digestAt(reviewed);
      if (!seen || !sameDigest(seen, digest)) return { cause: "stale-digest" };
      if (!isFirst && !hasSettled(proposal, heard)) return { cause: "unsettled" };
    } else if (!isFirst) return { cause: "bare" };
  } else {
    const [named, ...twins] = digests.filter((other) => other?.startsWith(reference.prefix));
    if (!named) return { cause: "unknown-digest" };
    if (twins.length > 0) return { cause: "ambiguous" };
    if (!sameDigest(named, digest)) return { cause: "stale-digest" };
    if (reference.revision !== heard.revision && !outlasts(reference.revision, proposal, heard))
      return { cause: "stale-revision" };
  }
  const doubted = proposal.id === t.thread.pullRequest?.id && heard.comment.at <= (t.thread.doubtedUntil ?? -1);
  const shown = t.context
    .publications(proposal.id)
    .filter((one) => sameDigest(one.digest, digest) && one.revision === meant);
  const seen = !doubted && shown.some((one) => couldSee(one, heard, reference !== null));
  return seen ? { digest, session, revision } : { cause: "unpublished" };
}

/** A client that names no commit gets the head of that instant, which may be newer than what its user has read. */
function hasSettled({ steadySince = Infinity }: Proposal, { comment }: Heard): boolean {
  return steadySince + SETTLED_MINUTES * 60_000 <= comment.at;
}

/** A line still holds once another approver has given the `/allow` that was printed with it. */
export function outlasts(
  named: number,
  { permitted, digest }: Frozen<Proposal>,
  { revision }: { revision: number },
): boolean {
  // So it does below and after the same `/allow` for the policy's other layer.
  if (permitted?.since === named && permitted.digest === digest)
    return revision === named + 1 || revision === named + 2;
  return permitted?.revision === revision && permitted.digest === digest && named === revision - 1;
}

/**
 * GitHub's times are whole seconds. Within one, the time that the delivery came tells what was first. With no such time,
 * or no answer from GitHub, only a command that names a digest shows what its author had seen.
 */
function couldSee(shown: TimedPublication, { comment, receivedAt }: Heard, named: boolean): boolean {
  const { githubAt, sentAt, answered } = shown;
  if (!answered && !named) return false;
  return githubAt < comment.at || (githubAt === comment.at && (receivedAt === null ? named : receivedAt >= sentAt));
}
