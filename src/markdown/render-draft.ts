import type { Digest } from "../core/ids.ts";
import type { Criterion, Obligation } from "../core/policy/contract.ts";
import { GITHUB_ACTIONS } from "../core/policy/fields.ts";
import type { Draft } from "./derive-draft.ts";
import { code, exact, fence, joined, linesWithin, list, paragraphs, whole } from "./markdown.ts";

const BUDGET = 15_000;

export function renderObligation({ check, app }: Obligation): string {
  return `the check ${exact(check)} from ${app === GITHUB_ACTIONS ? "GitHub Actions" : `app ${app}`}`;
}

function renderCriterion({ id, paths, workflows, changes }: Criterion): string {
  const named = (patterns: string[]): string => {
    const excluded = patterns.filter((one) => one.startsWith("!")).map((one) => whole(one.slice(1)));
    const included = patterns.filter((one) => !one.startsWith("!")).map(whole);
    return `${list(included)}${excluded.length > 0 ? `, but not ${list(excluded, "disjunction")}` : ""}`;
  };
  const kinds = list(changes.map((kind) => (kind === "delete" ? "**delete**" : kind)));
  const grants = joined("; ", [
    paths.length > 0 && `${kinds} ${named(paths)}`,
    workflows.length > 0 && `dispatch ${named(workflows)}`,
  ]);
  return `- \`${id}\`: ${grants}`;
}

/** Null if the criteria and obligations do not fit in a comment: nobody can accept what they were not shown. */
export function renderDraft(draft: Draft, digest: Digest, issue: number, agents: string[] = []): string | null {
  const { criteria, obligations, idle } = draft;
  const terms = paragraphs(
    criteria.length > 0
      ? paragraphs("**Criteria.** An agent that works under it may:", criteria.map(renderCriterion).join("\n"))
      : "**No criteria.** This draft gives no scope. Name paths, globs or workflows in the issue's task list.",
    obligations.length > 0 &&
      paragraphs(
        "**Obligations.** These must succeed on the head commit:",
        obligations.map((one) => `- \`${one.id}\`: ${renderObligation(one)}`).join("\n"),
      ),
  );
  if (Buffer.byteLength(terms) > 3 * BUDGET) return null;
  return paragraphs(
    "### Countersign: draft objective",
    `Draft \`${digest}\`, from the issue's ${draft.exact ? "`countersign` block" : "task list"} as it stands now.`,
    terms,
    idle.length > 0 &&
      paragraphs(
        "These tasks name no path, glob or workflow, so they give **no scope**:",
        linesWithin(idle, (text) => `- ${code(text.replace(/\s+/g, " "))}`, BUDGET),
      ),
    "To accept it, comment this, with the login of the agent that is to do the work:",
    fence([`/accept ${digest.slice(0, 16)} @${agents.join(" @") || "agent"}`]),
    `That agent's pull requests then work under it by saying \`Closes #${issue}\`. Any edit of this issue suspends it.`,
  );
}
