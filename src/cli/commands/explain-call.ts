import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Call } from "../../core/call/match-calls.ts";
import { UserError } from "../../core/errors.ts";
import { identifyAgent } from "../../core/policy/identify-agent.ts";
import { withObserving } from "../../core/policy/layers.ts";
import type { PolicyFile } from "../../core/policy/parse-policy.ts";
import { POLICY_PATH } from "../../core/policy/policy.ts";
import { printable } from "../../core/printable.ts";
import { explainCall } from "../../core/verdict/explain-call.ts";
import type { CallExplanation } from "../../core/verdict/explained.ts";
import { withObjects } from "../../git/clone-objects.ts";
import { resolveCommit } from "../../git/read-action.ts";
import { runGit } from "../../git/run-git.ts";
import { paragraphs } from "../../markdown/markdown.ts";
import { renderOrigin } from "../../markdown/render-origin.ts";
import { renderNeeds, renderReasons } from "../../markdown/render-reason.ts";
import {
  type ChosenPolicy,
  choosePolicy,
  describePolicy,
  readOrganization,
  readPolicyBytes,
  readPolicyBytesAt,
} from "../policy-file.ts";

export interface CallOptions {
  command?: string;
  tool?: string;
  policy?: string;
  organization?: string;
  json?: boolean;
}

const FITS = {
  exact: "exactly",
  leading: "by its first words",
  named: "somewhere in it",
  unread: "since a part cannot be read",
};

export async function showCall(
  base: string | undefined,
  agent: string | number | undefined,
  options: CallOptions,
): Promise<void> {
  const { command, tool = "" } = options;
  if ((command ?? tool).trim() === "") throw new UserError("The command or tool is empty.");
  const call: Call = command
    ? { kind: "command", argv: ["bash", "-c", command], env: {} }
    : { kind: "tool", name: tool };
  const chosen = choosePolicy(
    ...(await readOwnFile(base, options.policy)),
    await readOrganization(options.organization),
  );
  const { source, policy } = chosen;
  const explanation = explainCall(call, identifyAgent(withObserving(policy), agent), Date.now());
  const json = { policy: source, mode: policy.mode, agent: agent?.toString() ?? null, ...explanation };
  console.log(options.json ? printable(JSON.stringify(json)) : format(explanation, chosen));
}

async function readOwnFile(base?: string, given?: string): Promise<[name: string, file: PolicyFile | null]> {
  const cwd = process.cwd();
  if (given === undefined && base !== undefined) {
    const commit = await resolveCommit(cwd, base);
    return [`${base}:${POLICY_PATH}`, await withObjects(cwd, (objects) => readPolicyBytesAt(objects, commit))];
  }
  const name = given ?? join((await runGit(cwd, ["rev-parse", "--show-cdup"], [128])).lines[0] ?? "", POLICY_PATH);
  return [name, given === undefined && !existsSync(name) ? null : await readPolicyBytes(name)];
}

function format(explanation: CallExplanation, chosen: ChosenPolicy): string {
  const { matches, outcome, reasons, needs, allow } = explanation;
  const entries = matches.map(({ id, fit, from }) => `${id} (${FITS[fit]})${renderOrigin({ from })}`).join(", ");
  const text = paragraphs(
    [
      `Class:  ${explanation.class.toUpperCase()}`,
      `Policy: ${describePolicy(chosen, "there is no policy file")}`,
      `Calls:  ${entries || "no entry matches, so a hook leaves it to the agent. What follows holds for exec, request and the MCP proxy"}`,
    ].join("\n"),
    `Verdict: ${outcome}`,
    outcome === "success" ? "It needs no approval." : renderReasons(reasons),
    outcome === "action_required" && renderNeeds(needs, chosen.policy, new Map()),
    allow && `If it is proposed, an approver has to comment this as well:\n\n${allow}`,
  );
  return text.split("\n").map(printable).join("\n");
}
