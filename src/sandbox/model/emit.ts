import type { Account } from "../accounts.ts";
import { nodeId } from "../payloads/node-id.ts";
import { repositoryPayload } from "../payloads/repository-payload.ts";
import { organizationPayload, userPayload } from "../payloads/user-payload.ts";
import type { Repository, World } from "../world.ts";
import { installationOf } from "./installations.ts";

export function emit(world: World, repo: Repository, sender: Account, event: string, payload: object): void {
  const id = installationOf(repo)?.id;
  if (id === undefined) return;
  const installation = { id, node_id: nodeId("Installation", id) };
  world.webhooks.add(event, { ...eventContext(world, repo, sender), ...payload, installation });
}

export function eventContext(world: World, repo: Repository, sender: Account): object {
  const { owner } = repo.record;
  return {
    repository: repositoryPayload(world, repo),
    organization: owner.type === "Organization" ? organizationPayload(world, owner) : undefined,
    sender: userPayload(world, sender),
  };
}
