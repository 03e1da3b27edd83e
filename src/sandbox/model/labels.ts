import type { Account } from "../accounts.ts";
import { labelPayload } from "../payloads/issue-payload.ts";
import type { IssueRecord, LabelRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { requireThreadRole } from "./permissions.ts";
import { addEvent, announce } from "./threads.ts";

/** Gives the thread exactly these labels, creating those that the repository lacks. */
export async function setLabels(
  world: World,
  repo: Repository,
  actor: Account,
  issue: IssueRecord,
  names: string[],
): Promise<void> {
  requireThreadRole(repo, actor, "triage");
  const labels = [...new Set(names.map((name) => labelNamed(world, repo, name)))];
  const without = (these: LabelRecord[], those: LabelRecord[]): LabelRecord[] =>
    these.filter(({ id }) => !those.some((other) => other.id === id));
  const changes = { unlabeled: without(issue.labels, labels), labeled: without(labels, issue.labels) };
  world.store.issues.update(issue, { labels, updatedAt: world.timestamp() });
  for (const [action, changed] of Object.entries(changes)) {
    for (const label of changed) {
      addEvent(world, issue, actor, action, { label: label.name });
      await announce(world, repo, actor, issue, { action, label: labelPayload(world, repo, label) });
    }
  }
}

function labelNamed({ store }: World, { record }: Repository, name: string): LabelRecord {
  const known = store.labels.of(record.id).find((label) => label.name.toLowerCase() === name.toLowerCase());
  return known ?? store.labels.add({ repository: record.id, name });
}
