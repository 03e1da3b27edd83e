import { WORKFLOWS } from "../core/action/workflow.ts";
import type { EventOf } from "../core/ledger/events.ts";
import type { Standing } from "../core/verdict/standing.ts";
import type { Verdict } from "../core/verdict/verdict.ts";
import { code, exact, paragraphs, who } from "./markdown.ts";
import { renderReasons } from "./render-reason.ts";

const RECORDED = "The ledger records this as a bypass.";

export function renderBypassedMerge(merge: EventOf<"merged">, base: string, { reasons }: Verdict): string {
  const { by, commit, binding } = merge;
  return paragraphs(
    "### ❌ Countersign: this merge went round the gate",
    `${by ? who(by) : "Someone"} merged it into ${exact(base)} as ${commit} without authority. The verdict at that moment:`,
    renderReasons(reasons),
    binding && `What was merged has the digest \`${binding.digest}\`.`,
    `${RECORDED} An approval cannot be given afterwards: read what landed, and revert it if it should not have.`,
  );
}

export function renderBypassedPush(push: Extract<EventOf<"bypassed">, { how: "push" }>): string {
  const { by, branch, before, after, forced } = push;
  return paragraphs(
    "### ❌ Countersign: a push went round the gate",
    `${who(by)} ${forced ? "force-pushed" : "pushed"} ${after} straight to ${exact(branch)}` +
      `${before ? `, which was at ${before}` : ""}.`,
    `${RECORDED} Read what landed, and take this agent off the list of those who may bypass the branch's rules.`,
  );
}

export function renderNotedRun(noted: Extract<EventOf<"noted">, { how: "dispatch" }>): Standing {
  const { by, workflow, run, digest } = noted;
  const login = JSON.stringify(by.login);
  return {
    conclusion: "neutral",
    title: "A bot's run was recorded",
    summary: paragraphs(
      `${who(by)} dispatched ${exact(workflow.slice(WORKFLOWS.length))} as run ${run}. It is no known agent and the workflow has no gate step, so the run was left alone.`,
      digest
        ? `Digest \`${digest}\`. Inputs of free text enter it as keyed hashes, and their values are not shown.`
        : "It has no digest, because GitHub did not tell its inputs.",
      `If it is a coding agent, add ${code(`agents: { NAME: { users: [${login}] } }`)} to the policy, and such runs are cancelled.`,
    ),
    report: { reasons: ["not-governed"], lines: [] },
  };
}
