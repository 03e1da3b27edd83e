import type { Policy } from "../core/policy/policy.ts";
import { printable } from "../core/printable.ts";
import type { Capability } from "../core/verdict/assess.ts";
import { RISK_CLASSES } from "../core/verdict/risk.ts";
import { count, paragraphs } from "../markdown/markdown.ts";
import { renderObligation } from "../markdown/render-draft.ts";
import { renderNeeds } from "../markdown/render-needs.ts";
import { renderReasons } from "../markdown/render-reason.ts";
import type { ExplainedChange, Explanation, Setting } from "./explain-action.ts";

export function formatExplanation(explanation: Explanation & Setting, policy: Policy): string {
  const {
    policy: source,
    agent: login,
    changes,
    capabilities,
    obligations,
    allow,
    reasons,
    mergeMethods,
  } = explanation;
  const branch = explanation.base.replace("refs/heads/", "");
  const byMethod = reasons.some((reason) => reason.code === "rebase-needed" && reason.cause !== "moved");
  const limits = capabilities.map(formatCapability).join("; ") || "no capability in the policy limits it";
  const text = paragraphs(
    lines([
      explanation.class
        ? `${count(changes.length, "change")} into ${branch}, class ${explanation.class.toUpperCase()}`
        : `The changes into ${branch} cannot be judged`,
      `Digest: ${explanation.digest ?? "none"}`,
      `Commit: ${explanation.head} (uncommitted changes do not count)`,
      `Policy: ${source ?? "the defaults, as BASE has no policy file (for an organization's, use --policy)"}`,
      `Agent:  ${login === null ? "none named (--agent applies an agent's capability and criteria)" : `${login}, ${limits}`}`,
    ]),
    lines(changes.toSorted((a, b) => rank(b) - rank(a)).map(formatChange)),
    `Verdict: ${explanation.outcome}${policy.mode === "observe" ? ", which blocks nothing under `mode: observe`" : ""}`,
    renderReasons(reasons.filter(({ code }) => code !== "obligation-open")),
    byMethod &&
      `That is with the merge methods ${mergeMethods.join(", ")}. Name those that the repository allows with --merge-methods.`,
    ...explanation.notes.map(({ message }) => message),
    renderNeeds(explanation.needs, policy, new Map()),
    explanation.class === "critical" && "Each approval has to name the digest.",
    obligations.length > 0 &&
      lines([
        "These must succeed on the head commit:",
        ...obligations.map((one) => `- ${one.id}: ${renderObligation(one)}`),
      ]),
    allow && `Unless an objective covers it, an approver has to comment:\n\n${allow}`,
  );
  return lines(text.split("\n"));
}

function lines(texts: string[]): string {
  return texts.map(printable).join("\n");
}

/** As in the check: what no criterion covers comes first, and the highest class within each half. */
function rank(change: ExplainedChange): number {
  return RISK_CLASSES.indexOf(change.class) + (change.criterion === null ? RISK_CLASSES.length : 0);
}

function formatChange(change: ExplainedChange): string {
  const { kind, criterion, forbiddenTo, move, owners } = change;
  const notes = [
    criterion === null ? "no criterion" : `criterion ${criterion}`,
    forbiddenTo.length > 0 && `outside the capability of ${forbiddenTo.join(", ")}`,
    move !== null && `moved ${kind === "add" ? "from" : "to"} ${quote(move)}`,
    owners.length > 0 && `owned by ${owners.join(" ")}`,
  ];
  const path = "path" in change ? quote(change.path) : `<hex ${change.pathHex}>`;
  return `${change.class.toUpperCase().padEnd(8)}  ${kind.padEnd(6)}  ${path}  (${notes.filter(Boolean).join("; ")})`;
}

function formatCapability({ agent, paths, uses, expires }: Capability): string {
  const limits = [
    paths && `paths ${paths.map(quote).join(" ") || "none"}`,
    uses !== undefined && count(uses, "use"),
    expires !== undefined && `until ${new Date(expires).toISOString()}`,
  ];
  return `with the capability of ${agent}: ${limits.filter(Boolean).join(", ") || "any path"}`;
}

/** A name with a space in it could otherwise pass for a shorter one and its notes. */
function quote(name: string): string {
  return /[\s"\\]/.test(name) || printable(name) !== name ? JSON.stringify(name) : name;
}
