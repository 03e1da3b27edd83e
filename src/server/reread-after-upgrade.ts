import type { ThreadJob } from "../core/jobs.ts";
import { BUILT_IN_DIGEST } from "../core/policy/built-in.ts";
import { advanceMark, loadMark, type Mark } from "../store/marks.ts";
import { openThreads } from "../store/proposals.ts";
import { enqueueAll } from "../store/queue/queue.ts";
import { livePlaces } from "../store/standings.ts";
import type { Store } from "../store/store.ts";

/** Count this up in a release whose rules may fail what passed before. A change to the built-in lists counts by itself. */
const RULES = 1;
const STARTED: Mark = `started/${RULES}/${BUILT_IN_DIGEST}`;

/** A new version may govern what the last one passed, so its first start has every green thread read again. */
export async function rereadAfterUpgrade(store: Store, now: number): Promise<void> {
  if ((await loadMark(store.db, STARTED)) > 0) return;
  for (const { id } of await store.db.selectFrom("repositories").select("id").execute()) {
    await store.db.transaction().execute(async (db) => {
      await store.lock(db, [id]);
      const places = await livePlaces(db, id);
      const greens = new Set(places.filter(({ green }) => green).map(({ number }) => number));
      const threads = (await openThreads(db, id)) as ThreadJob[];
      await enqueueAll(
        db,
        threads.filter(({ number }) => greens.has(number)),
        now,
      );
    });
  }
  await advanceMark(store.db, STARTED, now);
}
