/**
 * Nothing is sent to GitHub by the pass that decides it. A pass makes a standing (here, or a pull request's in its own
 * file) and places it (`place.ts`), which queues the two jobs that publish: `check` for check runs, and `thread` for
 * comments. A standing is made in three steps: its verdict as data, what the core concludes from that, and the text.
 */

import { Crashed } from "../../core/crashes.ts";
import { BrokenRow, GitHubError, TooLarge, unlessBroken } from "../../core/errors.ts";
import type { Digest } from "../../core/ids.ts";
import { modeInDoubt } from "../../core/policy/in-force.ts";
import type { RunAnswer } from "../../core/run/run.ts";
import type { RunWord } from "../../core/thread/result.ts";
import { isResting } from "../../core/thread/state.ts";
import { asksOf } from "../../core/verdict/asks.ts";
import { checkAlone, decided, executionVerdict } from "../../core/verdict/check-at.ts";
import { NO_STEP, nextStepToRun } from "../../core/verdict/next-step.ts";
import { reportDenials } from "../../core/verdict/report.ts";
import type { Departure, Mode, Standing } from "../../core/verdict/standing.ts";
import type { Obstacle } from "../../core/verdict/verdict.ts";
import { renderDeparture, renderVerdict } from "../../markdown/render-check.ts";
import { type ExecutionScene, renderExecution } from "../../markdown/render-execution.ts";
import type { StatePort } from "../ports.ts";

/** `onIssue` says that its thread is one on which an objective can be accepted. */
export function executionStanding(scene: ExecutionScene & { url: string; onIssue: boolean }): Standing {
  const { execution, decision, url, onIssue } = scene;
  const { digest, revision, stage, requests, claim, handovers = [], unfinished } = execution;
  const verdict = executionVerdict(execution, decision?.verdict);
  const step = decision ? nextStepToRun(execution, decision, onIssue) : NO_STEP;
  const asks = decision && !isResting(execution) && asksOf(execution, decision, execution.name);
  return {
    verdict,
    proposal: execution.id,
    execution: { stage, requests, claim, ...(handovers.length > 1 && { claims: handovers.map(({ nonce }) => nonce) }) },
    ...(unfinished && { unfinished }),
    shows: digest ? { digest, revision } : undefined,
    lines: step.lines,
    ...(decision && reportDenials(execution.denials)),
    ...(asks && { asks }),
    button: step.button,
    detailsUrl: url,
    text: renderExecution(scene, checkAlone(verdict), step),
  };
}

/** With `comment`, a status comment says so too. */
export function obstructed(obstacle: Obstacle, mode: Mode, comment = false): Standing {
  const verdict = decided([obstacle], mode);
  const { statusComment, ...text } = renderVerdict([obstacle], checkAlone(verdict).conclusion);
  return { verdict, lines: [], text: comment ? { ...text, statusComment } : text };
}

export function unevaluated(cause: string, mode: Mode): Standing {
  return obstructed({ code: "cannot-evaluate", cause }, mode);
}

/** What a check may say of an error. */
export function causeOf(error: unknown): string {
  const safe = [GitHubError, TooLarge, BrokenRow, Crashed].some((kind) => error instanceof kind);
  return safe ? (error as Error).message : "The App failed; its log says why";
}

/** What takes over at a place that is left. A `statusComment` stays as it is. */
export function departure(number: number, how: Departure, statusComment?: string): Standing {
  const verdict = { kind: "left", how } as const;
  const text = renderDeparture(number, how, checkAlone(verdict));
  return { verdict, lines: [], text: statusComment ? { ...text, statusComment } : text };
}

/** The mode for work that failed, from the policy as it was last read. */
export async function lastMode(state: StatePort): Promise<Mode> {
  return modeInDoubt((await unlessBroken(state.loadPolicy())) ?? { reading: null });
}

/** What a run that waits at its gate is told. `standing` is that of its execution, once that has been settled. */
export function runAnswer(word: RunWord & { digest?: Digest }, standing: Standing | null): RunAnswer {
  const { digest } = word;
  switch (word.why) {
    case "granted":
      return { status: "granted", message: "Approved.", digest };
    case "withdrawn":
      return {
        status: "refused",
        message: "Its approval had been withdrawn before it started.",
        digest,
        withdrawn: true,
      };
    case "taken-over": {
      const message = `session-mismatch: ${word.by.login} has since proposed the same dispatch, which took this run's place.`;
      return { status: "refused", message, digest };
    }
    case "not-proposed": {
      const why = "problem" in word.refusal ? word.refusal.problem : "too many dispatches of this workflow are waiting";
      return { status: "refused", message: `Not proposed: ${why}.` };
    }
    case "verdict": {
      const { text, lines, verdict } = standing as Standing;
      const message = `${text.title} (${checkAlone(verdict).reasons.join(", ")}).`;
      return { status: word.status, message, digest, lines, until: word.until };
    }
  }
}
