import { type Account, emailOf, WEB_FLOW } from "../accounts.ts";
import type { Signature } from "../git/commit.ts";
import type { World } from "../world.ts";

export function signatureOf(world: World, account: Account): Signature {
  const name = account.id === WEB_FLOW.id ? "GitHub" : account.login;
  return { name, email: emailOf(account), seconds: Date.parse(world.timestamp()) / 1000 };
}
