import { z } from "zod";
import { asWritten } from "../as-written.ts";
import { Oid } from "../ids.ts";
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
