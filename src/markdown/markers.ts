import { isExecutionId } from "../core/thread/state.ts";

/** The first line of each comment that the App writes, by which it finds the comment again. */
export const STATUS_MARKER = "<!-- countersign:status -->";

/** A thread has one status comment for its pull request or objective, and one for each round of each execution. */
export function statusMarker(subject: string, round = 0): string {
  return isExecutionId(subject)
    ? `<!-- countersign:status ${subject}${round > 0 ? ` ${round}` : ""} -->`
    : STATUS_MARKER;
}

export function isStatusComment(body: string): boolean {
  return body.startsWith("<!-- countersign:status ");
}

export function gateIssueMarker(workflow: string): string {
  return `<!-- countersign:gate ${encodeURIComponent(workflow).replaceAll("-", "%2D")} -->`;
}

export const PUSHES_MARKER = "<!-- countersign:pushes -->";

export function replyMarker(comment: string): string {
  return `<!-- countersign:reply ${comment} -->`;
}
