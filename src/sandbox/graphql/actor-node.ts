import type { Account } from "../accounts.ts";
import { nodeId } from "../payloads/node-id.ts";

export function actorNode({ id, login, type }: Account): object {
  return { __typename: type, id: nodeId(type, id), databaseId: id, login: login.replace(/\[bot\]$/, "") };
}

/** For a field whose type is User even for a bot, which then keeps its suffix. */
export function userNode(account: Account): object {
  return { ...actorNode(account), login: account.login };
}
