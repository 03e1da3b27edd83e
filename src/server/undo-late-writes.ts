import type { Work } from "../core/jobs.ts";
import { noteCheckRun, UNKNOWN_RUN } from "../store/checks.ts";
import { saveStatusComment } from "../store/comments.ts";
import { enqueue } from "../store/queue/queue.ts";
import { findStandings } from "../store/standings.ts";
import type { Store } from "../store/store.ts";

/** What a worker sent to GitHub after it lost its lease may cover what its successor sent, so that is sent again. */
export function undoLateWrites(store: Store, job: Work, now: number): Promise<void> {
  return store.db.transaction().execute(async (db) => {
    await store.lock(db, [job.repository]);
    if (job.kind === "check") await noteCheckRun(db, job.repository, job, UNKNOWN_RUN, now);
    if (job.kind === "thread") {
      for (const { proposal } of await findStandings(db, job))
        await saveStatusComment(db, proposal, { fingerprint: null });
      await enqueue(db, job, now);
    }
  });
}
