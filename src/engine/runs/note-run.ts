import { normalizeInputs } from "../../core/action/normalize-inputs.ts";
import { digest } from "../../core/digest.ts";
import type { Digest } from "../../core/ids.ts";
import type { DispatchHint } from "../../core/thread/notice.ts";
import { renderNotedRun } from "../../markdown/render-bypass.ts";
import { sealWith, unsealOffered } from "../../secrets/seal.ts";
import { readWorkflow } from "./read-dispatch-action.ts";
import type { RunPass } from "./reconcile-run.ts";

/** Records the run of a bot that is no known agent, and gives it a neutral check. Neither holds an input's value. */
export async function noteRun(pass: RunPass, hint: DispatchHint | null): Promise<void> {
  const { live, state, by } = pass;
  const { run, attempt, workflow } = live;
  // An action that the App has already is one that it has published.
  state.noted ??= state.action ? digest(state.action) : hint && (await sealedDigest(pass, hint));
  const event = { type: "noted", how: "dispatch", by, workflow, digest: state.noted, run, attempt } as const;
  pass.events.push(event);
  pass.standing = renderNotedRun(event);
}

/** Anyone could try short values against a plain digest, so each that the workflow file does not itself offer is sealed. */
async function sealedDigest({ gate, live }: RunPass, { workflow, ref, inputs }: DispatchHint): Promise<Digest | null> {
  const { commit } = live;
  const file = await readWorkflow(gate.github, workflow, commit);
  if ("problem" in file) return null;
  const seal = sealWith(gate.key.read());
  const sealed = inputs.map(([name, value]): [string, string] => [
    name,
    /^(true|false|)$/.test(value) ? value : seal(value),
  ]);
  const untyped = file.inputs.map((input) => (input.type === "number" ? { ...input, type: "string" } : input));
  const normal = normalizeInputs(untyped, unsealOffered(sealed, file.inputs, seal), "received");
  return "problem" in normal ? null : digest({ v: 1, kind: "workflow_dispatch", workflow, ref, commit, ...normal });
}
