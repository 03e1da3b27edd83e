import { digest } from "../core/digest.ts";
import type { Digest } from "../core/ids.ts";
import { carryOver, moveTo } from "../core/proposal.ts";
import type { Passage } from "./advance.ts";
import { Merger } from "./merger.ts";

/** Makes `to` the current digest. Approvals are lost, unless the policy carries them over a clean merge. */
export async function shift({ pass, hearing, heads }: Passage, to: Digest | null): Promise<void> {
  const { proposal: state, record } = hearing;
  const from = state.digest;
  const standing = state.approvals.some(({ lost, waives }) => lost.length === 0 && waives === null);
  if (from && to && from !== to && standing && pass.inForce.policy.carry_over === "clean-merge") {
    const [earlier, later] = [await heads.action(from), await heads.action(to)];
    // The paths are the same on both sides, and so is the class, unless a mode has changed on the base.
    const eligible = earlier.base === later.base && (await hearing.view()).assessment.class !== "critical";
    const merges = eligible && (await new Merger(pass.gate.github).proveCleanUpdate(earlier, later));
    if (merges) {
      pass.documents.set(digest({ merges }), { merges });
      carryOver(state, to, digest({ merges }), record);
    }
  }
  moveTo(state, to, record);
}
