import type { Work } from "../../core/jobs.ts";
import type { Connection } from "../../github/connection.ts";
import { readInstallations, readInstalledRepositories } from "../../github/read-installations.ts";
import { enqueueAll } from "../../store/queue.ts";
import { saveRepository } from "../../store/repositories.ts";
import type { Db } from "../../store/tables.ts";

type Restored = Extract<Work, { kind: "restored" }>;

/** Hands the search for forgotten greens on to each installation, or to each repository of one, known to the backup or not. */
export async function spreadRestore(db: Db, github: Connection, job: Restored, now: number): Promise<void> {
  if (job.number === undefined) {
    return enqueueAll(
      db,
      (await readInstallations(github)).map((number) => ({ ...job, number })),
      now,
    );
  }
  const repositories = await readInstalledRepositories(github, job.number);
  for (const repository of repositories) await saveRepository(db, repository);
  await enqueueAll(
    db,
    repositories.map(({ id }) => ({ kind: "restored", repository: id, since: job.since })),
    now,
  );
}
