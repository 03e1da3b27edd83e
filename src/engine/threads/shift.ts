import { proveCarryOver } from "../../changes/prove-carry-over.ts";
import { landAlike } from "../../changes/prove-update.ts";
import { digest } from "../../core/digest.ts";
import type { Digest } from "../../core/ids.ts";
import { carryOver, moveTo } from "../../core/thread/proposal.ts";
import type { Passage } from "./advance.ts";

/** Makes `to` the current digest. Approvals are lost, unless the policy carries them over a clean merge. */
export async function shift({ pass, live, hearing, heads }: Passage, to: Digest | null): Promise<void> {
  const { proposal: state, record } = hearing;
  const from = state.digest;
  const standing = state.approvals.some(({ lost, waives }) => lost.length === 0 && waives === null);
  if (from && to && from !== to && standing && pass.inForce.policy.carry_over === "clean-merge") {
    const [earlier, later] = [await heads.action(from), await heads.action(to)];
    const onto = heads.mergeBase(to);
    const proof = await proveCarryOver(pass.gate, pass.inForce.policy, earlier, later, onto);
    const tip = proof && (await heads.comparison(live.head)).base;
    if (proof && tip && (onto?.id === tip.id || (await landAlike(pass.gate, earlier, later, tip.tree)))) {
      pass.documents.set(digest(proof), proof);
      carryOver(state, to, digest(proof), record);
    }
  }
  moveTo(state, to, record);
}
