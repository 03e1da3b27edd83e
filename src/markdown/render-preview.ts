import { count } from "./markdown.ts";

/** What merging a change to the policy file would do. `voids` is null where the meaning stays. */
export type PolicyPreview = { voids: number | null };

export function renderPreview({ voids }: PolicyPreview): string {
  const effect =
    voids === null
      ? "means the same, so merging it voids 0 approvals"
      : `as things stand, merging it voids ${count(voids, "approval")} on other open proposals`;
  return `**This changes the policy**, and is judged under the one in force. The new policy is valid, and ${effect}.`;
}
