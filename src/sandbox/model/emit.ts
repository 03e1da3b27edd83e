import { type Account, INSTALLATION_ID } from "../accounts.ts";
import { nodeId } from "../payloads/node-id.ts";
import { repositoryPayload } from "../payloads/repository-payload.ts";
import { organizationPayload, userPayload } from "../payloads/user-payload.ts";
import type { Repository, World } from "../world.ts";

export function emit(world: World, repo: Repository, sender: Account, event: string, payload: object): void {
  const installation = { id: INSTALLATION_ID, node_id: nodeId("Installation", INSTALLATION_ID) };
  world.webhooks.add(event, { ...eventContext(world, repo, sender), ...payload, installation });
}

export function eventContext(world: World, repo: Repository, sender: Account): object {
  return {
    repository: repositoryPayload(world, repo),
    organization: organizationPayload(world),
    sender: userPayload(world, sender),
  };
}
