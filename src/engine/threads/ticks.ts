import { breathe } from "../../changes/turns.ts";
import type { IssueText } from "../../core/thread/input.ts";
import { sameButForTicks } from "../../markdown/ticks.ts";
import type { GitHubPort } from "../ports.ts";

/**
 * The issue as it was before each of the ticks that it has had since its last real edit, newest first. GitHub's history
 * shows an edit that was undone even if no delivery did. Where the history is behind or has a gap, there was an edit.
 */
export async function readBeforeTicks(github: GitHubPort, issue: IssueText): Promise<IssueText[]> {
  if (issue.editedAt === null) return [];
  const bodies = await github.readIssueBodies(issue.number);
  if ((bodies[0]?.editedAt ?? 0) < issue.editedAt) return [];
  const isSame = sameButForTicks(issue.body);
  const earlier: IssueText[] = [];
  for (const { body, editedAt } of bodies) {
    await breathe();
    if (body === null || !isSame(body)) break;
    earlier.push({ ...issue, body, editedAt });
  }
  return earlier;
}
