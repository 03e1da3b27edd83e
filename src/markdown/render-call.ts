/** What is said of a command or a tool call, and of no dispatch. */

import type { ExecutionAction } from "../core/action/action.ts";
import type { CallOutcome } from "../core/thread/command.ts";
import type { Decision } from "../core/thread/result.ts";
import { type Execution, isPending, stands } from "../core/thread/state.ts";
import { matchesOf, type RepeatBar, repeatBar } from "../core/verdict/call-needs.ts";
import { expiry } from "../core/verdict/decide.ts";
import type { NextStep } from "../core/verdict/next-step.ts";
import { code, count, exact, inWords, joined, list, some, who } from "./markdown.ts";
import { renderOrigin } from "./render-origin.ts";

/** The entries of the policy that it matches. */
export function renderMatches({ facts: { called }, contract }: Decision): string | null {
  const entries = matchesOf(contract.policy, called).map(
    ({ id, fit, from }) =>
      code(id) + renderOrigin({ from }) + (fit === "unread" ? " (in a part that cannot be read)" : ""),
  );
  return entries.length > 0 ? `In the policy's \`calls\` it matches ${list(some(entries, "others"))}.` : null;
}

/** What an agent's hook or a proxy has bound besides the arguments. */
export function renderCaller(action: ExecutionAction): string {
  if (action.kind === "workflow_dispatch") return "";
  const { writes, definition } = action.kind === "tool" ? action : {};
  return joined(" ", [
    writes && `It writes ${list(some(writes.map(exact), "more below"))}.`,
    action.session !== undefined && `It is bound to the session ${exact(action.session)}.`,
    definition &&
      `The tool's definition has the digest \`${definition.slice(0, 16)}\`, and another needs a new approval.`,
  ]);
}

/** The line that lets it repeat while it waits, or else who has let it and until when. */
export function renderRepeats({ approvals }: Execution, decision: Decision, { lines }: NextStep): string | null {
  const {
    action,
    contract: { policy },
    facts,
    verdict,
  } = decision;
  if (repeatBar(action, policy, facts.called)) return null;
  if (verdict.outcome !== "success") {
    const line = lines.find((one) => one.startsWith("/approve "));
    return line
      ? `To let this very call repeat in that session until the approval expires, each approver comments \`${line} session\` instead.`
      : null;
  }
  const given = approvals.filter((one) => stands(one) && one.waives === null);
  if (!given.every(({ repeats }) => repeats)) return null;
  const until = new Date(Math.max(...given.map((one) => expiry(one, policy, action)))).toISOString();
  return `${list(given.map(({ by }) => who(by)))} let it repeat in that session, at most until ${until.slice(0, 16).replace("T", " ")} UTC. \`/revoke\` ends that.`;
}

/** For the comment alone, so that an outcome costs no check run. */
export function renderRuns(execution: Execution): string {
  const { repeated, handovers = [], stage } = execution;
  const outcome = (repeated !== undefined || stage === "consumed") && handovers.at(-1)?.outcome;
  return joined(" ", [
    repeated !== undefined && `It has been let run ${count(repeated, "time")}${isPending(execution) ? " so far" : ""}.`,
    outcome &&
      `The caller says that ${repeated ? "the last run" : "it"} ${describeOutcome(outcome)}. That is its own word.`,
  ]);
}

export function describeOutcome(outcome: CallOutcome): string {
  return "exit" in outcome ? `exited with ${outcome.exit}` : outcome.ok ? "succeeded" : "failed";
}

export function renderRepeatBar(bar: RepeatBar): string {
  return inWords(bar, "why", {
    "no-call": "only a command or a tool call can repeat",
    "no-session": "this call names no agent's session to repeat in",
    "no-entry": "no entry of the policy's `calls` with `repeat: true` matches this call",
    once: ({ entry }) => `the entry ${code(entry)} of the policy's \`calls\` lacks \`repeat: true\``,
    unread: ({ entry }) => `a part of this command cannot be read, and could be what the entry ${code(entry)} names`,
  });
}
