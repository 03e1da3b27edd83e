import { USERS } from "../accounts.ts";
import { found, HttpError } from "../http-error.ts";
import type { World } from "../world.ts";
import { pressCheckButton } from "./check-runs.ts";
import { repositoryById } from "./repositories.ts";

export function pressButton(world: World, checkRunId: number, identifier: string, login: string): void {
  const [run, actor] = [world.store.checkRuns.get(checkRunId), USERS.find((user) => user.login === login)];
  if (!run || !actor)
    throw new HttpError(404, `The sandbox has no ${run ? `user ${login}` : `check run ${checkRunId}`}.`);
  pressCheckButton(world, found(repositoryById(world, run.repository)), actor, run, identifier);
}
