import { readInstallations, readInstalledRepositories } from "../../github/app.ts";
import { Connection } from "../../github/connection.ts";
import { addToBacklog, parkRepository, repositoriesInArrears, unparkRepository } from "../../store/queue/backlog.ts";
import { saveRepository } from "../../store/repositories.ts";
import { type ChoreContext, enqueueChores } from "./chores.ts";

/** Begins a round of sweeps. */
export async function surveyInstallations(context: ChoreContext): Promise<void> {
  const { db, app, now } = context;
  const installations = new Set(await readInstallations(new Connection(app)));
  await parkUnreachable(context, ({ installation }) => !installations.has(installation));
  for (const number of installations) {
    await addToBacklog(db, number, [{ job: { kind: "installation", repository: 0, number }, turn: now() }]);
  }
  await enqueueChores(db, ["feed"], now());
}

/** Has each of an installation's repositories swept, those that no webhook ever named too. */
export async function surveyRepositories(
  context: ChoreContext,
  github: Connection,
  installation: number,
): Promise<void> {
  const repositories = await readInstalledRepositories(github, installation);
  for (const repository of repositories) {
    await context.db.transaction().execute(async (db) => {
      await saveRepository(db, repository);
      await unparkRepository(db, repository.id, installation);
      await addToBacklog(db, installation, [
        { job: { kind: "sweep", repository: repository.id }, turn: context.now() },
      ]);
    });
  }
  const listed = new Set(repositories.map(({ id }) => id));
  await parkUnreachable(context, (one) => one.installation === installation && !listed.has(one.id));
}

/** Stops the retries for repositories that were deleted, archived or taken from the App. */
async function parkUnreachable(
  { db, log, now }: ChoreContext,
  isGone: (repository: { id: number; installation: number }) => boolean,
): Promise<void> {
  for (const { id } of (await repositoriesInArrears(db)).filter(isGone)) {
    const jobs = await db.transaction().execute((transaction) => parkRepository(transaction, id, now()));
    if (jobs > 0)
      log.warn({ repository: id, jobs }, "Parked the jobs of a repository that the App can no longer reach");
  }
}
