import type { Account } from "../accounts.ts";
import { HttpError } from "../http-error.ts";
import { rebuildQueues } from "../queue/rebuild-queues.ts";
import type { PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { requireThreadRole } from "./permissions.ts";
import { addEvent, announce } from "./threads.ts";

export function setDraft(
  world: World,
  repo: Repository,
  actor: Account,
  pull: PullRecord,
  draft: boolean,
): Promise<void> {
  requireThreadRole(repo, actor, "write", pull.author);
  return repo.git.exclusively(async () => {
    if (pull.state !== "open") throw new HttpError(422, "The pull request is closed.");
    if (pull.draft === draft) return;
    world.store.issues.update(pull, { draft, updatedAt: world.timestamp() });
    addEvent(world, pull, actor, draft ? "convert_to_draft" : "ready_for_review");
    await announce(world, repo, actor, pull, { action: draft ? "converted_to_draft" : "ready_for_review" });
    await rebuildQueues(world, repo, actor);
  });
}
