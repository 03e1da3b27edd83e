import type { EnvironmentRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";

export function findEnvironment(world: World, repo: Repository, name: string): EnvironmentRecord | undefined {
  return world.store.environments.of(repo.record.id).find((other) => other.name.toLowerCase() === name.toLowerCase());
}

/** A job that names an unknown environment creates it, with no rules. */
export function ensureEnvironment(world: World, repo: Repository, name: string): EnvironmentRecord {
  const fields = { repository: repo.record.id, name, protectedBranchesOnly: false, createdAt: world.timestamp() };
  return findEnvironment(world, repo, name) ?? world.store.environments.add(fields);
}
