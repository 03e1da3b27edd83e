import type { DispatchAction } from "../../core/action/action.ts";
import { normalizeInputs } from "../../core/action/normalize-inputs.ts";
import { MAX_WORKFLOW_BYTES, parseWorkflow, WORKFLOWS, type Workflow } from "../../core/action/workflow.ts";
import type { Oid } from "../../core/ids.ts";
import type { DispatchRequest } from "../../core/thread/execution.ts";
import type { RepositoryConnection } from "../../github/connection.ts";
import { readBlob } from "../../github/read-blob.ts";
import { resolveRef } from "../../github/resolve-ref.ts";
import { MAX_ARGUMENT_BYTES, renderArguments } from "../../markdown/render-arguments.ts";
import { isSealed, sealWith, unsealOffered } from "../../secrets/seal.ts";
import { EXPOSED } from "../../secrets/withhold-secrets.ts";
import type { Gate } from "../gate.ts";

/** `stated` has the inputs that were given, before defaults are filled in. */
export type DispatchReading = { action: DispatchAction; stated: DispatchRequest["inputs"] } | { problem: string };

export async function readWorkflow(
  github: RepositoryConnection,
  path: string,
  commit: Oid,
): Promise<Workflow | { problem: string }> {
  const blob = await readBlob(github, `${commit}:${path}`, MAX_WORKFLOW_BYTES);
  if (blob === "too-large") return { problem: `${path} is larger than 1 MiB` };
  if (typeof blob === "string") return { problem: `there is no workflow ${path} at ${commit.slice(0, 12)}` };
  const workflow = parseWorkflow(new TextDecoder().decode(blob));
  return "problem" in workflow ? { problem: `${path} cannot be dispatched: ${workflow.problem}` } : workflow;
}

/** The action of a dispatch at a known commit, with its inputs checked against the workflow file there. */
export async function dispatchActionAt(
  gate: Pick<Gate, "github" | "key">,
  where: Pick<DispatchAction, "workflow" | "ref" | "commit">,
  given: DispatchRequest["inputs"],
  source: "typed" | "received",
): Promise<DispatchReading> {
  const { workflow, ref, commit } = where;
  const file = await readWorkflow(gate.github, workflow, commit);
  if ("problem" in file) return file;
  const stated = unsealOffered(given, file.inputs, sealWith(gate.key.read()));
  const [secret] = stated.find(([, value]) => isSealed(value)) ?? [];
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
  gate: Pick<Gate, "github" | "key">,
  request: DispatchRequest,
  defaultBranch: string,
): Promise<DispatchReading> {
  const name = request.workflow.replace(/^\.?\//, "").replace(WORKFLOWS, "");
  if (!/^[^/]+\.ya?ml$/.test(name))
    return { problem: `there is no workflow ${name}; give its file name, such as deploy.yml` };
  const ref = request.ref ?? `refs/heads/${defaultBranch}`;
  const [where, twin] = await resolveRef(gate.github, ref);
  if (!where) return { problem: `there is no branch or tag ${ref}; GitHub cannot dispatch a bare commit` };
  if (twin) return { problem: `${ref} is both a branch and a tag; write ${where.ref} or ${twin.ref}` };
  return dispatchActionAt(gate, { workflow: WORKFLOWS + name, ...where }, request.inputs, "typed");
}
