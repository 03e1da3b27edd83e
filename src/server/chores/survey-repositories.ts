import type { Connection } from "../../github/connection.ts";
import { readInstalledRepositories } from "../../github/read-installations.ts";
import { addToBacklog, unparkRepository } from "../../store/backlog.ts";
import { saveRepository } from "../../store/repositories.ts";
import type { ChoreContext } from "./chore-context.ts";
import { parkUnreachable } from "./park-unreachable.ts";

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
