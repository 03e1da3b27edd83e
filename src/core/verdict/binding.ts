import { z } from "zod";
import { sameDigest } from "../digest.ts";
import { Digest, SessionId } from "../ids.ts";

export const Binding = z.object({ digest: Digest, session: SessionId, revision: z.number() });
export type Binding = z.infer<typeof Binding>;

/** What a binding is held against. A proposal has no digest while its changes cannot be read, and no session while closed. */
export interface InForce {
  digest: Digest | null;
  session: SessionId | null;
  revision: number;
}

export const Mismatch = z.discriminatedUnion("code", [
  z.object({ code: z.literal("digest-mismatch"), approved: Digest, computed: Digest.nullable() }),
  z.object({ code: z.literal("session-mismatch") }),
  z.object({ code: z.literal("revision-mismatch"), approved: z.number(), current: z.number() }),
]);
export type Mismatch = z.infer<typeof Mismatch>;

/** The rule. A binding holds only where this is empty. */
export function mismatches(binding: Binding, now: InForce): Mismatch[] {
  const found: Mismatch[] = [];
  if (now.digest === null || !sameDigest(binding.digest, now.digest)) {
    found.push({ code: "digest-mismatch", approved: binding.digest, computed: now.digest });
  }
  // A new session always raises the revision, so naming both would blame a contract that did not change.
  if (binding.session !== now.session) found.push({ code: "session-mismatch" });
  else if (binding.revision !== now.revision) {
    found.push({ code: "revision-mismatch", approved: binding.revision, current: now.revision });
  }
  return found;
}
