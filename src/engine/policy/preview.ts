import { isShared } from "../../changes/find-policy.ts";
import { inTurns } from "../../changes/turns.ts";
import type { Action } from "../../core/action/action.ts";
import { unlessBroken } from "../../core/errors.ts";
import type { Digest } from "../../core/ids.ts";
import { bearsOn, editBetween, involvedIn } from "../../core/policy/bearing.ts";
import type { Contract } from "../../core/policy/contract.ts";
import type { PolicyPreview, ProposedPolicy } from "../../core/policy/in-force.ts";
import { topOf, underFloor, waitsInEitherMode, withObserving } from "../../core/policy/layers.ts";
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
  const editFrom = lookup(async (name: Digest, apart: boolean, waits: boolean) => {
    const contract = await unlessBroken(state.loadDocument<Contract>(name));
    if (!contract) return null;
    const before = contract.policy;
    // The repository's own file is not at hand, so this counts also what that overrides.
    if (before.inherited && isShared(github.repository))
      return inForce.policy.required === policy.required ? editBetween(inForce.policy, policy) : null;
    const after = apart || (before.floor && isShared(github.repository)) ? underFloor(topOf(before), policy) : policy;
    return editBetween(before, waits ? withObserving(after) : after);
  });
  const heirs = live.shared?.id === repository ? await state.heirsOf(github.repository) : [];
  let voids = 0;
  for (const { id, apart } of [
    { id: repository, apart: false },
    ...heirs.filter(({ apart }) => policy.required || !apart),
  ]) {
    for await (const { proposal } of state.approvedProposals(id)) {
      if (!proposal || proposal.id === own) continue;
      const edit = proposal.contract && (await editFrom.load(proposal.contract, apart, waitsInEitherMode(proposal)));
      const action = edit && proposal.digest && (await unlessBroken(state.loadDocument<Action>(proposal.digest)));
      if (!edit || !action || (await inTurns(bearsOn(edit, action, involvedIn(proposal)))))
        voids += proposal.approvals.filter((approval) => stands(approval) && approval.waives === null).length;
    }
  }
  return { voids };
}
