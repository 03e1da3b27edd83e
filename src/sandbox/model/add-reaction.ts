import type { Account } from "../accounts.ts";
import type { ReactionRecord } from "../store/records.ts";
import type { World } from "../world.ts";

export function addReaction(
  world: World,
  user: Account,
  subject: string,
  content: ReactionRecord["content"],
): { reaction: ReactionRecord; created: boolean } {
  const { reactions } = world.store;
  const existing = reactions.of(subject).find((other) => other.user.id === user.id && other.content === content);
  const reaction = existing ?? reactions.add({ subject, user, content, createdAt: world.timestamp() });
  return { reaction, created: !existing };
}
