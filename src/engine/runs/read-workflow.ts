import { breathe } from "../../changes/turns.ts";
import type { DispatchAction } from "../../core/action/action.ts";
import type { Gating, Guard, Outlines, Source } from "../../core/action/gate-steps.ts";
import { callsOf, gatingOf, guardOf, keyOf, outline, unreadOutline } from "../../core/action/gate-steps.ts";
import type { Workflow } from "../../core/action/workflow.ts";
import { MAX_WORKFLOW_BYTES, normalizeInputs, parseWorkflow, WORKFLOWS } from "../../core/action/workflow.ts";
import { digest } from "../../core/digest.ts";
import type { Digest, Oid } from "../../core/ids.ts";
import type { DispatchReading } from "../../core/run/dispatch.ts";
import type { DispatchRequest } from "../../core/thread/command.ts";
import type { DispatchHint } from "../../core/thread/notice.ts";
import { MAX_ARGUMENT_BYTES, renderArguments } from "../../markdown/render-arguments.ts";
import { isSealed, UNSCANNED, unsealOffered } from "../../secrets/seal.ts";
import type { GitHubPort, Ports } from "../ports.ts";
import { EXPOSED } from "../withhold-secrets.ts";

async function readWorkflow(github: GitHubPort, path: string, commit: Oid): Promise<Workflow | { problem: string }> {
  const blob = await github.readBlob(`${commit}:${path}`, MAX_WORKFLOW_BYTES);
  if (blob === "too-large") return { problem: `${path} is larger than 1 MiB` };
  if (typeof blob === "string") return { problem: `there is no workflow ${path} at ${commit.slice(0, 12)}` };
  const workflow = parseWorkflow(new TextDecoder().decode(blob));
  return "problem" in workflow ? { problem: `${path} cannot be dispatched: ${workflow.problem}` } : workflow;
}

/** The action of a dispatch at a known commit, with its inputs checked against the workflow file there. */
export async function dispatchActionAt(
  ports: Ports,
  where: Pick<DispatchAction, "workflow" | "ref" | "commit">,
  given: DispatchRequest["inputs"],
  source: "typed" | "received",
): Promise<DispatchReading> {
  const { workflow, ref, commit } = where;
  const file = await readWorkflow(ports.github, workflow, commit);
  if ("problem" in file) return file;
  const stated = unsealOffered(given, file.inputs, ports.seal);
  const [secret] = stated.find(([, value]) => isSealed(value)) ?? [];
  if (secret === UNSCANNED) return { problem: "the inputs are more or longer than GitHub takes" };
  if (secret !== undefined) {
    const advice = "Have the workflow read it from its secrets instead; if it is no secret, rename the input";
    const problem = `the input ${secret} looks like a secret, and every input is published. ${advice}`;
    return { problem: source === "typed" ? `${problem}. ${EXPOSED}` : problem };
  }
  const normal = normalizeInputs(file.inputs, stated, source);
  if ("problem" in normal) return normal;
  const action: DispatchAction = { v: 1, kind: "workflow_dispatch", workflow, ref, commit, inputs: normal.inputs };
  return Buffer.byteLength(renderArguments(action)) > MAX_ARGUMENT_BYTES
    ? { problem: "the inputs are too long to be shown whole" }
    : { action, stated };
}

/** The action that a request means now. */
export async function readDispatchAction(
  ports: Ports,
  request: DispatchRequest,
  defaultBranch: string,
): Promise<DispatchReading> {
  const name = request.workflow.replace(/^\.?\//, "").replace(WORKFLOWS, "");
  if (!/^[^/]+\.ya?ml$/.test(name))
    return { problem: `there is no workflow ${name}; give its file name, such as deploy.yml` };
  const ref = request.ref ?? `refs/heads/${defaultBranch}`;
  const [where, twin] = await ports.github.resolveRef(ref);
  if (!where) return { problem: `there is no branch or tag ${ref}; GitHub cannot dispatch a bare commit` };
  if (twin) return { problem: `${ref} is both a branch and a tag; write ${where.ref} or ${twin.ref}` };
  return dispatchActionAt(ports, { workflow: WORKFLOWS + name, ...where }, request.inputs, "typed");
}

/** Anyone could try short values against a plain digest, so each that the workflow file does not itself offer is sealed. */
export async function readSealedDigest(ports: Ports, hint: DispatchHint, commit: Oid): Promise<Digest | null> {
  const { github, seal } = ports;
  const { workflow, ref, inputs } = hint;
  const file = await readWorkflow(github, workflow, commit);
  if ("problem" in file) return null;
  const isPlain = (value: string): boolean => /^(true|false|)$/.test(value);
  const sealed: DispatchHint["inputs"] = inputs.map(([name, value]) => [name, isPlain(value) ? value : seal(value)]);
  const untyped = file.inputs.map((input) => (input.type === "number" ? { ...input, type: "string" } : input));
  const normal = normalizeInputs(untyped, unsealOffered(sealed, file.inputs, seal), "received");
  return "problem" in normal ? null : digest({ v: 1, kind: "workflow_dispatch", workflow, ref, commit, ...normal });
}

/** What is past these limits counts as a file that could not be read. */
const MAX_FILES = 50;
const MAX_BYTES = 2 * MAX_WORKFLOW_BYTES;

/** Reads a workflow and what it calls, at a run's commit and on the default branch: a request for each level of calls. */
export async function readGating(github: GitHubPort, path: string, commit: Oid, defaultTip: Oid): Promise<Gating> {
  const repository = `${github.repository.owner}/${github.repository.name}`;
  const guardAt = async (revision: Oid): Promise<Guard> => {
    const root = { repository, revision, path };
    return guardOf(root, await readOutlines(github, root));
  };
  const own = await guardAt(commit);
  const reviewed = commit === defaultTip ? own : await guardAt(defaultTip);
  const gating = gatingOf(own, reviewed);
  if (!gating.unheld) return gating;
  // An old tag or branch has steps that the default branch has since changed, and they were reviewed in their day.
  const fork = await github.readForkPoint(defaultTip, commit);
  return fork ? gatingOf(own, reviewed, fork === commit ? own : await guardAt(fork)) : gating;
}

async function readOutlines(github: GitHubPort, root: Source): Promise<Outlines> {
  const outlines: Outlines = new Map();
  let bytes = 0;
  for (let level = [root]; level.length > 0; ) {
    const files = await github.readSources(level);
    for (const [index, source] of level.entries()) {
      await breathe();
      const [key, file = null] = [keyOf(source), files[index]];
      bytes += file?.text?.length ?? 0;
      const text = bytes <= MAX_BYTES ? (file?.text ?? null) : null;
      outlines.set(key, file && (text === null ? unreadOutline(key) : outline(text, source, root)));
    }
    const called = level.flatMap((source) => callsOf(outlines.get(keyOf(source)) ?? null));
    const unread = new Map(called.filter((one) => !outlines.has(keyOf(one))).map((one) => [keyOf(one), one]));
    level = [...unread.values()];
    for (const key of level.splice(Math.max(MAX_FILES - outlines.size, 0)).map(keyOf))
      outlines.set(key, unreadOutline(key));
  }
  return outlines;
}
