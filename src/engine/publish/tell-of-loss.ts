import type { Account } from "../../core/ids.ts";
import type { Passage } from "../threads/advance.ts";

/**
 * Notifies each person once for each approval that they lose, and returns those whom the status comment should mention.
 * An edit that adds a mention notifies, but GitHub does not say that it does so twice, so later losses get a comment.
 */
export function tellOfLoss({ pass, live, hearing: { proposal: state } }: Passage, losers: Account[]): Account[] {
  const mentions: Account[] = [];
  for (const { by, comment, waives } of state.approvals) {
    if (waives !== null || !losers.some(({ id }) => id === by.id)) continue;
    const last = state.told[by.id];
    const told = last?.comment === comment ? last : { comment, first: last === undefined };
    state.told[by.id] = told;
    const login = pass.people.names.get(by.id) ?? by.login;
    if (told.first) mentions.push({ ...by, login });
    else
      pass.conversation.announce(
        `lost/${comment}`,
        `@${login}, your approval no longer holds. The status comment above says what changed, and gives the new line.`,
        live.nodeId,
      );
  }
  return mentions;
}
