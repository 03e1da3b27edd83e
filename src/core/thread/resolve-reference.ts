import { sameDigest } from "../digest.ts";
import type { Digest } from "../ids.ts";
import type { Binding } from "../verdict/binding.ts";
import type { Reference, Refusal } from "./command.ts";
import type { Proposal } from "./proposal.ts";

const PRINTED_DIGITS = 16;

export interface Publication {
  digest: Digest;
  revision: number;
}

export interface Outlook {
  /** What had been published when the comment was written. */
  seen: Publication[];
  /** The revision in force when the comment began. Its own `/allow` may have raised that since. */
  revision: number;
  /** The digest of no changes, which a bare `/approve` overlooks: agents open pull requests before they write anything. */
  empty: Digest | null;
}

/** The binding that a command means. */
export function resolveReference(
  reference: Reference | null,
  proposal: Proposal,
  { seen, revision: known, empty }: Outlook,
): Binding | Refusal {
  const { digest, session, revision } = proposal;
  if (session === null) return { cause: "closed" };
  if (digest === null) return { cause: "no-digest" };
  if (reference === null) {
    const others = proposal.digests.filter((other) => other !== digest && (other === null || other !== empty));
    if (others.length > 0 || revision !== 1) return { cause: "bare" };
  } else {
    const [named, ...twins] = proposal.digests.filter((other) => other?.startsWith(reference.prefix));
    if (!named) return { cause: "unknown-digest" };
    if (twins.length > 0) return { cause: "ambiguous" };
    if (!sameDigest(named, digest)) return { cause: "stale-digest" };
    if (reference.revision !== known) return { cause: "stale-revision" };
  }
  const published = seen.some((one) => sameDigest(one.digest, digest) && one.revision === known);
  return published ? { digest, session, revision } : { cause: "unpublished" };
}

/** How to name the current digest and revision: 16 digits, or all of them where 16 would fit another digest too. */
export function printReference({ digest, digests, revision }: Proposal): string | null {
  if (digest === null) return null;
  const prefix = digest.slice(0, PRINTED_DIGITS);
  return `${digests.some((other) => other !== digest && other?.startsWith(prefix)) ? digest : prefix}@${revision}`;
}
