import { Connection } from "../../github/connection.ts";
import { readInstallations } from "../../github/read-installations.ts";
import { addToBacklog } from "../../store/backlog.ts";
import type { ChoreContext } from "./chore-context.ts";
import { enqueueChores } from "./enqueue-chores.ts";
import { parkUnreachable } from "./park-unreachable.ts";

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
