import { loadGroups } from "../../store/groups.ts";
import { enqueue } from "../../store/queue.ts";
import type { Db } from "../../store/tables.ts";

/** Has every merge group that holds the pull request judged again. Call it whenever that gets a standing or loses one. */
export async function wakeGroups(db: Db, repository: number, number: number, now: number): Promise<void> {
  for (const { commit, base, members } of await loadGroups(db, repository)) {
    if (members.some((member) => member.number === number))
      await enqueue(db, { kind: "group", repository, base, commit }, now, { urgent: true });
  }
}
