import type { Problem } from "../core/parse-yaml.ts";
import { count } from "./markdown.ts";
import { renderProblems } from "./render-reason.ts";

/** What merging a change to the policy file would do. `voids` is null where the meaning stays. */
export type PolicyPreview = { problems: Problem[] } | { voids: number | null };

export function renderPreview(preview: PolicyPreview): string {
  const opening = "**This changes the policy**, and is judged under the one in force.";
  if ("problems" in preview) {
    return `${opening} The new policy is **invalid**: once merged, it fails every governed proposal until it is repaired.\n\n${renderProblems(preview.problems)}`;
  }
  const effect =
    preview.voids === null
      ? "means the same, so merging it voids 0 approvals"
      : `as things stand, merging it voids ${count(preview.voids, "approval")} on other open proposals`;
  return `${opening} The new policy is valid, and ${effect}.`;
}
