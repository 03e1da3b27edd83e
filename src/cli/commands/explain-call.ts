import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Call } from "../../core/call/match-calls.ts";
import { UserError } from "../../core/errors.ts";
import { identifyAgent } from "../../core/policy/identify-agent.ts";
import { DEFAULT_POLICY, POLICY_PATH, type Policy } from "../../core/policy/policy.ts";
import { printable } from "../../core/printable.ts";
import { explainCall } from "../../core/verdict/explain-call.ts";
import type { CallExplanation } from "../../core/verdict/explained.ts";
import { withObjects } from "../../git/clone-objects.ts";
import { resolveCommit } from "../../git/read-action.ts";
import { runGit } from "../../git/run-git.ts";
import { paragraphs } from "../../markdown/markdown.ts";
import { renderNeeds, renderReasons } from "../../markdown/render-reason.ts";
import { readPolicyAt, readPolicyFile, requireValid } from "../policy-file.ts";

export interface CallOptions {
  command?: string;
  tool?: string;
  policy?: string;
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
  const { source, policy } = await choosePolicy(base, options.policy);
  const explanation = explainCall(call, identifyAgent(policy, agent), Date.now());
  const json = { policy: source, mode: policy.mode, agent: agent?.toString() ?? null, ...explanation };
  console.log(options.json ? printable(JSON.stringify(json)) : format(explanation, source, policy));
}

async function choosePolicy(base?: string, given?: string): Promise<{ source: string | null; policy: Policy }> {
  const cwd = process.cwd();
  if (given === undefined && base !== undefined) {
    const commit = await resolveCommit(cwd, base);
    const parsed = await withObjects(cwd, (objects) => readPolicyAt(objects, commit));
    const source = `${base}:${POLICY_PATH}`;
    return parsed ? { source, policy: requireValid(source, parsed) } : { source: null, policy: DEFAULT_POLICY };
  }
  const source = given ?? join((await runGit(cwd, ["rev-parse", "--show-cdup"], [128])).lines[0] ?? "", POLICY_PATH);
  if (given === undefined && !existsSync(source)) return { source: null, policy: DEFAULT_POLICY };
  return { source, policy: requireValid(source, await readPolicyFile(source)) };
}

function format(explanation: CallExplanation, source: string | null, policy: Policy): string {
  const { matches, outcome, reasons, needs, allow } = explanation;
  const entries = matches.map(({ id, fit }) => `${id} (${FITS[fit]})`).join(", ");
  const text = paragraphs(
    [
      `Class:  ${explanation.class.toUpperCase()}`,
      `Policy: ${source ?? "the defaults, as there is no policy file (for an organization's, use --policy)"}`,
      `Calls:  ${entries || "no entry matches, so a hook leaves it to the agent. What follows holds for exec, request and the MCP proxy"}`,
    ].join("\n"),
    `Verdict: ${outcome}`,
    outcome === "success" ? "It needs no approval." : renderReasons(reasons),
    outcome === "action_required" && renderNeeds(needs, policy, new Map()),
    allow && `If it is proposed, an approver has to comment this as well:\n\n${allow}`,
  );
  return text.split("\n").map(printable).join("\n");
}
