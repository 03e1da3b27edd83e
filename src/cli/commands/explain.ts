import { UserError } from "../../core/errors.ts";
import type { Oid } from "../../core/ids.ts";
import { user } from "../../core/policy/fields.ts";
import { identifyAgent } from "../../core/policy/identify-agent.ts";
import { POLICY_PATH } from "../../core/policy/policy.ts";
import { printable } from "../../core/printable.ts";
import type { Capability } from "../../core/verdict/assess.ts";
import { RISK_CLASSES } from "../../core/verdict/risk.ts";
import { withObjects } from "../../git/clone-objects.ts";
import { resolvePullRequest } from "../../git/read-action.ts";
import { count, paragraphs } from "../../markdown/markdown.ts";
import { renderObligation } from "../../markdown/render-draft.ts";
import { renderOrigin } from "../../markdown/render-origin.ts";
import { renderNeeds, renderReasons } from "../../markdown/render-reason.ts";
import type { MergeMethod } from "../arguments.ts";
import type { ExplainedChange, Explanation, Findings } from "../explanation.ts";
import { examineClone, explainAction, obstacleOf } from "../explanation.ts";
import {
  type ChosenPolicy,
  choosePolicy,
  describePolicy,
  readOrganization,
  readOwnersAt,
  readPolicyBytes,
  readPolicyBytesAt,
} from "../policy-file.ts";
import { type CallOptions, showCall } from "./explain-call.ts";

interface Options extends CallOptions {
  agent?: string;
  target?: string;
  mergeMethods: MergeMethod[];
}

export async function explain(base: string | undefined, head: string | undefined, options: Options): Promise<void> {
  const { policy: given, mergeMethods, json } = options;
  const agent = options.agent === undefined ? undefined : parseAgent(options.agent);
  if (options.command !== undefined || options.tool !== undefined) {
    if (head !== undefined)
      throw new UserError("A call has no HEAD. Put the whole command in quotes, after --command.");
    return showCall(base, agent, options);
  }
  if (base === undefined || head === undefined)
    throw new UserError("Give BASE and HEAD, as in `countersign explain origin/main HEAD`, or --command or --tool.");
  const cwd = process.cwd();
  const pull = await resolvePullRequest(cwd, base, head, options.target);
  await withObjects(cwd, async (objects) => {
    const file = await (given === undefined ? readPolicyBytesAt(objects, pull.base) : readPolicyBytes(given));
    const chosen = choosePolicy(given ?? `${base}:${POLICY_PATH}`, file, await readOrganization(options.organization));
    const { policy } = chosen;
    const login = agent?.toString() ?? null;
    const setting = { policy: chosen.source, mode: policy.mode, agent: login, head: pull.head, mergeMethods };
    const print = async (findings: Findings): Promise<void> => {
      const said = await explainAction(findings, identifyAgent(policy, agent), () => readOwnersAt(objects, pull.base));
      const explanation = { ...setting, ...said };
      console.log(json ? printable(JSON.stringify(explanation)) : formatExplanation(explanation, chosen));
    };
    try {
      await print(await examineClone(objects, pull, policy, mergeMethods));
    } catch (error) {
      // The App's verdict is known, though the changes cannot be judged. The command still fails, as `digest` does.
      await print({ base: `refs/heads/${pull.target}`, action: null, obstacle: obstacleOf(error), notes: [] });
      throw error;
    }
  });
}

function parseAgent(text: string): string | number {
  const parsed = user.safeParse(text);
  if (!parsed.success) throw new UserError("--agent is invalid. Give a login such as renovate[bot], or an account id.");
  return parsed.data;
}

/** How the command was run. */
interface Setting {
  /** Where the policy came from. Null for the defaults. */
  policy: string | null;
  agent: string | null;
  head: Oid;
  mergeMethods: MergeMethod[];
}

function formatExplanation(explanation: Explanation & Setting, chosen: ChosenPolicy): string {
  const { policy } = chosen;
  const { agent: login, changes, obligations, allow, reasons, mergeMethods } = explanation;
  const branch = explanation.base.replace("refs/heads/", "");
  const byMethod = reasons.some((reason) => reason.code === "rebase-needed" && reason.cause !== "moved");
  const limits = explanation.capabilities.map(formatCapability).join("; ") || "no capability in the policy limits it";
  const text = paragraphs(
    lines([
      explanation.class
        ? `${count(changes.length, "change")} into ${branch}, class ${explanation.class.toUpperCase()}`
        : `The changes into ${branch} cannot be judged`,
      `Digest: ${explanation.digest ?? "none"}`,
      `Commit: ${explanation.head} (uncommitted changes do not count)`,
      `Policy: ${describePolicy(chosen, "BASE has no policy file")}`,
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
        ...obligations.map((one) => `- ${one.id}: ${renderObligation(one)}${renderOrigin(one)}`),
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
    change.classFrom && `by a rule${renderOrigin({ from: change.classFrom })}`,
    criterion === null ? "no criterion" : `criterion ${criterion}${renderOrigin({ from: change.criterionFrom })}`,
    forbiddenTo.length > 0 && `outside the capability of ${forbiddenTo.join(", ")}`,
    move !== null && `moved ${kind === "add" ? "from" : "to"} ${quote(move)}`,
    owners.length > 0 && `owned by ${owners.join(" ")}`,
  ];
  const path = "path" in change ? quote(change.path) : `<hex ${change.pathHex}>`;
  return `${change.class.toUpperCase().padEnd(8)}  ${kind.padEnd(6)}  ${path}  (${notes.filter(Boolean).join("; ")})`;
}

function formatCapability({ agent, paths, uses, expires, from }: Capability): string {
  const limits = [
    paths && `paths ${paths.map(quote).join(" ") || "none"}`,
    uses !== undefined && count(uses, "use"),
    expires !== undefined && `until ${new Date(expires).toISOString()}`,
  ];
  return `with the capability of ${agent}${renderOrigin({ from })}: ${limits.filter(Boolean).join(", ") || "any path"}`;
}

/** A name with a space in it could otherwise pass for a shorter one and its notes. */
function quote(name: string): string {
  return /[\s"\\]/.test(name) || printable(name) !== name ? JSON.stringify(name) : name;
}
