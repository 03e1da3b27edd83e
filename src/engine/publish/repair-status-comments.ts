import type { ThreadNotice } from "../../core/thread/notice.ts";
import { enqueue } from "../../store/queue/queue.ts";
import { findStandings } from "../../store/standings.ts";
import { saveStatusComment } from "../../store/status-comments.ts";
import type { Pass } from "../threads/pass.ts";

/** Anyone with write access can edit or delete what the App wrote. If one has, the thread's status comments are written again. */
export function repairStatusComments(pass: Pass, notices: ThreadNotice[], refresh: boolean): void {
  if (!refresh && !notices.some(({ kind }) => kind === "status-tampered")) return;
  const thread = { repository: pass.gate.repository, number: pass.number };
  pass.write(async (db, now) => {
    for (const { proposal } of await findStandings(db, thread))
      await saveStatusComment(db, proposal, { fingerprint: null });
    await enqueue(db, { kind: "thread", ...thread }, now);
  });
}
