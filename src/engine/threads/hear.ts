import type { Command, Comment, Refusal } from "../../core/thread/command.ts";
import { paragraphs } from "../../markdown/markdown.ts";
import { HELP, type Refused, renderReply } from "../../markdown/render-reply.ts";
import type { Heard } from "./conversation.ts";
import type { Pass } from "./pass.ts";

/** What came of one command. A command that worked can have something to say too. */
export interface Result {
  refusal?: Refusal | null;
  reply?: string | null;
  /** The lines that would work instead, once the pass is over. */
  lines?: () => Promise<string[]>;
}

export type Listener<C = Command> = (command: C, heard: Heard) => Promise<Result>;

export interface Outcome {
  comment: Comment;
  refused: Refused[];
  replies: string[];
  /** Someone asked for everything to be published again. */
  refresh: boolean;
}

export function commandName(command: Command): string {
  if (command.name === "revoke" && command.grantsOnly) return "approve cancel";
  return command.name === "malformed" ? command.command : command.name;
}

/** Puts one comment's commands to the listener, in order. */
export async function hear(heard: Heard, listener: Listener): Promise<Outcome> {
  const outcome: Outcome = { comment: heard.comment, refused: [], replies: [], refresh: false };
  for (const command of heard.comment.commands) {
    const { refusal, reply, lines = async () => [] } = await listener(command, heard);
    if (refusal) outcome.refused.push({ command: commandName(command), refusal, lines });
    else if (command.name === "countersign" && command.help) outcome.replies.push(HELP);
    else if (command.name === "countersign") outcome.refresh = true;
    if (reply) outcome.replies.push(reply);
  }
  return outcome;
}

/** Answers once the pass is over, so that a reply gives the line that holds by then. */
export async function answer({ conversation, inForce }: Pass, outcomes: Outcome[]): Promise<void> {
  for (const { comment, refused, replies } of outcomes) {
    const refusals = refused.length > 0 && !comment.implied && (await renderReply(comment.by, refused, inForce.policy));
    conversation.answer(comment, paragraphs(refusals, ...new Set(replies)) || null);
  }
}
