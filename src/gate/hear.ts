import type { Comment } from "../core/command.ts";
import type { Recorder } from "../core/events.ts";
import type { Digest } from "../core/ids.ts";
import { obey } from "../core/obey.ts";
import type { Policy } from "../core/policy.ts";
import type { Proposal } from "../core/proposal.ts";
import type { TimedPublication } from "../store/publications.ts";
import { paragraphs } from "../thread/markdown.ts";
import { HELP, type Refused, renderReply } from "../thread/render-reply.ts";
import type { Conversation, Heard } from "./conversation.ts";

export interface Hearing {
  proposal: Proposal;
  policy: Policy;
  conversation: Conversation;
  publications: TimedPublication[];
  empty: Digest | null;
  record: Recorder;
}

export interface Outcome {
  comment: Comment;
  refused: Refused[];
  help: boolean;
  /** Someone asked for everything to be published again. */
  refresh: boolean;
}

/** Applies one comment's commands, in order. */
export async function hear(heard: Heard, hearing: Hearing): Promise<Outcome> {
  const { comment, intact, rewritten, receivedAt } = heard;
  const { proposal, policy, conversation, empty, record } = hearing;
  const rights = await conversation.rights(comment.by);
  // GitHub's times are whole seconds. Within one, the time that the delivery came tells what was first.
  const seen = hearing.publications.filter(
    ({ githubAt, sentAt }) => githubAt < comment.at || (githubAt === comment.at && (receivedAt ?? sentAt) >= sentAt),
  );
  const outcome: Outcome = { comment, refused: [], help: false, refresh: false };
  for (const command of comment.commands) {
    const name = command.name === "malformed" ? command.command : command.name;
    const refusal = rewritten
      ? ({ cause: "edited" } as const)
      : obey(command, proposal, { comment, intact, rights, policy, seen, empty, record });
    if (refusal) {
      outcome.refused.push({ command: name, refusal });
      if (proposal.governed)
        record({ type: "refused", by: comment.by, comment: comment.key, command: name, cause: refusal.cause });
    } else if (command.name === "countersign") {
      outcome[command.help ? "help" : "refresh"] = true;
    }
  }
  return outcome;
}

/** Answers once the pass is over, so that a reply gives the line that holds by then. */
export function answer(
  outcomes: Outcome[],
  { conversation, policy }: Pick<Hearing, "conversation" | "policy">,
  lines: string[],
): void {
  for (const { comment, refused, help } of outcomes) {
    const reply = paragraphs(refused.length > 0 && renderReply(comment.by, refused, policy, lines), help && HELP);
    conversation.answer(comment, reply || null);
  }
}
