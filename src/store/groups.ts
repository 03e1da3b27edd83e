import type { Oid } from "../core/ids.ts";
import { Group } from "../core/verdict/standing.ts";
import { parseOrNull } from "./columns.ts";
import { storeDelivery } from "./deliveries.ts";
import { enqueue } from "./queue/queue.ts";
import { deleteRows, findRows, saveRow } from "./rows.ts";
import type { Db } from "./tables.ts";

/** Null for a group that is not stored, or is damaged. Either is read from GitHub. */
export async function loadGroup(db: Db, repository: number, commit: Oid): Promise<Group | null> {
  return (await loadGroups(db, repository)).get(commit) ?? null;
}

async function loadGroups(db: Db, repository: number): Promise<Map<Oid, Group | null>> {
  const rows = await findRows(db, "merge_groups", { repository_id: repository });
  return new Map(rows.map((row) => [row.commit_id as Oid, parseOrNull(Group, row.state)]));
}

export async function saveGroup(db: Db, repository: number, group: Group): Promise<void> {
  const state = JSON.stringify(group);
  await saveRow(db, "merge_groups", { repository_id: repository, commit_id: group.commit }, { state });
}

export async function deleteGroup(db: Db, repository: number, commit: Oid): Promise<void> {
  await deleteRows(db, "merge_groups", { repository_id: repository, commit_id: commit });
}

/**
 * Has every merge group that holds the pull request judged again, and any that is damaged. `seen` is the pull request as
 * GitHub has just shown it. Any other group of its own was destroyed, perhaps with no delivery.
 */
export async function wakeGroups(
  db: Db,
  repository: number,
  number: number,
  now: number,
  seen?: { base: string; group: Oid | null },
): Promise<void> {
  for (const [commit, group] of await loadGroups(db, repository)) {
    const job = { kind: "group", repository, base: group?.base ?? seen?.base ?? "", commit } as const;
    if (seen && seen.group !== commit && group?.members.at(-1)?.number === number)
      await storeDelivery(db, `missed/${now}`, job, { kind: "group-destroyed" }, now);
    if (!group || group.members.some((member) => member.number === number))
      await enqueue(db, job, now, { urgent: true });
  }
}
