import type { Account } from "../accounts.ts";
import { organizationPayload, userPayload } from "../payloads/user-payload.ts";
import type { Repository, World } from "../world.ts";
import { emit } from "./emit.ts";
import { setInstalled } from "./installations.ts";
import { requireFreeName } from "./repositories.ts";

/** Renames or transfers a repository. It keeps its id, and its old name leads to it until another takes that name. */
export function moveRepository(world: World, repo: Repository, actor: Account, owner: Account, name: string): void {
  const { record } = repo;
  const from = { ...record };
  const transferred = owner.id !== from.owner.id;
  if (transferred || name.toLowerCase() !== from.name.toLowerCase()) requireFreeName(world, owner, name);
  if (transferred && from.installed) setInstalled(world, repo, actor, false);
  const formerNames = [...from.formerNames, repo.fullName.toLowerCase()];
  world.store.repositories.update(record, { owner, name, formerNames });
  if (transferred) {
    if (from.installed) setInstalled(world, repo, actor, true);
    const previous =
      from.owner.type === "Organization"
        ? { organization: organizationPayload(world, from.owner) }
        : { user: userPayload(world, from.owner) };
    emit(world, repo, actor, "repository", { action: "transferred", changes: { owner: { from: previous } } });
  } else if (name !== from.name) {
    emit(world, repo, actor, "repository", {
      action: "renamed",
      changes: { repository: { name: { from: from.name } } },
    });
  }
}
