import type { BindingObjective } from "../../core/policy/contract.ts";
import { bindingPart, statusNow } from "../../core/thread/objective.ts";
import { enlist, type Proposal } from "../../core/thread/proposal.ts";
import { isWorkOf } from "../../core/verdict/coverage.ts";
import { readIssueText } from "../../github/issues.ts";
import { loadObjective } from "../../store/objectives.ts";
import { anyQueued, enqueue } from "../../store/queue/queue.ts";
import type { Pass } from "./pass.ts";

/**
 * The objectives that a proposal works under: those that it claims and that name its agent, and those that it ever
 * did, so that dropping a claim changes nothing. Each issue is read live, in case the news of an edit was lost.
 */
export async function readObjectives(
  pass: Pass,
  proposal: Proposal,
  claimed: number[],
): Promise<{ objectives: BindingObjective[]; foreign: number[] }> {
  const { db, github, repository } = pass.gate;
  const objectives: BindingObjective[] = [];
  const foreign: number[] = [];
  for (const issue of [...new Set([...proposal.objectives, ...claimed])].sort((a, b) => a - b)) {
    const objective = pass.objective?.issue === issue ? pass.objective : await loadObjective(db, repository, issue);
    if (objective === null) continue;
    if (!proposal.objectives.includes(issue) && !isWorkOf(objective.agents, proposal)) {
      foreign.push(issue);
      continue;
    }
    const status =
      objective.status === "active" ? statusNow(objective, await readIssueText(github, issue)) : objective.status;
    const job = { kind: "issue", repository, number: issue } as const;
    // A pass over the issue that fails wakes this one, so waking that in turn would never let either rest.
    if (status !== objective.status)
      pass.write(async (db, now) => void ((await anyQueued(db, [job])) || (await enqueue(db, job, now))));
    for (const account of [objective.by, objective.author]) if (account) enlist(proposal.requesters, account);
    objectives.push(bindingPart(objective, status));
  }
  proposal.objectives = objectives.map(({ issue }) => issue);
  return { objectives, foreign };
}
