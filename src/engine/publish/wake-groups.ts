import type { Oid } from "../../core/ids.ts";
import { storeDelivery } from "../../store/deliveries.ts";
import { loadGroups } from "../../store/groups.ts";
import { enqueue } from "../../store/queue/queue.ts";
import type { Db } from "../../store/tables.ts";

/**
 * Has every merge group that holds the pull request judged again. Call it whenever that gets a standing or loses one.
 * `own` is its group as GitHub has just shown it, or null for none. Any other was destroyed, perhaps with no delivery.
 */
export async function wakeGroups(
  db: Db,
  repository: number,
  number: number,
  now: number,
  own?: Oid | null,
): Promise<void> {
  for (const { commit, base, members } of await loadGroups(db, repository)) {
    const job = { kind: "group", repository, base, commit } as const;
    if (own !== undefined && own !== commit && members.at(-1)?.number === number)
      await storeDelivery(db, `missed/${now}`, job, { kind: "group-destroyed" }, now);
    if (members.some((member) => member.number === number)) await enqueue(db, job, now, { urgent: true });
  }
}
