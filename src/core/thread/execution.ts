import { z } from "zod";
import type { DispatchAction, ExecutionAction } from "../action/action.ts";
import { WORKFLOWS } from "../action/workflow.ts";
import { type Account, type Digest, Oid } from "../ids.ts";
import type { Recorder } from "../ledger/events.ts";
import type { Binding } from "../verdict/binding.ts";
import type { Report } from "../verdict/report.ts";
import { endSession, newProposal, type Proposal } from "./proposal.ts";

/** One attempt of a workflow run. A re-run keeps the id and raises the attempt. */
export const Attempt = z.object({ run: z.number(), attempt: z.number() });
export type Attempt = z.infer<typeof Attempt>;

/** A run whose gate step is waiting, and until when. */
export interface Waiter extends Attempt {
  until: number;
  /** It has had no answer yet, and stays for one however short its patience. */
  fresh: boolean;
}

export const DispatchRequest = z.object({
  workflow: z.string(),
  /** Null for the default branch. */
  ref: z.string().nullable(),
  inputs: z.array(z.tuple([z.string(), z.string()])),
});
export type DispatchRequest = z.infer<typeof DispatchRequest>;

/** Who carries it out once it is claimed: the App by dispatching, a run that is at its gate, or the proposer's CLI. */
export type Executor = { kind: "app"; request: DispatchRequest } | { kind: "run" } | { kind: "client" };

/** What became of a claim, or of a run that had none. */
export const Fate = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["started", "admitted"]), run: z.number() }),
  z.object({ kind: z.literal("drifted"), run: z.number(), commit: Oid }),
  z.object({ kind: z.literal("unapproved"), run: z.number(), cancelled: z.boolean() }),
  z.object({ kind: z.enum(["handed-over", "closed", "not-started", "redacted"]) }),
  z.object({ kind: z.literal("rejected"), message: z.string() }),
]);
export type Fate = z.infer<typeof Fate>;

/** A proposal to run something: a dispatch, a command or a tool call. Its approval is good for one use. */
export interface Execution extends Proposal, NonNullable<Report["execution"]> {
  kind: ExecutionAction["kind"];
  /** What `/allow` calls it. */
  name: string;
  /** Where its check run goes. */
  commit: Oid;
  executor: Executor;
  waiters: Waiter[];
  /** Its thread was open when this session began, so closing the thread ends it. */
  endsWithThread: boolean;
  /** The id of its thread's last reopening when this session began. Another shows a closing that no pass saw. */
  reopened: string | null;
  fate: Fate | null;
  /** For a dispatch whose commit is not known to be on a gated default branch: that branch, and its tip back then. */
  offDefault?: { branch: string; tip: Oid; landed: boolean; gated: boolean } | null;
  /** The digest and revision that `offDefault` was found for. */
  placed?: string;
}

export interface Proposing {
  action: ExecutionAction;
  digest: Digest;
  commit: Oid;
  by: Account;
  executor: Executor;
}

/** The workflow's file name, the program, or the tool. */
export function nameOf(action: ExecutionAction): string {
  if (action.kind === "workflow_dispatch") return action.workflow.slice(WORKFLOWS.length);
  return action.kind === "command" ? action.argv[0] : action.name;
}

export function requestOf({ workflow, ref, inputs }: DispatchAction): DispatchRequest {
  return { workflow, ref, inputs: Object.entries(inputs) };
}

export function newExecution(id: string, { action, commit, by, executor }: Proposing): Execution {
  return {
    ...newProposal(id, by),
    governed: { kind: "execution" },
    kind: action.kind,
    name: nameOf(action),
    commit,
    executor,
    stage: "ended",
    requests: [],
    claim: null,
    waiters: [],
    endsWithThread: true,
    reopened: null,
    fate: null,
  };
}

/** Takes the one use. The caller has just decided that the proposal is authorized. */
export function claim(execution: Execution, claimant: string, record: Recorder): void {
  const { digest, session, revision } = execution;
  execution.stage = "claimed";
  record({ type: "claimed", binding: { digest, session, revision } as Binding, claimant });
}

/** Ends the session for good. Approvals that were used are dropped, so the next session does not show them as lost. */
export function conclude(execution: Execution, fate: Fate, record: Recorder): void {
  const used = execution.stage === "claimed";
  if (used) execution.approvals = [];
  execution.stage =
    fate.kind === "started" || fate.kind === "admitted" || fate.kind === "handed-over" ? "consumed" : "ended";
  execution.fate = fate;
  record({ type: "concluded", digest: execution.digest, fate });
  endSession(execution, used ? "executed" : "closed", record);
}

/**
 * Takes on the denials that the same action has had in other threads, so that asking elsewhere sheds none. Each person's
 * latest word counts, in whichever thread it was given.
 */
export function inheritDenials(execution: Execution, others: Execution[], record: Recorder): void {
  const isLater = (a: Execution, b: Execution, { id }: Account): boolean => {
    const [one, other] = [a.lastWord[id], b.lastWord[id]];
    return one !== undefined && (other === undefined || (one.at - other.at || one.id - other.id) > 0);
  };
  for (const source of others) {
    for (const { by, why } of source.denials) {
      const word = source.lastWord[by.id];
      if (!word || !isLater(source, execution, by) || others.some((other) => isLater(other, source, by))) continue;
      execution.lastWord[by.id] = word;
      execution.approvals = execution.approvals.filter((approval) => approval.by.id !== by.id);
      execution.denials = [...execution.denials.filter((denial) => denial.by.id !== by.id), { by, why }];
      record({ type: "denied", by, comment: `comment/${word.id}`, why });
    }
  }
}
