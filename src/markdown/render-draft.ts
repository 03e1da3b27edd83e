import type { Unresolved } from "../core/draft/resolve-paths.ts";
import type { Account, Digest } from "../core/ids.ts";
import type { Criterion, Obligation } from "../core/policy/contract.ts";
import { GITHUB_ACTIONS } from "../core/policy/fields.ts";
import type { Draft } from "./derive-draft.ts";
import { code, exact, fence, joined, linesWithin, list, paragraphs, some, who, whole } from "./markdown.ts";
import { renderSigning } from "./render-signing.ts";

const TERMS_BUDGET = 45_000;
const NOTES_BUDGET = 5000;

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

function renderUnresolved({ name, candidates }: Unresolved): string {
  if (candidates === null) return `- ${code(name)}: the repository is too large to search, so write its whole path`;
  if (candidates.length === 0)
    return `- ${code(name)}: not in the repository. If it is new, write "Create" and its whole path`;
  return `- ${code(name)}: could be ${list(some(candidates.map(code), "others"), "disjunction")}, so write its whole path`;
}

/** Null if the criteria and obligations do not fit in a comment: nobody can accept what they were not shown. */
export function renderDraft(
  draft: Draft,
  digest: Digest,
  issue: number,
  agents: string[] = [],
  { proposer, signs }: { proposer?: Account; signs?: boolean } = {},
): string | null {
  const { criteria, obligations, idle, unresolved, contested, unknown } = draft;
  const terms = paragraphs(
    criteria.length > 0
      ? paragraphs("**Criteria.** An agent that works under it may:", criteria.map(renderCriterion).join("\n"))
      : "**No criteria.** This draft gives no scope. Name paths, globs or workflows in the issue, or have the agent propose them: `/objective`, then a `countersign` block, in one comment.",
    obligations.length > 0 &&
      paragraphs(
        "**Obligations.** These must succeed on the head commit:",
        obligations.map((one) => `- \`${one.id}\`: ${renderObligation(one)}`).join("\n"),
      ),
  );
  if (Buffer.byteLength(terms) > TERMS_BUDGET) return null;
  const line = `/accept ${digest.slice(0, 16)} @${agents.join(" @") || "agent"}`;
  return paragraphs(
    "### Countersign: draft objective",
    proposer
      ? `Draft \`${digest}\`. **${who(proposer)} proposed this scope. It is not read from the issue**, so see that it asks for no more than the work needs. Accepting it replaces all terms that were accepted before, obligations included.`
      : `Draft \`${digest}\`, from the issue's ${draft.exact ? "`countersign` block" : "text"} as it stands now.`,
    terms,
    contested.length > 0 &&
      paragraphs(
        "**The issue both asks for these and says not to do something there.** The criteria allow changing them. If they are to stay as they are, edit the issue:",
        linesWithin(contested, (path) => `- ${code(path)}`, NOTES_BUDGET),
      ),
    unknown.length > 0 &&
      paragraphs(
        "**No such check** was found in the default branch's workflows. Unless the work adds it, the obligation stays open until it is waived. Otherwise name the check as GitHub shows it:",
        linesWithin(unknown, (check) => `- ${code(check)}`, NOTES_BUDGET),
      ),
    unresolved.length > 0 &&
      paragraphs("These names give **no scope**:", linesWithin(unresolved, renderUnresolved, NOTES_BUDGET)),
    idle.length > 0 &&
      paragraphs(
        "These tasks name no path, glob or workflow, so they give **no scope**:",
        linesWithin(idle, (text) => `- ${code(text.replace(/\s+/g, " "))}`, NOTES_BUDGET),
      ),
    "To accept it, comment this, with the login of the agent that is to do the work:",
    fence([line]),
    signs && renderSigning(issue, line),
    `That agent's pull requests then work under it by saying \`Closes #${issue}\`. Any edit of this issue suspends it, except ticking a box.`,
  );
}
