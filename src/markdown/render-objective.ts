import type { ObjectiveStatus } from "../core/policy/contract.ts";
import { openObligations, type Progress } from "../core/thread/objective.ts";
import type { Objective } from "../core/thread/state.ts";
import { code, linesWithin, list, paragraphs, some, who } from "./markdown.ts";

const BUDGET = 20_000;

/** It never changes, so proposing one scope after another costs the App no edits. */
export const DRAFT_STATUS = paragraphs(
  "### Countersign objective: draft",
  "Nothing has been accepted here yet, so no agent may do anything under this issue. Each draft has the line that accepts it.",
);

const STATES: Record<ObjectiveStatus, [name: string, meaning: string]> = {
  active: ["active", "Ticking a box changes nothing. Any other edit of this issue suspends it."],
  suspended: [
    "suspended",
    "Work under it fails until a draft is accepted again: the newest one here, or one from `/objective`.",
  ],
  completed: ["complete", "No more work passes under it."],
  closed: ["closed", "Work under it fails, unless this issue is reopened and a draft is accepted again."],
};

/** The issue's status comment. `agents` are the logins that `/accept` named. */
export function renderObjective(
  objective: Objective,
  agents: string[],
  pulls: (Progress & { number: number })[],
): string {
  const { status, draft, by, issue } = objective;
  const [name, meaning] = STATES[status];
  const ids = (open: string[]): string => list(some(open.map(code), "others"));
  const pull = ({ number, open }: (typeof pulls)[number]): string =>
    `- #${number}${open.length > 0 ? ` waits for ${ids(open)}` : ""}`;
  const open = status === "completed" ? [] : openObligations(objective, pulls);
  return paragraphs(
    `### Countersign objective: ${name}`,
    `${who(by)} accepted the draft \`${draft.slice(0, 16)}\` for ${list(agents.map(code))}. ${meaning}`,
    pulls.length > 0
      ? paragraphs("**Pull requests**", linesWithin(pulls, pull, BUDGET))
      : status === "active" && `No pull request works under it yet. One does so by saying \`Closes #${issue}\`.`,
    open.length > 0 && `**Open obligations:** ${ids(open)}.`,
  );
}
