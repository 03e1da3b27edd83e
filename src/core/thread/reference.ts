import { sameDigest } from "../digest.ts";
import type { Binding } from "../verdict/binding.ts";
import type { Reference, Refusal } from "./command.ts";
import type { Heard, TimedPublication } from "./input.ts";
import type { Proposal } from "./state.ts";
import type { Transition } from "./transition.ts";

/** A comment, with the revision that was in force when it began. */
export type HeardUnder = Heard & { revision: number };

/** The binding that an `/approve` or a `/waive` means. */
export function bindingMeant(
  t: Transition,
  proposal: Proposal,
  reference: Reference | null,
  heard: HeardUnder,
): Binding | Refusal {
  const { digest, digests, session, revision } = proposal;
  if (session === null) return { cause: "closed" };
  if (digest === null) return { cause: "no-digest" };
  if (reference === null) {
    // Agents open pull requests before they write anything, so the digest of no changes is overlooked.
    const empty = t.context.pullRequest?.empty;
    if (digests.some((other) => other !== digest && other !== empty) || revision !== 1) return { cause: "bare" };
  } else {
    const [named, ...twins] = digests.filter((other) => other?.startsWith(reference.prefix));
    if (!named) return { cause: "unknown-digest" };
    if (twins.length > 0) return { cause: "ambiguous" };
    if (!sameDigest(named, digest)) return { cause: "stale-digest" };
    if (reference.revision !== heard.revision) return { cause: "stale-revision" };
  }
  const doubted = proposal.id === t.thread.pullRequest?.id && heard.comment.at <= (t.thread.doubtedUntil ?? -1);
  const shown = t.context
    .publications(proposal.id)
    .filter((one) => sameDigest(one.digest, digest) && one.revision === heard.revision);
  const seen = !doubted && shown.some((one) => couldSee(one, heard, reference !== null));
  return seen ? { digest, session, revision } : { cause: "unpublished" };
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
