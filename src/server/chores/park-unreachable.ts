import { parkRepository, repositoriesInArrears } from "../../store/backlog.ts";
import type { ChoreContext } from "./chore-context.ts";

/** Stops the retries for repositories that were deleted, archived or taken from the App. */
export async function parkUnreachable(
  { db, log, now }: ChoreContext,
  isGone: (repository: { id: number; installation: number }) => boolean,
): Promise<void> {
  for (const { id } of (await repositoriesInArrears(db)).filter(isGone)) {
    const jobs = await db.transaction().execute((transaction) => parkRepository(transaction, id, now()));
    if (jobs > 0)
      log.warn({ repository: id, jobs }, "Parked the jobs of a repository that the App can no longer reach");
  }
}
