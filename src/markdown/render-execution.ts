import { type ExecutionAction, isWithheld } from "../core/action/action.ts";
import { WORKFLOWS } from "../core/action/workflow.ts";
import type { EventOf } from "../core/ledger/events.ts";
import type { Decision } from "../core/thread/result.ts";
import type { Execution, Fate, Frozen } from "../core/thread/state.ts";
import type { Concluded } from "../core/verdict/check-at.ts";
import { isAsking, type NextStep } from "../core/verdict/next-step.ts";
import type { StandingText } from "../core/verdict/standing.ts";
import { code, exact, fence, inWords, linesWithin, paragraphs, who } from "./markdown.ts";
import { MAX_ARGUMENT_BYTES, NOT_REPEATED, renderArguments, renderHidden } from "./render-arguments.ts";
import { renderCaller, renderMatches, renderRepeats, renderRuns } from "./render-call.ts";
import { heading, titleOf } from "./render-check.ts";
import { renderDigests, renderLead, renderNextStep } from "./render-next-step.ts";
import { type Names, renderReasons } from "./render-reason.ts";

const ASK_FOR_OBJECTIVE = paragraphs(
  "First accept an objective on this issue. The answer to this comment has the line for that, and the lines to approve with then appear here:",
  fence(["/objective"]),
);

const NOUNS = { workflow_dispatch: "dispatch", command: "run", tool: "call" };

export interface ExecutionScene {
  execution: Execution;
  action: ExecutionAction;
  /** Null once it has been claimed or has ended. */
  decision: Decision | null;
  names: Names;
  repositoryUrl: string;
}

const PAST_LIMIT = "Bring that within the limit on the default branch, then comment `/countersign`.";

export function renderExecution(scene: ExecutionScene, check: Concluded, step: NextStep): StandingText {
  const { execution, action, decision, names, repositoryUrl } = scene;
  const { stage, author, fate } = execution;
  const reasons = decision?.verdict.reasons ?? [];
  const brief = decision
    ? {
        title: titleOf(reasons),
        lead: renderLead(reasons, check.conclusion, { step, read: "the arguments", pastLimit: PAST_LIMIT }),
        summary: renderReasons(reasons, PAST_LIMIT),
      }
    : renderOver(execution, check);
  const waiting = decision !== null && decision.verdict.outcome !== "success";
  const text = (details: string, runs = ""): string =>
    paragraphs(
      brief.lead,
      `${author ? who(author) : "Someone"} proposes to ${NOUNS[action.kind]} ${exact(execution.name)}.`,
      decision && renderMatches(decision),
      fate && renderFate(fate, repositoryUrl),
      runs,
      brief.summary,
      // Before the lines that approve, so that nobody reaches those without passing all of this.
      isWithheld(action) ? "The arguments were redacted from the ledger, and are withheld." : details,
      waiting && (step.objective ? ASK_FOR_OBJECTIVE : renderNextStep(decision, execution, step, names)),
      decision && renderRepeats(execution, decision, step),
      waiting && execution.executor.kind === "app" && "Once it is approved, the App dispatches exactly this, once.",
      renderDigests(execution, "critical", reasons),
    );
  // A secret can slip through. Once the answer is no, or nobody is asked any more, nothing new repeats the arguments.
  const asking = isAsking(execution);
  const ran = stage === "claimed" || stage === "consumed" || fate?.kind === "unapproved";
  const shown = paragraphs(
    asking && renderRef(scene),
    renderCaller(action),
    renderHidden(action),
    renderArguments(action),
  );
  const unshown = stage === "pending" ? `${NOT_REPEATED} They are shown again if the denial is revoked.` : NOT_REPEATED;
  return {
    title: brief.title,
    summary: text(asking ? shown : unshown),
    statusComment: paragraphs(
      heading(check.conclusion, brief.title),
      text(asking || (ran && execution.denials.length === 0) ? shown : unshown, renderRuns(execution)),
    ),
    ...(execution.rounds && { earlier: renderRounds(scene) }),
  };
}

/** They leave the arguments out, so a redaction has only the newest comment to overwrite. */
function renderRounds({ execution: { name, rounds = [] }, repositoryUrl }: ExecutionScene): StandingText["earlier"] {
  return rounds.map(({ round, digest, fate }) => ({
    round,
    text: paragraphs(
      "### Countersign: an earlier dispatch",
      `This was a proposal to dispatch ${exact(name)}, with the digest \`${digest}\`.`,
      fate ? renderFate(fate, repositoryUrl) : "It ended without a run.",
      "It has been proposed again, in a later comment.",
    ),
  }));
}

function renderRef({ execution: { offDefault }, action, repositoryUrl }: ExecutionScene): string | null {
  if (!offDefault || action.kind !== "workflow_dispatch") return null;
  const { branch, tip, gated } = offDefault;
  const [ref, main] = [exact(action.ref), exact(branch)];
  const where = gated
    ? `This commit is on the gated branch ${ref}, and not on ${main}.`
    : `⚠️ **This commit is not on a gated branch:** ${ref} does not require the check${offDefault.landed ? "" : `, and ${main} lacks the commit`}. Its workflow and code may have had no review.`;
  return `${where} [Compare it with ${main}](${repositoryUrl}/compare/${tip}...${action.commit}).`;
}

/** For a bare `/approve`, which could mean any of them. A block for each, so that none is approved by accident. */
export function renderChoices(choices: { execution: Frozen<Execution> | null; lines: string[] }[]): string {
  const blocks = choices
    .filter(({ lines }) => lines.length > 0)
    .map(({ execution, lines }) => {
      const what = execution
        ? `the proposal to ${NOUNS[execution.kind]} ${exact(execution.name)} whose comment shows the digest \`${execution.digest?.slice(0, 16)}\``
        : "the pull request";
      return `For ${what}:\n\n${fence(lines)}\n`;
    });
  const rest = (left: number): string => `And ${left} more, whose comments have their lines.`;
  return linesWithin(blocks, String, MAX_ARGUMENT_BYTES, rest);
}

type Brief = Record<"title" | "lead" | "summary", string>;

function renderOver({ stage, fate }: Execution, { reasons: [reason] }: Concluded): Brief {
  const text = (title: string, lead: string, why = "this has ended"): Brief => ({
    title,
    lead: `**${lead}.**`,
    summary: `- \`${reason}\`: ${why}.`,
  });
  if (stage !== "ended")
    return text(
      "Approved and used",
      "Nothing more is needed",
      "the approval has been used, and is good for no other run",
    );
  if (fate?.kind === "redacted") return text("Ended", "Nothing more is asked");
  return text(fate?.kind === "unapproved" ? "Ran without approval" : "Ended", "To run it, propose it again");
}

export function renderNotedRun(noted: Extract<EventOf<"noted">, { how: "dispatch" }>): StandingText {
  const { by, workflow, run, digest } = noted;
  const login = JSON.stringify(by.login);
  return {
    title: "A bot's run was recorded",
    summary: paragraphs(
      `${who(by)} dispatched ${exact(workflow.slice(WORKFLOWS.length))} as run ${run}. It is no known agent and the workflow has no gate step, so the run was left alone.`,
      digest
        ? `Digest \`${digest}\`. Inputs of free text enter it as keyed hashes, and their values are not shown.`
        : "It has no digest, because GitHub did not tell its inputs.",
      `If it is a coding agent, add ${code(`agents: { NAME: { users: [${login}] } }`)} to the policy, and such runs are cancelled.`,
    ),
  };
}

export function renderFate(fate: Fate, repositoryUrl: string): string {
  const link = "run" in fate ? `[run ${fate.run}](${repositoryUrl}/actions/runs/${fate.run})` : "";
  return inWords(fate, "kind", {
    started: `The App dispatched it as ${link}.`,
    admitted: `The gate let ${link} go on.`,
    "handed-over": "The process that proposed it holds the claim.",
    drifted: ({ commit }) =>
      `The ref moved to \`${commit}\` just as it was dispatched, so the App asked GitHub to cancel ${link}. To run it again, comment a new \`/dispatch\`. A tag does not move.`,
    unapproved: ({ cancelled }) =>
      `**It was dispatched without approval**, as ${link}, which ${cancelled ? "was cancelled. Steps may have run before that" : "was not cancelled"}.`,
    "not-started": "GitHub did not answer the dispatch, and no run came of it. It is never sent twice.",
    rejected: ({ message }) => `It could not be dispatched: ${code(message)}.`,
    redacted: "Its arguments were redacted, so it cannot run.",
    closed: "Its thread was closed.",
  });
}
