import type { Account } from "../../core/ids.ts";
import { disqualification, NOBODY } from "../../core/policy/approver.ts";
import type { Contract } from "../../core/policy/contract.ts";
import { assess } from "../../core/verdict/assess.ts";
import { objectiveKey } from "../../core/verdict/coverage.ts";
import { loadObjective } from "../../store/objectives.ts";
import type { Pass } from "./pass.ts";

/** The `/allow`s and objectives that could take the place of an approval, but whose givers could no longer approve. */
export async function lapsedGrants({ gate, people }: Pass, contract: Contract): Promise<string[]> {
  const { policy, amendments, objectives } = contract;
  if (policy.approvals.moderate > 0 && policy.approvals.high > 0) return [];
  const givers = new Map<string, Account | undefined>();
  for (const { comment, by, limited } of amendments) if (!limited) givers.set(comment, by);
  for (const { issue } of objectives.filter(({ status }) => status === "active"))
    givers.set(objectiveKey(issue), (await loadObjective(gate.db, gate.repository, issue))?.by);
  const { requirements } = assess(null, contract, NOBODY);
  const lapsed: string[] = [];
  for (const [key, by] of givers) {
    if (!by || disqualification({ by, rights: await people.rights(by, requirements) }, requirements, policy, NOBODY))
      lapsed.push(key);
  }
  return lapsed;
}
