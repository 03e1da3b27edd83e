/** The first line of each comment that the App writes, by which it finds the comment again. */
export const STATUS_MARKER = "<!-- countersign:status -->";

export function replyMarker(comment: string): string {
  return `<!-- countersign:reply ${comment} -->`;
}
