import { digest } from "../../core/digest.ts";
import type { Digest } from "../../core/ids.ts";
import { carryOver, moveTo } from "../../core/thread/proposal.ts";
import { proveCarried } from "../provenance/prove-push.ts";
import type { Passage } from "./advance.ts";

/** Makes `to` the current digest. Approvals are lost, unless the policy carries them over a clean merge. */
export async function shift({ pass, live, hearing, heads }: Passage, to: Digest | null): Promise<void> {
  const { proposal: state, record } = hearing;
  const from = state.digest;
  const standing = state.approvals.some(({ lost, waives }) => lost.length === 0 && waives === null);
  if (from && to && from !== to && standing) {
    const proof = await proveCarried(pass.gate, heads, { head: live.head, from, to }, pass.inForce.policy);
    if (proof) {
      pass.documents.set(digest(proof), proof);
      carryOver(state, to, digest(proof), record);
    }
  }
  moveTo(state, to, record);
}
