import { inTurns } from "../../changes/turns.ts";
import type { Action } from "../../core/action/action.ts";
import { unlessBroken } from "../../core/errors.ts";
import type { Digest } from "../../core/ids.ts";
import { bearsOn, editBetween, involvedIn } from "../../core/policy/bearing.ts";
import type { Contract } from "../../core/policy/contract.ts";
import type { PolicyPreview, ProposedPolicy } from "../../core/policy/in-force.ts";
import { stands } from "../../core/thread/state.ts";
import { lookup } from "../lookups.ts";
import type { PullPorts } from "../provenance/heads.ts";

/** What merging a change to the policy would do to proposals other than `own`. Null for an invalid one, since the verdict says so. */
export async function previewMerge(
  { state, github, repository, live, inForce }: PullPorts,
  own: string,
  proposed: ProposedPolicy | null | undefined,
): Promise<PolicyPreview | null> {
  if (!proposed || "problems" in proposed || !proposed.policy) return null;
  if (proposed.digest === inForce.digest) return { voids: null };
  const { policy } = proposed;
  const editFrom = lookup(async (name: Digest) => {
    const contract = await unlessBroken(state.loadDocument<Contract>(name));
    return contract && editBetween(contract.policy, policy);
  });
  const heirs = live.shared?.id === repository ? await state.heirsOf(github.repository) : [];
  let voids = 0;
  for (const one of [repository, ...heirs]) {
    for await (const { proposal } of state.approvedProposals(one)) {
      if (!proposal || proposal.id === own) continue;
      const edit = proposal.contract && (await editFrom.load(proposal.contract));
      const action = edit && proposal.digest && (await unlessBroken(state.loadDocument<Action>(proposal.digest)));
      if (!edit || !action || (await inTurns(bearsOn(edit, action, involvedIn(proposal)))))
        voids += proposal.approvals.filter((approval) => stands(approval) && approval.waives === null).length;
    }
  }
  return { voids };
}
