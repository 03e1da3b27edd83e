import { REACTIONS, type ReactionRecord } from "../store/records.ts";
import type { World } from "../world.ts";
import { nodeId } from "./node-id.ts";
import { userPayload } from "./user-payload.ts";

export function reactionPayload(world: World, reaction: ReactionRecord): object {
  return {
    id: reaction.id,
    node_id: nodeId("Reaction", reaction.id),
    user: userPayload(world, reaction.user),
    content: reaction.content,
    created_at: reaction.createdAt,
  };
}

export function reactionRollup(world: World, subject: string, subjectUrl: string): object {
  const reactions = world.store.reactions.of(subject);
  const counts = Object.values(REACTIONS).map((kind) => [kind, reactions.filter((r) => r.content === kind).length]);
  return { url: `${subjectUrl}/reactions`, total_count: reactions.length, ...Object.fromEntries(counts) };
}
