import type { ExecutionAction } from "../core/action.ts";
import type { Assessment } from "../core/assess.ts";
import type { Contract } from "../core/contract.ts";
import type { Execution, Fate } from "../core/execution.ts";
import type { Standing } from "../core/standing.ts";
import type { Verdict } from "../core/verdict.ts";
import { code, fence, paragraphs, who } from "./markdown.ts";
import type { Names } from "./render-needs.ts";
import { approvalLines, hasButton, heading, renderNextStep, renderVerdict } from "./render-standing.ts";

/** The arguments are never cut, so an action whose rendering is longer cannot be proposed. */
export const MAX_ARGUMENT_BYTES = 40_000;

export const EXECUTION_CHECKS = {
  workflow_dispatch: "countersign/dispatch",
  command: "countersign/command",
  tool: "countersign/tool",
};

export const ON_ITS_WAY =
  "An approved dispatch was already on its way. This counts only if the App has not sent it yet. If its comment links a run, cancel that run.";

const NOUNS = { workflow_dispatch: "dispatch", command: "run", tool: "call" };

export interface ExecutionScene {
  execution: Execution;
  action: ExecutionAction;
  /** Null once it has been claimed or has ended. */
  decision: { verdict: Verdict; contract: Contract; assessment: Assessment } | null;
  names: Names;
  url: string;
  repositoryUrl: string;
}

/** JSON in which every character can be seen. */
export function renderArguments(action: ExecutionAction): string {
  const unseen = /(?!\n)[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]|(?! )\p{Zs}/gu;
  const units = (found: string): string =>
    found.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const json = JSON.stringify(action, null, 2).replace(unseen, units);
  // An array of a thousand numbers should not take a thousand lines.
  return fence([json.length > MAX_ARGUMENT_BYTES / 2 ? json.replace(/\n */g, " ") : json], "json");
}

export function renderExecution({ execution, action, decision, names, url, repositoryUrl }: ExecutionScene): Standing {
  const { digest, revision, stage, requests, claim, author, fate } = execution;
  const brief = decision ? renderVerdict(decision.verdict, "enforce") : renderOver(execution);
  const waiting = decision !== null && decision.verdict.outcome !== "success";
  const summary = paragraphs(
    `${author ? who(author) : "Someone"} proposes to ${NOUNS[action.kind]} ${code(execution.name)}.`,
    fate && renderFate(fate, repositoryUrl),
    brief.summary,
    `Digest \`${digest}\`, revision ${revision}, class CRITICAL.`,
    waiting && renderNextStep({ ...decision, proposal: execution, names }),
    waiting && execution.executor.kind === "app" && "Once it is approved, the App dispatches exactly this, once.",
    "The exact arguments:",
    renderArguments(action),
  );
  return {
    conclusion: brief.conclusion,
    title: brief.title,
    summary,
    detailsUrl: url,
    button: waiting && hasButton(decision),
    shows: digest ? { digest, revision } : undefined,
    statusComment: paragraphs(heading(brief), summary),
    report: {
      reasons: brief.report.reasons,
      lines: waiting ? approvalLines(execution, decision.assessment) : [],
      execution: { stage, requests, claim },
    },
  };
}

function renderOver({ stage, fate }: Execution): Standing {
  const reason = stage !== "ended" ? "authorized" : fate?.kind === "drifted" ? "digest-mismatch" : "session-mismatch";
  const explanation =
    stage === "ended"
      ? "this has ended. To run it, propose it again"
      : "the approval has been used, and is good for no other run";
  return {
    conclusion: stage === "ended" ? "failure" : "success",
    title: stage === "ended" ? (fate?.kind === "unapproved" ? "Ran without approval" : "Ended") : "Approved and used",
    summary: `- \`${reason}\`: ${explanation}.`,
    report: { reasons: [reason], lines: [] },
  };
}

/** For the commit that a tool call's check leaves, when the same call is asked for from a newer one. */
export function renderSuperseded(left: Standing, claim: string | null): Standing {
  const { execution } = left.report;
  if (execution?.stage !== "pending") return left;
  return {
    ...left,
    conclusion: "failure",
    title: "Asked for again",
    summary: "- `session-mismatch`: the same call was proposed from a newer commit, which has its check now.",
    report: { reasons: ["session-mismatch"], lines: [], execution: { ...execution, stage: "ended", claim } },
  };
}

export function renderFate(fate: Fate, repositoryUrl: string): string {
  const link = "run" in fate ? `[run ${fate.run}](${repositoryUrl}/actions/runs/${fate.run})` : "";
  switch (fate.kind) {
    case "started":
      return `The App dispatched it as ${link}.`;
    case "admitted":
      return `The gate let ${link} go on.`;
    case "handed-over":
      return "The process that proposed it holds the claim.";
    case "drifted":
      return `The ref moved to \`${fate.commit}\` just as it was dispatched, so the App asked GitHub to cancel ${link}. A tag does not move.`;
    case "unapproved":
      return `**It was dispatched without approval**, as ${link}, which ${fate.cancelled ? "the App cancelled. Steps may have run before that" : "was not cancelled"}.`;
    case "not-started":
      return "GitHub did not answer the dispatch, and no run came of it. It is never sent twice.";
    case "rejected":
      return `It could not be dispatched: ${code(fate.message)}.`;
    case "closed":
      return "Its thread was closed.";
  }
}

/** For an approval that came after its ref had moved. */
export function renderMoved(ref: string, lines: string[]): string {
  return paragraphs(
    `${code(ref)} moved after this was proposed, so nothing was dispatched and the approval is void (\`digest-mismatch\`). To approve the new commit, read it and comment:`,
    fence(lines),
    "If the branch is busy, put a tag on the commit and `/dispatch` with `ref=` that tag.",
  );
}
