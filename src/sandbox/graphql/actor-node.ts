import type { Account } from "../accounts.ts";
import { nodeId } from "../payloads/node-id.ts";

export function actorNode({ id, login, type }: Account): object {
  return { __typename: type, id: nodeId(type, id), databaseId: id, login: login.replace(/\[bot\]$/, "") };
}
