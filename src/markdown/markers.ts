/** The first line of each comment that the App writes, by which it finds the comment again. */
export const STATUS_MARKER = "<!-- countersign:status -->";

/** A thread has one status comment for its pull request, and one for each dispatch, command or tool call. */
export function statusMarker(proposal: string): string {
  return proposal.includes("/pull/") ? STATUS_MARKER : `<!-- countersign:status ${proposal} -->`;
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
