import { z } from "zod";
import { asWritten } from "../as-written.ts";
import { digest } from "../digest.ts";
import { type Digest, Oid } from "../ids.ts";
import { ClientAction } from "./client-action.ts";
import type { PullRequestAction } from "./pull-request-action.ts";
import { WORKFLOWS } from "./workflow.ts";

export const DispatchAction = asWritten(
  z.object({
    v: z.literal(1),
    kind: z.literal("workflow_dispatch"),
    workflow: z.string(),
    ref: z.string(),
    commit: Oid,
    inputs: z.record(z.string(), z.string()),
  }),
);
export type DispatchAction = z.infer<typeof DispatchAction>;

export const ExecutionAction = z.union([DispatchAction, ClientAction]);
export type ExecutionAction = z.infer<typeof ExecutionAction>;

export type Action = PullRequestAction | ExecutionAction;

/** The workflow's file name, the program, or the tool. */
export function nameOf(action: ExecutionAction): string {
  if (action.kind === "workflow_dispatch") return action.workflow.slice(WORKFLOWS.length);
  return action.kind === "command" ? action.argv[0] : action.name;
}

/** All that is kept of an action whose arguments were redacted. A verdict depends on nothing else in it. */
export interface Outline {
  kind: ExecutionAction["kind"];
  /** The workflow's file name, the program, or the tool. */
  name: string;
}

/** Why such an action cannot be proposed. */
export const REDACTED =
  "these arguments were redacted from the ledger, so nobody can approve them; propose it without the secret";

export function outlineOf(action: ExecutionAction): Outline {
  return { kind: action.kind, name: nameOf(action) };
}

/** What is stored, and judged, in place of a redacted action. It is never run. */
export function standInFor({ kind, name }: Outline): ExecutionAction {
  const named = {
    workflow_dispatch: { workflow: WORKFLOWS + name, ref: "", commit: "", inputs: {} },
    command: { argv: [name], cwd: "", commit: "", env: {}, files: {} },
    tool: { name, arguments: null },
  };
  return { v: 1, kind, withheld: true, ...named[kind] } as unknown as ExecutionAction;
}

/** What `standInFor` gives, as far as anything reads it. */
export const StandIn = z.intersection(
  z.object({ withheld: z.literal(true) }),
  z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("workflow_dispatch"), workflow: z.string(), inputs: z.object({}) }),
    z.object({ kind: z.literal("command"), argv: z.tuple([z.string()]) }),
    z.object({ kind: z.literal("tool"), name: z.string() }),
  ]),
);

/** No action that can be proposed, and no other document, has this field. */
export function isWithheld(document: object): boolean {
  return "withheld" in document;
}

/** A dispatch as a comment, a webhook or a gate step states it. */
export interface Stated {
  workflow: string;
  /** Null for the default branch. */
  ref: string | null;
  inputs: [name: string, value: string][];
}

/** The same for one action at any commit, and in any session. */
export function fingerprintOf(action: ExecutionAction): Digest {
  if (action.kind === "workflow_dispatch")
    return fingerprintOfStated({ ...action, inputs: Object.entries(action.inputs) });
  const { session: _, ...call } = action;
  return digest({ ...call, commit: null });
}

/** Where the ref and every input are stated in full, this is the fingerprint of the action that they give. */
export function fingerprintOfStated({ workflow, ref, inputs }: Stated): Digest {
  // An input that is not set arrives empty, as "false", or not at all.
  const set = inputs.filter(([, value]) => value !== "" && value.toLowerCase() !== "false");
  const pairs = set.map(([name, value]) => JSON.stringify([name.toLowerCase(), value]));
  return digest([JSON.stringify([workflow, ref]), ...pairs.sort()]);
}

/** Looser, for what a person types: any workflow and ref will do. A match is a reason not to store it, never to refuse it. */
export function fingerprintOfInputs(inputs: Stated["inputs"]): Digest {
  return fingerprintOfStated({ workflow: "", ref: null, inputs });
}
